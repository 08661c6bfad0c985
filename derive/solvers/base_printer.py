"""What every part of the printer shares: values printed once, signs and scalars, and diagonal matrices."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

from derive.solvers.program import Program
from derive.solvers.structure import is_diagonal
from derive.terms.binders import free_symbols
from derive.terms.build import column, factors, is_reciprocal, neg, symbol
from derive.terms.declarations import Context
from derive.terms.gram import split_product
from derive.terms.nodes import args, head
from derive.terms.shapes import MINUS_ONE, ONE, Shape, Term, shape


class CodeLink(NamedTuple):
    """A factor of a product, as source: an array, or an operator that is never formed."""

    code: str
    action: str = ""  # an operator's code for its product with {}; none for an array
    entries: str = ""  # of a diagonal matrix


def operator(code: str) -> CodeLink:
    return CodeLink(code, code + ".solve({})")


def scaling(entries: str) -> CodeLink:
    return CodeLink(f"Diagonal({entries})", entries + " * {}", entries)


class BasePrinter(ABC):
    """Prints a term as a placeholder for its value, and adds the lines that compute it to a program."""

    def __init__(self, program: Program, context: Context, names: dict[Term, str], method: str) -> None:
        self.program, self.context, self.names = program, context, names
        self.labels: dict[Term, str] = {}  # names for values that the author defined
        self.keywords: dict[Term, str] = {}  # the arguments as the caller spells them
        self.verified: set[tuple[Term, str]] = set()  # the declarations that a factorisation tests anyway
        self._method = method
        self._stand_ins: dict[Term, list[CodeLink]] = {}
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
        groups = (args(s) if _is_scalar_product(s) and s not in self.labels else [s] for s in scalars)
        scalars = [part for group in groups for part in group]
        below = [self.code(s.args[0]) for s in scalars if is_reciprocal(s)]
        above = [self.code(s) for s in scalars if not is_reciprocal(s) and s not in (ONE, MINUS_ONE)]
        sign = "-" if scalars.count(MINUS_ONE) % 2 else ""
        return sign + " / ".join([" * ".join([*above, code] if code else above) or "1", *below])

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
        elif name == "mul":
            scalars, chain = split_product(matrix)
            if all(is_diagonal(part, self.context) for part in chain):
                code = self._scaled(scalars, " * ".join(map(self.entries, chain)))
            else:
                code = self._scaled(scalars, f"diagonal({', '.join(map(self.code, chain))})")
        else:
            code = f"diagonal({self.code(matrix)})"
        return self.program.value(code)

    def stand_in(self, links: list[CodeLink], size: Shape) -> Term:
        """A symbol for a factor that is already source."""
        made = symbol(f"\0{len(self._stand_ins)}", size)
        self._stand_ins[made] = links
        return made

    def applied(self, links: list[CodeLink], code: str) -> str:
        """The links times an array, from right to left."""
        for link in reversed(links):
            code = self.program.value((link.action or link.code + " @ {}").format(code))
        return code


def _is_scalar_product(term: Term) -> bool:
    return head(term) == "mul" and not any(part.is_Matrix for part in args(term))
