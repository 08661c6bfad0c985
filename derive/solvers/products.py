"""The printing of products, which decides their order and what is never formed."""

from derive.solvers.base_printer import CodeLink, operator, scaling
from derive.solvers.inverses import InversePrinter
from derive.solvers.structure import (
    Chain,
    flatten,
    gram_term,
    is_diagonal,
    is_implicit_sum,
    joined,
    mirrored,
    pushed_summands,
)
from derive.terms.build import add, identity, mul
from derive.terms.nodes import head, make
from derive.terms.shapes import ONE, Shape, Term, is_square, shape

MOST_EXPANDED = 3  # the sums in one trace or diagonal that are multiplied out


class ProductPrinter(InversePrinter):
    def _reduced(self, kernel: str, matrix: Term) -> str:
        """A trace or a diagonal, which needs only some entries of a product."""
        scalars, chain = flatten(matrix, self.context)
        if not chain and kernel == "trace":
            return self._scaled(scalars, self.code(shape(matrix)[0]))
        summed = ".sum()" if kernel == "trace" else ""
        if is_diagonal(matrix, self.context):
            return self.entries(matrix) + summed
        sums = [at for at, factor in enumerate(chain) if is_implicit_sum(factor, self.context)]
        if 0 < len(sums) <= MOST_EXPANDED:
            before, after = chain[: sums[0]], chain[sums[0] + 1 :]
            parts = [mul(*scalars, *before, part, *after) for part in pushed_summands(chain[sums[0]])]
            return self._signed_sum(parts, lambda part: self.code(make(kernel, part)))
        for end, rest in [(chain[0], chain[1:]), (chain[-1], chain[:-1])]:
            if is_diagonal(end, self.context):
                code = f"({self.entries(end)} * {self.code(make('diagonal', joined(rest)))})"
                return self._scaled(scalars, code + summed)
        scalars, chain = self.recognise(scalars, chain)
        return self._scaled(scalars, f"{kernel}({', '.join(link.code for link in self._links(chain))})")

    def _links(self, chain: Chain) -> list[CodeLink]:
        return [link for factor in chain for link in self._link(factor)]

    def _link(self, factor: Term) -> list[CodeLink]:
        name = head(factor)
        if factor in self._stand_ins:
            return self._stand_ins[factor]
        if is_diagonal(factor, self.context):
            return [scaling(self.entries(factor))]
        if name == "transpose":
            links = reversed(self._link(factor.args[0]))
            return [(operator if link.action else CodeLink)(link.code + ".T") for link in links]
        if name == "inverse":
            return self.inverse(factor.args[0])
        return self.pseudoinverse(factor.args[0]) if name == "pinv" else [CodeLink(self.code(factor))]

    def _product(self, scalars: list[Term], chain: Chain, size: Shape) -> str:
        if not chain:
            return self._scaled(scalars, self.code(identity(size[0])))
        sums = [at for at, factor in enumerate(chain) if is_implicit_sum(factor, self.context)]
        inner = [at for at in sums if at < len(chain) - 1]
        if len(chain) > 1 and ((size[0] is ONE and size[1] is not ONE) or (sums and not inner)):
            return self.code(joined(scalars + mirrored(chain, self.context))) + ".T"
        if inner:
            return self._distributed(scalars, chain, inner[-1], size)
        scalars, chain = self.recognise(scalars, chain)
        _, design, middle = gram_term(joined(chain), self.context)
        short = len(design) == 1 or (len(design) == 2 and any(map(is_square, design)))
        if short and len(middle) == 1 and size[1] is not ONE and self.method == "auto":
            link = self.weight(middle[0])
            if link.code.endswith(".matrix"):
                self._halved.add((*middle, *design))
                return self._scaled(scalars, f"gram({self._half(*middle, *design)})")
            if link.action:
                return self._scaled(scalars, f"sandwich({self.code(joined(design))}, {link.code})")
        for turned, mark in [(chain, ""), (mirrored(chain, self.context), ".T")]:
            if tuple(turned) in self._halved:  # P B = R^T (R B), and R B is known
                code = f"{self.definite(turned[0])}.half.T.solve({self._half(*turned)})"
                return self._scaled(scalars, code + mark)
        links = self._links(chain)
        if len(chain) == 1 and is_square(chain[0]) and links[-1].action and not links[-1].entries:
            links = [*links, CodeLink(self.code(identity(size[0])))]
        if not links[-1].action and (size[1] is ONE or len(links) <= 2):
            return self._scaled(scalars, self.applied(links[:-1], links[-1].code))
        return self._scaled(scalars, f"product({', '.join(link.code for link in links)})")

    def _half(self, definite: Term, *chain: Term) -> str:
        """R B, where R^T R is the definite matrix."""
        code = f"{self.definite(definite)}.half.solve({self.code(joined(list(chain)))})"
        return self.program.value(code, "V")

    def _distributed(self, scalars: list[Term], chain: Chain, at: int, size: Shape) -> str:
        """A (B + C) D as A (B D + C D), with D computed once."""

        def held(term: Term) -> Term:
            return self.stand_in([CodeLink(self.code(term))], shape(term))

        right = chain[at + 1] if at + 2 == len(chain) else held(joined(chain[at + 1 :]))
        total = add(*(mul(part, right) for part in pushed_summands(chain[at])))
        return self._product(scalars, [*chain[:at], held(total)], size)
