"""The printer from prepared terms to NumPy source."""

from derive.errors import DeriveError
from derive.solvers.kernels.properties import TESTS
from derive.solvers.prepare import exponents
from derive.solvers.products import ProductPrinter
from derive.solvers.program import unique
from derive.solvers.structure import flatten, flatten_all, is_diagonal, joined, mirrored
from derive.terms.build import add, mul, neg, transpose
from derive.terms.nodes import args, head, make, operation
from derive.terms.properties import has
from derive.terms.shapes import HALF, MINUS_ONE, ONE, Term, grid, is_square, shape

# Constants, and the solver's own functions.
CALLS = {
    "pi": "np.pi",
    "infinity": "np.inf",
    "softmax of rows": "special.softmax({}, axis=1)",
    "logsumexp of rows": "special.logsumexp({}, axis=1, keepdims=True)",
    "singular values": "singular_values({})",
    "det sign": "np.linalg.slogdet({})[0]",
}
LOGARITHMS = {
    "sigmoid": "special.log_expit({})",
    "softmax": "special.log_softmax({})",
    "gamma": "special.gammaln({})",
    "factorial": "special.gammaln({} + 1)",
}
_IN_PRODUCTS = ("mul", "inverse", "pinv", "diag")


class SourcePrinter(ProductPrinter):
    """An operation is printed by the method named after it, or else by the source in its record."""

    def _operation(self, term: Term) -> str:
        name, operands = head(term), args(term)
        if term in self._stand_ins or (name in _IN_PRODUCTS and term.is_Matrix):
            return self._product(*flatten(term, self.context), shape(term))
        if (operation(term).adjoint or name == "det") and not any(x.is_Matrix for x in (term, *operands)):
            return self.code(operands[0])
        if hasattr(self, "_print_" + name):
            return str(getattr(self, "_print_" + name)(term, *operands))
        if not (source := CALLS.get(name) or operation(term).tuned or operation(term).numpy):
            raise DeriveError(f"a solver cannot compute {name.replace('_', ' ')} inside a formula")
        return source.format(*map(self.code, operands))

    def _print_symbol(self, term: Term) -> str:
        return self.names[term]

    def _print_number(self, term: Term) -> str:
        if max(abs(term.p), term.q) < 2**53:
            return str(term.p) if term.q == 1 else f"{term.p} / {term.q}"
        return repr(float(term)).replace("inf", "np.inf")

    def _print_identity(self, term: Term) -> str:
        return f"np.eye({self.code(shape(term)[0])})"

    def _print_zero(self, term: Term) -> str:
        return "np.zeros(({}, {}))".format(*map(self.code, shape(term)))

    def _print_ones(self, term: Term) -> str:
        return "np.ones(({}, {}))".format(*map(self.code, shape(term)))

    def _print_transpose(self, term: Term, operand: Term) -> str:
        return self.code(operand) + ".T"

    def _print_add(self, term: Term, *parts: Term) -> str:
        return self._signed_sum(list(parts), self.code)

    def _print_hadamard(self, term: Term, *parts: Term) -> str:
        return " * ".join(map(self.code, parts))

    def _print_mul(self, term: Term, *parts: Term) -> str:
        scalars, chain = flatten_all(parts, self.context)
        if not chain:
            return self._scaled(scalars, "")
        if head(chain[-1]) == "ones":
            chain = mirrored(chain, self.context)
        if head(transpose(chain[0])) == "ones" or head(chain[0]) == "ones":
            return self._scaled(scalars, self.code(joined(chain[1:])) + ".sum()")
        return self._scaled(scalars, self.program.value(self._product([], chain, shape(term))) + ".item()")

    def _print_entrywise_pow(self, term: Term, base: Term, exponent: Term) -> str:
        code = self.code(base)
        if exponent is MINUS_ONE or exponent is HALF:
            return f"1 / {code}" if exponent is MINUS_ONE else f"np.sqrt({code})"
        if exponent.is_Integer and abs(exponent) <= 16:
            return f"{code} ** {self.code(exponent)}"
        return f"np.float_power({code}, {self.code(exponent)})"

    def _print_pow(self, term: Term, base: Term, exponent: Term) -> str:
        if not base.is_Matrix:
            return self._print_entrywise_pow(term, base, exponent)
        scalars, chain = flatten(term, self.context)
        if chain != [term] or is_diagonal(base, self.context):
            return self._product(scalars, chain, shape(term))
        return f"matrix_power({self.code(base)}, {self.code(exponent)}, {self.blame(base)})"

    def _print_pinv(self, term: Term, scalar: Term) -> str:
        return "{0} and 1 / {0}".format(self.code(scalar))

    def _print_call(self, term: Term, function: Term, *operands: Term) -> str:
        """Calls are the solver's own: a test of a property, a function of each row, or a kernel."""
        codes = ", ".join(map(self.code, operands))
        if function.name in TESTS:
            return f"fails({function.name!r}, {codes})"
        return CALLS[function.name].format(codes)

    def _print_entry(self, term: Term, whole: Term, *indices: Term) -> str:
        if len(indices) == 1 and shape(whole)[0] is ONE:
            whole = transpose(whole)
        elif len(indices) == 2 and indices[0] == indices[1] and head(whole) == "mul" and is_square(whole):
            whole, indices = make("diagonal", whole), indices[:1]
        return f"entry({', '.join(map(self.code, [whole, *indices]))})"

    def _print_block(self, term: Term, width: Term, *cells: Term) -> str:
        if not term.is_Matrix:
            return self.code(cells[0])
        rows = ", ".join(f"[{', '.join(map(self.code, row))}]" for row in grid(width, *cells))
        return f"np.block([{rows}])"

    def _loop(self, body: Term, index: Term, start: Term, stop: Term) -> str:
        ends = [self.code(end) if end.is_Integer else f"int({self.code(end)})" for end in (start, stop)]
        steps, outer = "range({}, {} + 1)".format(*ends), self.names
        name = unique("i", self.program.taken)
        self.names = {**outer, index: name}
        self.program.indices.append(name)
        code = self.code(body)
        self.program.indices.pop()
        self.names = outer
        return f"[{code} for {name} in {steps}]"

    def _print_sum(self, term: Term, *operands: Term) -> str:
        loop = self._loop(*operands)
        return f"sum(({loop[1:-1]}), {self._print_zero(term)})" if term.is_Matrix else f"np.sum({loop})"

    def _print_product(self, term: Term, *operands: Term) -> str:
        return f"np.prod({self._loop(*operands)}, dtype=float)"

    def _print_log(self, term: Term, x: Term) -> str:
        name, operands = head(x), args(x)
        if name == "call" and operands[0].name == "softmax of rows":
            return f"special.log_softmax({self.code(operands[1])}, axis=1)"
        if name in LOGARITHMS and (name != "gamma" or has("positive", operands[0], self.context)):
            return LOGARITHMS[name].format(self.code(operands[0]))
        if name == "det" and operands[0].is_Matrix:
            return self._log_det(operands[0])
        if name == "abs" and head(operands[0]) == "det" and operands[0].args[0].is_Matrix:
            return f"np.linalg.slogdet({self.code(operands[0].args[0])})[1]"
        if pair := exponents(x):
            return "np.logaddexp({}, {})".format(*map(self.code, pair))
        return f"np.log({self.code(x)})"

    def _log_det(self, matrix: Term) -> str:
        scalars, chain = flatten(matrix, self.context)
        if scalars and has("positive", joined(scalars), self.context):
            volume = mul(shape(matrix)[0], make("log", joined(scalars)))
            return self.code(add(volume, make("log", make("det", joined(chain)))) if chain else volume)
        if head(matrix) == "inverse":
            return self.code(neg(make("log", make("det", matrix.args[0]))))
        if is_diagonal(matrix, self.context) and has("positive semidefinite", matrix, self.context):
            return f"np.log({self.entries(matrix)}).sum()"
        if problem := self.problem(matrix):
            volume = self.code(mul(shape(matrix)[0], make("log", problem.scale)))
            code = self.gram(problem) + ".log_det()"
            return code if problem.scale is ONE else f"{volume} + {code}"
        if has("positive definite", matrix, self.context):
            return self.factorised(matrix) + ".log_det()"
        return f"log_det({self.code(matrix)})"

    def _print_trace(self, term: Term, matrix: Term) -> str:
        return self._reduced(head(term), matrix)

    _print_diagonal = _print_trace
