"""The Python calls. Each reads its input, and imports only the parts that it needs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from derive import terms
from derive.errors import LimitError, ReadError, ShapeError
from derive.judge.verdict import Verdict
from derive.reader import AmbiguousError, Formula, Given, read, read_given, read_variable
from derive.steps import Working
from derive.terms import Context, Term

if TYPE_CHECKING:
    from derive.solvers import Solver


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
    from derive.judge import judge

    context = read_given(given, claim)
    try:
        return judge(_claim(claim, context), context)
    except AmbiguousError as error:
        verdicts = [
            judge(reading, context) for reading in error.readings if terms.head(reading) in terms.CLAIMS
        ]
        is_same = verdicts and all(verdicts)
        return max(verdicts, key=lambda verdict: verdict.status) if is_same else _verdict("unknown", error)
    except ShapeError as error:
        return _verdict("refuted", error)
    except (ReadError, LimitError) as error:
        return _verdict("unknown", error)


def _verdict(status: Any, error: Exception) -> Verdict:
    cause = str(error)
    return Verdict(status, cause[0].upper() + cause[1:] + "." * (cause[-1] != "?"))


def _claim(formula: Formula, context: Context) -> Term:
    term = read(formula, context, free_indices=True)
    if terms.head(term) not in terms.CLAIMS:
        raise ReadError("this states nothing: a claim needs a sign such as `=`")
    return term


def _expression(formula: Formula, context: Context) -> Term:
    term = read(formula, context, free_indices=True)
    if terms.head(term) in terms.CLAIMS:
        raise ReadError("this needs an expression, not a relation")
    return term


def _derive(
    goal: str, given: Given, *inputs: tuple[Callable[[Formula, Context], Term], Formula]
) -> Derivation:
    from derive import engine

    context = read_given(given, *(formula for _, formula in inputs))
    operands = [reader(formula, context) for reader, formula in inputs]
    return Derivation(**vars(getattr(engine, goal)(*operands, context)))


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
    """All solutions of an equation."""
    return _derive("solve", given, (_claim, equation), (read_variable, wrt))


def minimize(
    f: Formula, wrt: Formula, given: Given = None, subject_to: Formula | Iterable[Formula] = ()
) -> Derivation:
    """The minimiser of f, under any equations."""
    return _optimise("minimize", f, wrt, given, subject_to)


def maximize(
    f: Formula, wrt: Formula, given: Given = None, subject_to: Formula | Iterable[Formula] = ()
) -> Derivation:
    """The maximiser of f, under any equations."""
    return _optimise("maximize", f, wrt, given, subject_to)


def _optimise(
    goal: str, f: Formula, wrt: Formula, given: Given, subject_to: Formula | Iterable[Formula]
) -> Derivation:
    from derive import engine

    equations = [subject_to] if isinstance(subject_to, str | Term) else list(subject_to or ())
    context = read_given(given, f, wrt, *equations)
    objective, variable = _expression(f, context), read_variable(wrt, context)
    claims = [_claim(equation, context) for equation in equations]
    constraints = [
        link for claim in claims for link in (claim.args if terms.head(claim) == "all" else [claim])
    ]
    return Derivation(**vars(getattr(engine, goal)(objective, variable, context, constraints)))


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
