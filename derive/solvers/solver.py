"""A formula compiled to a function of NumPy arrays."""

import builtins
import inspect
import io
import pickle
from collections.abc import Callable
from typing import Any

from derive.errors import DeriveError
from derive.solvers.algorithm import algorithm_box, algorithm_lines
from derive.solvers.kernels.arguments import checked, read_arguments
from derive.solvers.module import NAMESPACE, module_text
from derive.solvers.plain import plain_value, relative_difference
from derive.solvers.prepare import explicit, prepare
from derive.solvers.printer import SourcePrinter
from derive.solvers.program import Program, unique
from derive.solvers.signature import Signature
from derive.terms import (
    DISTRIBUTIONS,
    ONE,
    Context,
    Term,
    args,
    free_symbols,
    has,
    head,
    make,
    shape,
    substitute,
    subterms,
)
from derive.terms.names import identifier
from derive.terms.nodes import is_known

METHODS = ("auto", "cholesky", "qr", "svd")
_INHERITED = ("nonnegative", "symmetric", "positive semidefinite", "positive definite", "diagonal")


def _unfolded(context: Context) -> Context:
    """The declarations, said of what the defined symbols stand for."""
    flat = context.copy()
    flat.definitions = {}
    for term, properties in context.properties.items():
        if head(term) != "symbol" or (
            term in context.definitions and not context.definitions[term].parameters
        ):
            flat.declare(context.unfold(term), *properties)
    flat.hypotheses = list(map(context.unfold, context.hypotheses))
    return flat


class Solver:
    """Call it with the formula's symbols as keywords. `source` is the code that runs."""

    def __init__(self, term: Term, context: Context, method: str, name: str) -> None:
        if method not in METHODS:
            raise DeriveError(f"there is no method {method!r}. Choose from {', '.join(METHODS)}")
        self.term, self.context, self.method = term, context, method
        whole, flat = explicit(term, context), _unfolded(context)
        self.results = args(whole) if head(whole) in DISTRIBUTIONS else (whole,)
        self.signature = signature = Signature(self.results, flat)
        self.name = unique(identifier(name), {*NAMESPACE, *dir(builtins)})
        printer = SourcePrinter(
            Program({*NAMESPACE, *signature.names.values()}), flat, signature.names, method
        )
        printer.keywords = signature.keywords
        for defined in self._definitions():
            printer.labels[context.unfold(defined)] = identifier(defined.name)
        for claim in signature.hypotheses:
            sides = [printer.code(prepare(side, flat)) for side in args(claim)]
            parts = [signature.names[part] for part in free_symbols(claim)]
            given = ", ".join([*sides, *parts, f"relation={head(claim)!r}"])
            printer.program.values(f"require({given}, name={printer.blame(claim)})")
        result = ", ".join(printer.code(prepare(part, flat)) for part in self.results)
        self.source = printer.program.source(self.name, signature.parameters(), signature.sizes(), result)
        self.arguments = signature.arguments(printer.inverses.verified)
        counts = tuple(sum(size is not ONE for size in shape(part)) for part in self.results)
        self.axes = counts if head(whole) in DISTRIBUTIONS else counts[0]
        namespace = dict(NAMESPACE)
        exec(compile(self.source, f"<solver {self.name}>", "exec"), namespace)  # names are from `identifier`
        self._function: Callable[..., Any] = checked(self.axes, **self.arguments)(namespace[self.name])
        self._variants: dict[frozenset[str], Solver] = {}
        self.__signature__ = inspect.Signature(
            [
                inspect.Parameter(
                    keyword,
                    inspect.Parameter.KEYWORD_ONLY,
                    default=0 if argument.optional else inspect.Parameter.empty,
                )
                for keyword, argument in self.arguments.items()
            ]
        )

    def _definitions(self) -> list[Term]:
        return [name for name, definition in self.context.definitions.items() if not definition.parameters]

    def alternatives(self) -> dict[str, "Solver"]:
        """For each defined scalar that the formula names, the solver that takes it in place of its parts."""
        named = [
            name for name in self._definitions() if not name.is_Matrix and name in free_symbols(self.term)
        ]
        return {
            keyword: self._variant(frozenset([keyword]))
            for keyword in (identifier(name.name) for name in named)
        }

    def _variant(self, keywords: frozenset[str]) -> "Solver":
        """The solver that takes these defined symbols in place of their parts."""
        if keywords not in self._variants:
            context, term = self.context.copy(), self.term
            for name in self._definitions():
                if identifier(name.name) in keywords:
                    body = self.context.definitions[name].body
                    known = [
                        p for p in _INHERITED[: None if name.is_Matrix else 1] if has(p, body, self.context)
                    ]
                    del context.definitions[name]
                    context.declare(name, *known)
                    term = term if head(body) == "symbol" else substitute(term, {body: name})
            same = context.definitions == self.context.definitions
            self._variants[keywords] = self if same else Solver(term, context, self.method, self.name)
        return self._variants[keywords]

    def _bind(self, data: dict[str, Any]) -> tuple["Solver", dict[str, Any]]:
        """The solver for these keywords, and the data without symbols that are declared but not needed."""
        if data.keys() <= self.arguments.keys():
            return self, data
        data = {self.signature.aliases.get(key, key): value for key, value in data.items()}
        solver = self._variant(frozenset(data.keys() - self.arguments.keys()))
        for keyword in data.keys() & self.arguments.keys() - solver.arguments.keys():
            replacing = ", ".join(sorted(solver.arguments.keys() - self.arguments.keys()))
            raise DeriveError(f"{replacing} stands in its place, so pass only one of them", keyword)
        defined = {identifier(name.name) for name in self._definitions()}
        idle = {identifier(name) for name in self.context.symbols} - defined - solver.arguments.keys()
        idle -= set(self.signature.measured)
        return solver, {key: value for key, value in data.items() if key not in idle}

    def __call__(self, /, *ordered: Any, **data: Any) -> Any:
        solver, data = self._bind(data)
        return solver._function(*ordered, **data)

    def cross_check(self, /, **data: Any) -> float:
        """The relative difference from the formula evaluated as it stands in plain NumPy."""
        solver, data = self._bind(data)
        found = solver(**data)
        values = solver.signature.values(read_arguments(solver.arguments, data))
        pairs = zip(found if isinstance(found, tuple) else [found], solver.results)
        return max(relative_difference(ours, plain_value(part, values)) for ours, part in pairs)

    def algorithm(self) -> str:
        """The source as LaTeX, for the packages algpseudocode and amsmath."""
        return algorithm_box(self.source)

    def algorithm_lines(self) -> tuple[tuple[int, str], ...]:
        """The same box for other formats: each line's depth, and its LaTeX for maths mode."""
        return algorithm_lines(self.source)

    def module(self) -> str:
        """The text of a module that needs only NumPy and SciPy."""
        return module_text([self])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (_dumps((self.term, self.context, self.method, self.name)),)

    def __repr__(self) -> str:
        return f"<solver {self.name}({', '.join(self.arguments)})>"


class _TermPickler(pickle.Pickler):
    """SymPy's own pickling evaluates and reorders a term, so each node is rebuilt as it stands."""

    def reducer_override(self, value: Any) -> Any:
        if is_known(value) and args(value):
            return make, (head(value), *args(value))
        return NotImplemented


def _dumps(parts: tuple[Any, ...]) -> bytes:
    buffer = io.BytesIO()
    _TermPickler(buffer).dump(parts)
    return buffer.getvalue()


def _restore(stored: bytes) -> Solver:
    return Solver(*pickle.loads(stored))


def compile_solver(term: Term, context: Context, method: str = "auto", name: str = "solve") -> Solver:
    return Solver(term, context.copy(), method, name)


def methods_for(term: Term, context: Context) -> list[str]:
    """The methods that make a difference to this formula."""
    inverts = any(
        head(part) in ("inverse", "pinv") and part.is_Matrix for part in subterms(explicit(term, context))
    )
    return list(METHODS if inverts else METHODS[:1])
