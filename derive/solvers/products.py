"""The printing of products, which decides their order and what is never formed."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from derive.solvers.inverses import Inverses, Link, operator, scaling
from derive.solvers.program import Program
from derive.solvers.structure import (
    Chain,
    as_share,
    flatten,
    is_diagonal,
    is_implicit_sum,
    joined,
    mirrored,
    pushed_summands,
)
from derive.terms.binders import free_symbols
from derive.terms.build import add, column, factors, identity, is_reciprocal, mul, neg, symbol
from derive.terms.declarations import Context
from derive.terms.nodes import args, head, make
from derive.terms.properties import has
from derive.terms.shapes import MINUS_ONE, ONE, Shape, Term, is_square, shape

MOST_EXPANDED = 3  # the sums in one trace or diagonal that are multiplied out


class ProductPrinter(ABC):
    """Prints a term as a placeholder for its value, and adds the lines that compute it to a program."""

    def __init__(self, program: Program, context: Context, names: dict[Term, str], method: str) -> None:
        self.program, self.context, self.names = program, context, names
        self.labels: dict[Term, str] = {}  # names for values that the author defined
        self.keywords: dict[Term, str] = {}  # the arguments as the caller spells them
        self.inverses = Inverses(self, method)
        self._stand_ins: dict[Term, list[Link]] = {}
        self._halved: set[tuple[Term, ...]] = set()
        self._printed: dict[tuple[Term, tuple[str, ...]], str] = {}

    def code(self, term: Term) -> str:
        key = (term, tuple(self.program.indices))
        if key not in self._printed:
            code = self._operation(term)
            atom = code.removesuffix(".T").isidentifier() or code.isdigit()
            label = "" if term.is_Matrix else self.labels.get(term, "")
            self._printed[key] = code if atom and not label else self.program.value(code, label)
        return self._printed[key]

    @abstractmethod
    def _operation(self, term: Term) -> str:
        """The code for a term's top operation."""

    def blame(self, *terms: Term) -> str:
        """A string literal that lists the arguments in these terms."""
        found = (self.keywords.get(part) for term in terms for part in free_symbols(term))
        return repr(", ".join(dict.fromkeys(filter(None, found))))

    def _signed_sum(self, parts: list[Term], code: Callable[[Term], str]) -> str:
        text = code(parts[0])
        for part in parts[1:]:
            first = factors(part)[0]
            text += f" - {code(neg(part))}" if first.is_Number and first < 0 else f" + {code(part)}"
        return text

    def _scaled(self, scalars: list[Term], code: str) -> str:
        scalars = [
            part
            for s in scalars
            for part in ([s] if s in self.labels or not _is_scalar_product(s) else args(s))
        ]
        below = [self.code(s.args[0]) for s in scalars if is_reciprocal(s)]
        above = [self.code(s) for s in scalars if not is_reciprocal(s) and s not in (ONE, MINUS_ONE)]
        sign = "-" * (scalars.count(MINUS_ONE) % 2)
        return sign + " / ".join([" * ".join(above + [code] * bool(code)) or "1", *below])

    def _reduced(self, kernel: str, matrix: Term) -> str:
        """A trace or a diagonal, which needs only some entries of a product."""
        scalars, chain = flatten(matrix, self.context)
        if not chain and kernel == "trace":
            return self._scaled(scalars, self.code(shape(matrix)[0]))
        if is_diagonal(matrix, self.context):
            return self.entries(matrix) + ".sum()" * (kernel == "trace")
        sums = [at for at, factor in enumerate(chain) if is_implicit_sum(factor, self.context)]
        if 0 < len(sums) <= MOST_EXPANDED:
            before, after = chain[: sums[0]], chain[sums[0] + 1 :]
            parts = [mul(*scalars, *before, part, *after) for part in pushed_summands(chain[sums[0]])]
            return self._signed_sum(parts, lambda part: self.code(make(kernel, part)))
        for end, rest in [(chain[0], chain[1:]), (chain[-1], chain[:-1])]:
            if is_diagonal(end, self.context):
                code = f"({self.entries(end)} * {self.code(make('diagonal', joined(rest)))})"
                return self._scaled(scalars, code + ".sum()" * (kernel == "trace"))
        scalars, chain = self.inverses.recognise(scalars, chain)
        return self._scaled(scalars, f"{kernel}({', '.join(link.code for link in self._links(chain))})")

    def entries(self, matrix: Term) -> str:
        """The column of a diagonal matrix's entries."""
        name, operands = head(matrix), args(matrix)
        if name == "diag":
            code = self.code(column(operands[0]))
        elif name in ("identity", "zero"):
            code = f"np.{'ones' if name == 'identity' else 'zeros'}(({self.code(shape(matrix)[0])}, 1))"
        elif name == "add":
            code = self._signed_sum(list(operands), self.entries)
        elif name == "transpose":
            code = self.entries(operands[0])
        elif name == "inverse":
            code = f"reciprocal({self.entries(operands[0])}, {self.blame(matrix)})"
        elif name == "pow":
            code = f"np.float_power({self.entries(operands[0])}, {self.code(operands[1])})"
        elif name == "pinv":
            code = f"pseudo_reciprocal({self.entries(operands[0])})"
        elif name == "mul" and all(is_diagonal(part, self.context) for part in operands):
            matrices = " * ".join(self.entries(part) for part in operands if part.is_Matrix)
            code = self._scaled([part for part in operands if not part.is_Matrix], matrices)
        elif name == "mul":
            code = f"diagonal({', '.join(self.code(part) for part in operands if part.is_Matrix)})"
            code = self._scaled([part for part in operands if not part.is_Matrix], code)
        else:
            code = f"diagonal({self.code(matrix)})"
        return self.program.value(code)

    def stand_in(self, links: list[Link], size: Shape) -> Term:
        """A symbol for a factor that is already source."""
        made = symbol(f"\0{len(self._stand_ins)}", size)
        self._stand_ins[made] = links
        return made

    def weight(self, matrix: Term) -> Link:
        """A square matrix as one link, which knows its root if it has one."""
        if not is_diagonal(matrix, self.context):
            if head(matrix) == "inverse":
                return operator(self.inverses.factorised(matrix.args[0]))
            if head(matrix) == "symbol" and has("positive definite", matrix, self.context):
                return operator(self.inverses.definite(matrix) + ".matrix")
            return Link(self.code(matrix))
        return scaling(self.entries(matrix))

    def _links(self, chain: Chain) -> list[Link]:
        return [link for factor in chain for link in self._link(factor)]

    def _link(self, factor: Term) -> list[Link]:
        name = head(factor)
        if factor in self._stand_ins:
            return self._stand_ins[factor]
        if is_diagonal(factor, self.context):
            return [scaling(self.entries(factor))]
        if name == "transpose":
            links = reversed(self._link(factor.args[0]))
            return [operator(link.code + ".T") if link.action else Link(link.code + ".T") for link in links]
        if name == "inverse":
            return self.inverses.inverse(factor.args[0])
        return self.inverses.pseudoinverse(factor.args[0]) if name == "pinv" else [Link(self.code(factor))]

    def applied(self, links: list[Link], code: str) -> str:
        """The links times an array, from right to left."""
        for link in reversed(links):
            code = self.program.value((link.action or link.code + " @ {}").format(code))
        return code

    def _product(self, scalars: list[Term], chain: Chain, size: Shape) -> str:
        if not chain:
            return self._scaled(scalars, self.code(identity(size[0])))
        sums = [at for at, factor in enumerate(chain) if is_implicit_sum(factor, self.context)]
        inner = [at for at in sums if at < len(chain) - 1]
        if len(chain) > 1 and ((size[0] is ONE and size[1] is not ONE) or (sums and not inner)):
            return self.code(joined(scalars + mirrored(chain, self.context))) + ".T"
        if inner:
            return self._distributed(scalars, chain, inner[-1], size)
        scalars, chain = self.inverses.recognise(scalars, chain)
        _, design, middle = as_share(joined(chain), self.context)
        short = len(design) == 1 or (len(design) == 2 and any(map(is_square, design)))
        if short and len(middle) == 1 and size[1] is not ONE and self.inverses.method == "auto":
            link = self.weight(middle[0])
            if link.code.endswith(".matrix"):
                self._halved.add((*middle, *design))
                return self._scaled(scalars, f"gram({self._half(*middle, *design)})")
            if link.action:
                return self._scaled(scalars, f"sandwich({self.code(joined(design))}, {link.code})")
        for turned, mark in [(chain, ""), (mirrored(chain, self.context), ".T")]:
            if tuple(turned) in self._halved:  # P B = R^T (R B), and R B is known
                code = f"{self.inverses.definite(turned[0])}.half.T.solve({self._half(*turned)})"
                return self._scaled(scalars, code + mark)
        links = self._links(chain)
        if len(chain) == 1 and is_square(chain[0]) and links[-1].action and not links[-1].entries:
            links = [*links, Link(self.code(identity(size[0])))]
        if not links[-1].action and (size[1] is ONE or len(links) <= 2):
            return self._scaled(scalars, self.applied(links[:-1], links[-1].code))
        return self._scaled(scalars, f"product({', '.join(link.code for link in links)})")

    def _half(self, definite: Term, *chain: Term) -> str:
        """R B, where R^T R is the definite matrix."""
        code = f"{self.inverses.definite(definite)}.half.solve({self.code(joined(list(chain)))})"
        return self.program.value(code, "V")

    def _distributed(self, scalars: list[Term], chain: Chain, at: int, size: Shape) -> str:
        """A (B + C) D as A (B D + C D), with D computed once."""

        def held(term: Term) -> Term:
            return self.stand_in([Link(self.code(term))], shape(term))

        right = chain[at + 1] if at + 2 == len(chain) else held(joined(chain[at + 1 :]))
        total = add(*(mul(part, right) for part in pushed_summands(chain[at])))
        return self._product(scalars, [*chain[:at], held(total)], size)


def _is_scalar_product(term: Term) -> bool:
    return head(term) == "mul" and not any(part.is_Matrix for part in args(term))
