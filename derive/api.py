"""The Python calls. Each reads its input, and imports only the parts that it needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from derive.errors import LimitError, ReadError, ShapeError
from derive.judge import Verdict, judge, verdict_of
from derive.reader import AmbiguousError, Formula, Given, read, read_given, read_variable
from derive.reader.given import listed
from derive.steps import Working
from derive.terms import CLAIMS, Context, Term, eq, head, links, shape, zero

if TYPE_CHECKING:
    from derive.solvers import Solver

Constraints: TypeAlias = Formula | Iterable[Formula]


@dataclass(repr=False)
class Derivation(Working):
    """Checked `steps` and their `result`."""

    def latex(self) -> str:
        from derive.render import derivation_latex

        return derivation_latex(self)

    def solver(self, method: str = "auto") -> "Solver":
        """The result as a function of NumPy arrays."""
        from derive.solvers import compile_solver

        return compile_solver(self.result, self.context, method)

    def __repr__(self) -> str:
        from derive.render import derivation_text

        return derivation_text(self)

    def _repr_markdown_(self) -> str:
        from derive.render import derivation_markdown

        return derivation_markdown(self)


def check(claim: Formula, given: Given = None) -> Verdict:
    """Judge an equation, a chain of them, or another claim."""
    context = read_given(given, claim)
    try:
        try:
            return judge(_claim(claim, context), context)
        except AmbiguousError as doubt:
            # A claim that holds however it is read needs no choice. Its verdict is the weakest.
            verdicts = [judge(reading, context) for reading in doubt.readings if head(reading) in CLAIMS]
            if not verdicts or not all(verdicts):
                raise
            return max(verdicts, key=lambda verdict: verdict.status == "tested")
    except (ShapeError, ReadError, LimitError) as error:
        return verdict_of(error)


def _claim(formula: Formula, context: Context) -> Term:
    term = read(formula, context, free_indices=True)
    if head(term) not in CLAIMS:
        raise ReadError("this states nothing: a claim needs a sign such as `=`")
    return term


def _expression(formula: Formula, context: Context) -> Term:
    term = read(formula, context, free_indices=True)
    if head(term) in CLAIMS:
        raise ReadError("this needs an expression, not a relation")
    return term


def _equation(formula: Formula, context: Context) -> Term:
    term = read(formula, context, free_indices=True)
    return term if head(term) in CLAIMS else eq(term, zero(shape(term)))


def _derive(
    goal: str,
    given: Given,
    *inputs: tuple[Callable[[Formula, Context], Term], Formula],
    subject_to: Constraints = (),
) -> Derivation:
    from derive import engine

    equations = listed(subject_to)
    context = read_given(given, *(formula for _, formula in inputs), *equations)
    operands = [reader(formula, context) for reader, formula in inputs]
    constraints = [link for equation in equations for link in links(_claim(equation, context))]
    options = {"subject_to": constraints} if constraints else {}
    return Derivation(**vars(getattr(engine, goal)(*operands, context, **options)))


def expand(f: Formula, given: Given = None) -> Derivation:
    """Multiply out, and collect like terms."""
    return _derive("expand", given, (_expression, f))


def simplify(f: Formula, given: Given = None) -> Derivation:
    """Find a shorter form."""
    return _derive("simplify", given, (_expression, f))


def prove(claim: Formula, given: Given = None) -> Derivation:
    """Show a claim in steps."""
    return _derive("prove", given, (_claim, claim))


def gradient(f: Formula, wrt: Formula, given: Given = None) -> Derivation:
    """The derivative of a scalar, or in a scalar."""
    return _derive("gradient", given, (_expression, f), (read_variable, wrt))


def jacobian(f: Formula, wrt: Formula, given: Given = None) -> Derivation:
    """The derivative of a vector in a vector, with a row for each output."""
    return _derive("jacobian", given, (_expression, f), (read_variable, wrt))


def hessian(f: Formula, wrt: Formula, given: Given = None) -> Derivation:
    """The second derivatives of a scalar."""
    return _derive("hessian", given, (_expression, f), (read_variable, wrt))


def solve(equation: Formula, wrt: Formula, given: Given = None) -> Derivation:
    """All solutions of an equation. An expression is set to zero."""
    return _derive("solve", given, (_equation, equation), (read_variable, wrt))


def minimize(f: Formula, wrt: Formula, given: Given = None, subject_to: Constraints = ()) -> Derivation:
    """The minimiser of f, under any equations."""
    return _derive("minimize", given, (_expression, f), (read_variable, wrt), subject_to=subject_to)


def maximize(f: Formula, wrt: Formula, given: Given = None, subject_to: Constraints = ()) -> Derivation:
    """The maximiser of f, under any equations."""
    return _derive("maximize", given, (_expression, f), (read_variable, wrt), subject_to=subject_to)


def log_likelihood(wrt: Formula, given: Given) -> Derivation:
    """The log-likelihood of a parameter under the declared model."""
    return _derive("log_likelihood", given, (read_variable, wrt))


def mle(wrt: Formula, given: Given) -> Derivation:
    """The maximum-likelihood estimate of a parameter."""
    return _derive("mle", given, (read_variable, wrt))


def map_estimate(wrt: Formula, given: Given) -> Derivation:
    """The mode of a parameter's posterior."""
    return _derive("map_estimate", given, (read_variable, wrt))


def posterior(wrt: Formula, given: Given) -> Derivation:
    """The distribution of a parameter given the data."""
    return _derive("posterior", given, (read_variable, wrt))


def solver(f: Formula, given: Given = None, method: str = "auto") -> "Solver":
    """A formula as a function of NumPy arrays."""
    from derive.solvers import compile_solver

    context = read_given(given, f)
    return compile_solver(_expression(f, context), context, method)


def parse(text: Formula, given: Given = None) -> Term:
    """A formula as an unevaluated SymPy expression."""
    return read(text, read_given(given, text), free_indices=True)


def latex(expr: Formula, given: Given = None) -> str:
    """An expression as LaTeX."""
    from derive.terms import printer

    return printer.latex(parse(expr, given))
