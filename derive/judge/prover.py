"""The search for a proof: split a claim into goals, and try each in passes of growing effort."""

from derive.errors import DeriveError
from derive.judge.proof.claims import CHECKS
from derive.judge.proof.givens import Setting
from derive.judge.proof.kernel import Kernel, Rejected
from derive.judge.proof.minima import minimises, stationarity
from derive.judge.proof.optimisers import at_newton_point, objective, same_optimisers
from derive.judge.proof.polynomials import OutOfReach
from derive.judge.proof.search import Rewriter
from derive.judge.proof.singular import misses_singular_points
from derive.terms import (
    AVERAGES,
    DERIVATIVES,
    OPTIMISERS,
    Context,
    Term,
    args,
    contains,
    eq,
    free_symbols,
    head,
    make,
    power,
    shape,
    subterms,
)
from derive.terms.calculus import differentiate
from derive.terms.models import drawn

# How many facts each pass may conclude. A later pass also knows what the earlier ones learnt.
BUDGETS = (0, 30, 150)


def prove(claim: Term, context: Context) -> str | None:
    """One sentence that names the proof which the kernel accepted, or None if none was found."""
    if head(claim) == "eq" and claim.args[0] == claim.args[1]:
        return "Both sides are the same."
    proof = _Proof()
    if not proof.holds(claim, context) or misses_singular_points(claim, context) or _is_mixed(claim, context):
        return None
    found = "Both sides expand to the same terms" if head(claim) == "eq" else "It follows by algebra"
    return f"{found}, using {' and '.join(sorted(proof.sources))}." if proof.sources else f"{found}."


def _is_mixed(claim: Term, context: Context) -> bool:
    """Whether a symbol has two roles that polynomials would take for one."""
    claim = context.unfold(claim)
    if not contains(claim, *AVERAGES, *DERIVATIVES):
        return False
    parts = list(subterms(claim))
    sizes = {
        symbol for part in parts if part.is_Matrix for size in shape(part) for symbol in size.free_symbols
    }
    if any(head(part) in DERIVATIVES and part.args[1] in sizes for part in parts):
        return True
    random = {*context.random, *(drawn(model) for model in context.models)}
    return contains(claim, *AVERAGES) and _signs_a_draw(claim, random)


def _signs_a_draw(term: Term, random: set[Term]) -> bool:
    """A logarithm or root outside of any mean tells the sign of one draw, and not of all."""
    name, operands = head(term), args(term)
    is_root = name in ("pow", "entrywise_pow") and not operands[1].is_Integer
    if (name == "log" or is_root) and not contains(term, *AVERAGES):
        return not random.isdisjoint(free_symbols(operands[0]))
    return name not in AVERAGES and any(_signs_a_draw(operand, random) for operand in operands)


class _Proof:
    def __init__(self) -> None:
        self.sources: set[str] = set()

    def holds(self, claim: Term, context: Context, *written: Term) -> bool:
        try:
            for side in args(claim):
                if (found := at_newton_point(side)) and self.holds(found[0], context):
                    claim = make(head(claim), *(found[1] if each == side else each for each in args(claim)))
            claim, *others = (differentiate(term, context) for term in (claim, *written))
            return self._split(claim, context, others)
        except (OutOfReach, Rejected, DeriveError, RecursionError):
            return False

    def _split(self, claim: Term, context: Context, written: list[Term]) -> bool:
        name, parts = head(claim), args(claim)
        if name == "all":
            return all(self._split(part, context, written) for part in parts)
        if name in ("implies", "iff"):
            directions = [parts, parts[::-1]][: 1 + (name == "iff")]
            return all(
                a == b
                or self._split(b, self._supposing(context, a), written)
                or self._by_odd_root(a, b, context)
                for a, b in directions
            )
        if name == "eq" and parts[0] == parts[1]:
            return True
        optimisers = [side for side in parts if name == "eq" and head(side) in OPTIMISERS]
        if name == "minimises" or len(optimisers) == 1:
            self.sources.add("convexity")
            for side in optimisers:
                parts = (parts[parts[0] == side], objective(side), *side.args[1:])
            return minimises(self.holds, context, *parts, only=bool(optimisers))
        search = Rewriter()
        kernel, check = Kernel(search), same_optimisers if optimisers else CHECKS[name]
        for budget in BUDGETS:
            search.budget, kernel.thorough = budget, budget > 0
            if check(Setting(kernel, context, claim, written, last=budget == BUDGETS[-1]), *parts):
                self.sources |= kernel.sources
                return True
        return False

    def _by_odd_root(self, premise: Term, conclusion: Term, context: Context) -> bool:
        """An odd power is one to one: `x^3 = c` gives `x = v` if `v^3 = c`."""
        raised = premise.args[0]
        if not head(premise) == head(conclusion) == "eq" or head(raised) != "pow" or raised.is_Matrix:
            return False
        is_root = raised.args[1].is_odd and raised.args[0] == conclusion.args[0]
        return bool(is_root) and self.holds(
            eq(power(conclusion.args[1], raised.args[1]), premise.args[1]), context
        )

    def _supposing(self, context: Context, premise: Term) -> Context:
        supposed = context.copy()
        supposed.hypotheses += stationarity(self.holds, context, premise) or [premise]
        return supposed
