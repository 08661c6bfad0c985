"""Optimisers by cases: which inequalities are active, or on which side of a corner the optimum lies.

Each case gives a candidate with its multipliers, and the judge decides whether together they are the answer.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from derive import terms
from derive.engine.chain import Chain
from derive.engine.moves.fractions import lowest_terms
from derive.engine.moves.like_terms import common_factor
from derive.engine.strategies.differentiate.derivatives import new_symbol
from derive.engine.strategies.optimise.domain import assume_if_possible, kink
from derive.engine.strategies.optimise.kkt import define_lagrangian, multipliers_for, stationary_lines
from derive.engine.strategies.optimise.lagrange import prepared
from derive.engine.strategies.optimise.problem import Problem, Unknowns, proof_of
from derive.engine.strategies.optimise.second_order import is_positive
from derive.engine.strategies.simplify import expanded, simplest
from derive.engine.strategies.solve.isolation import NoClosedForm
from derive.engine.strategies.solve.systems import Values, put_in, solved
from derive.judge.kernel.goals.multipliers import excess, free_indices
from derive.judge.kernel.goals.obligations import Case, Corner, Justification, Stage, vanishes
from derive.judge.kernel.ranges import Condition, parts_of
from derive.printing.latex import latex
from derive.steps import Step
from derive.terms import (
    ONE,
    ZERO,
    Context,
    Term,
    add,
    conjunction,
    eq,
    head,
    inverse,
    make,
    neg,
    sub,
    summands,
)
from derive.terms.products import Monomial, monomial, product, size

MOST_INEQUALITIES = 5


class _Cases:
    """Candidates, each with its test, and the lines that state them."""

    def __init__(self, chain: Chain, problem: Problem) -> None:
        self.chain, self.problem, self.given = chain, problem, chain.context.copy()
        self.unknowns = parts_of(problem.x)
        self.cases: list[Case] = []
        self.remarks: list[tuple[Values, str]] = []  # of each case: its multipliers, and what marks it

    def point(self, values: Values) -> Term:
        found = [values[x] for x in self.unknowns]
        return make("tuple", *found) if head(self.problem.x) == "tuple" else found[0]

    def add(self, test: Term | None, how: Justification, multipliers: Values, reason: str) -> None:
        """A case that the declarations rule out is left out."""
        context = self.chain.context
        if (self.cases and self.cases[-1].test is None) or (
            test is not None and is_positive(neg(test), context)
        ):
            return
        is_last = test is None or is_positive(test, context, strictly=True)
        self.cases.append(Case(None if is_last else test, how))
        self.remarks.append((multipliers, reason))

    def conclude(self, formula: Term) -> Term:
        chain, names, is_split = self.chain, parts_of(self.problem.name), len(self.cases) > 1
        formula = formula if is_split else self.cases[0].how.point
        how = Justification(cases=self.cases) if is_split else self.cases[0].how
        chain.now = chain.now._replace(justification=how)
        verdict = proof_of(chain, self.problem, formula, self.given)
        otherwise = [_compared(ZERO, test, "ge") for test, _ in self.cases[:-1]]
        for (test, how), (multipliers, reason) in zip(self.cases, self.remarks):
            line = conjunction(
                [eq(*pair) for pair in (*multipliers.items(), *zip(names, parts_of(how.point)))]
            )
            if is_split:
                line = make(
                    "implies", conjunction(otherwise) if test is None else _compared(test, ZERO, "gt"), line
                )
            chain.keep(Step(line, reason, verdict, "statement"))
        why = "the cases together; in each" if is_split else "so this is the optimum:"
        reason = f"{why} the point minimises the Lagrangian, which there equals the objective"
        if len(names) > 1:
            chain.keep(Step(conjunction([*map(eq, names, parts_of(formula))]), reason, verdict, "statement"))
        else:
            chain.keep(Step(formula, reason, verdict, "equal", names[0]))
        chain.box()
        return formula


def _compared(left: Term, right: Term, relation: str) -> Term:
    """`z - λ > 0` as `z > λ`."""
    parts = [*summands(left), *(product(-ONE, part) for part in summands(right))]
    below = [part for part in parts if monomial(part).number.p < 0]
    above = [part for part in parts if part not in below]
    return make(relation, add(ZERO, *above), add(ZERO, *(product(-ONE, part) for part in below)))


def _sign_and_scale(term: Term, context: Context) -> tuple[Term, Term]:
    """A scalar as the factor that decides its sign, and a positive scale."""
    if not term.is_Matrix:
        term = lowest_terms(term, context)
    parts = monomial(common_factor(list(term.args)) if head(term) == "add" else term)
    for bracket in [base for base, k in parts.powers.items() if head(base) == "add" and k is ONE]:
        parts = monomial(parts.term(), inverse(bracket), common_factor(list(bracket.args)))
    known = {b: k for b, k in parts.powers.items() if (k.p < 0 and k.is_even) or is_positive(b, context)}
    scale = Monomial(abs(parts.number) or ONE, known).term()
    core = expanded(product(parts.term(), inverse(scale)), context)
    return core if core.is_Matrix else _compared_sum(core, context), scale


def active_set_lines(chain: Chain, problem: Problem, limits: Sequence[Term]) -> Term:
    """Under a few scalar inequalities. `limits` are those of the declared range."""
    cases, x, context = _Cases(chain, problem), Unknowns(problem.x, chain.context), chain.context
    constraints = [prepared(claim, x) for claim in dict.fromkeys([*problem.constraints, *limits])]
    inequalities = [claim for claim in constraints if head(claim) == "ge"]
    is_few = len(inequalities) <= MOST_INEQUALITIES and not any(c.args[0].is_Matrix for c in inequalities)
    if not is_few or any(free_indices(claim, problem.f, context) for claim in constraints):
        raise NoClosedForm("there are too many cases")
    names = [multiplier.name for multiplier in problem.multipliers]
    multipliers = multipliers_for(constraints, problem.f, problem.x, context, names)
    gaps = dict(zip(multipliers, map(excess, constraints)))
    signed = [nu for nu, claim in zip(multipliers, constraints) if head(claim) == "ge"]
    whole = define_lagrangian(chain, problem._replace(constraints=constraints), multipliers)
    stationary = [stationary_lines(chain, whole, unknown) for unknown in cases.unknowns]
    slackness = (c for nu in signed for c in (make("ge", nu, ZERO), vanishes(product(nu, gaps[nu]))))
    if signed:
        reason = "complementary slackness: a multiplier is zero unless its constraint is active"
        chain.start(conjunction([*slackness]), reason)
    for first, second in combinations(signed, 2):
        if not x.moves(width := expanded(neg(add(gaps[first], gaps[second])), context)):
            assume_if_possible(chain, Condition(_compared(width, ZERO, "ge")))  # or no point is feasible
    inner = context.copy()
    for nu in (nu for nu in multipliers if not (nu.is_Matrix or x.is_affine(gaps[nu]))):
        inner.declare(nu, "positive")  # the root that leaves the Lagrangian convex

    def solution(active: Sequence[Term], kept: Sequence[Term] = ()) -> Values:
        """With these constraints active. The multipliers that are kept stay symbols, and the others are 0."""
        free = [nu for nu in multipliers if nu in active or nu not in signed]
        zeros = {nu: ZERO for nu in signed if nu not in (*active, *kept)}
        system = [
            *(put_in(line, zeros, context) for line in stationary),
            *(vanishes(gaps[nu]) for nu in free),
        ]
        return solved(system, [*cases.unknowns, *free], inner) | zeros

    def add_case(test: Term | None, active: Sequence[Term], values: Values) -> None:
        how = Justification(
            point=cases.point(values),
            penalties=[(values[nu], gaps[nu]) for nu in multipliers if nu not in signed],
            bounds=[(values[nu], gaps[nu]) for nu in active],
            stages=_apart(put_in(whole, {nu: values[nu] for nu in multipliers}, context), x, values),
        )
        tight = " and ".join(
            f"${latex(eq(*constraints[multipliers.index(nu)].args[::-1]))}$" for nu in active
        )
        reason = (
            f"solve with {tight} active"
            if active
            else "no inequality is active"
            if signed
            else "solve these with the constraint"
        )
        cases.add(test, how, {nu: values[nu] for nu in multipliers}, reason)

    possible: dict[tuple[Term, ...], Values] = {}
    for active in (chosen for count in range(len(signed) + 1) for chosen in combinations(signed, count)):
        with suppress(NoClosedForm):
            values = solution(active)
            needed = [values[nu] if nu in active else neg(put_in(gaps[nu], values, context)) for nu in signed]
            if all(is_positive(term, context) for term in needed):
                add_case(None, active, values)
                return cases.conclude(cases.point(values))
            if not any(is_positive(neg(term), context, strictly=True) for term in needed):
                possible[active] = values
    base = next(iter(possible), ())
    further = {
        nu: active
        for active in possible
        for nu in active
        if {*active} - {*base} == {nu} and {*base} < {*active}
    }
    if not further:
        raise NoClosedForm("no case was found")
    tests = {nu: _sign_and_scale(possible[active][nu], context) for nu, active in further.items()}
    for nu, active in further.items():
        add_case(tests[nu][0], active, possible[active])
    add_case(None, base, possible[base])
    general = solution(base, list(further))
    return cases.conclude(
        cases.point({u: min(_clipped(general[u], tests, context), key=size) for u in cases.unknowns})
    )


def _apart(lagrangian: Term, x: Unknowns, values: Values) -> list[Stage]:
    """If no term of the Lagrangian holds two unknowns, it is minimised in each by itself."""
    parts = summands(expanded(lagrangian, x.context)) if x.each[1:] else ()
    is_apart = parts and all(sum(each.moves(part) for each in x.each) < 2 for part in parts)
    return [Stage(each.term, values[each.term], Justification()) for each in x.each if is_apart]


def _clipped(value: Term, tests: dict[Term, tuple[Term, Term]], context: Context) -> Iterator[Term]:
    """Forms of a value in which each multiplier is `scale * relu(test)`, and `relu(t) = t + relu(-t)`."""
    for turned in (None, *tests):
        plain = {nu: product(scale, add(t, nu) if nu == turned else nu) for nu, (t, scale) in tests.items()}
        kinks = {
            nu: make("relu", _compared_sum(neg(t), context) if nu == turned else t)
            for nu, (t, _) in tests.items()
        }
        formula = put_in(value, plain, context)
        yield put_in(min(formula, simplest(formula, context), key=size), kinks, context)


def _compared_sum(term: Term, context: Context) -> Term:
    """Multiplied out, with the positive terms first."""
    return add(*sorted(summands(expanded(term, context)), key=lambda part: monomial(part).number.p < 0))


def corner_lines(chain: Chain, problem: Problem) -> Term:
    """For a smooth loss plus a multiple of `|h|`, `‖h‖` or `relu(h)`, where h is affine."""
    cases, x, context = _Cases(chain, problem), Unknowns(problem.x, chain.context), chain.context
    parts = summands(x.written_out(problem.loss))
    [rough, *others] = [part for part in parts if kink(part, x)]
    corner: Term = kink(rough, x)
    weight, h = product(rough, inverse(corner)), corner.args[0]
    is_known = corner.args[1] == terms.TWO if head(corner) == "norm" else head(corner) in ("abs", "relu")
    if others or not is_known or corner.is_Matrix or x.moves(weight) or not x.is_affine(h):
        raise NoClosedForm("the loss has several corners")
    smooth, nu = add(ZERO, *(part for part in parts if part != rough)), new_symbol(chain, ["s", "u", "nu"], h)
    context.define(whole := new_symbol(chain, ["L_cal"], ONE), formula := add(smooth, terms.inner(nu, h)))
    lowest = ZERO if head(corner) == "relu" else neg(weight)
    bound = (
        rf"{latex(weight)} \ge {latex(terms.norm(nu))}"
        if h.is_Matrix
        else rf"{latex(lowest)} \le {latex(nu)} \le {latex(weight)}"
    )
    chain.start(
        formula,
        f"${latex(rough)}$ is the largest ${latex(terms.inner(nu, h))}$ over its subgradients ${bound}$",
        whole,
    )
    stationary = [stationary_lines(chain, whole, unknown) for unknown in cases.unknowns]
    general = solved(stationary, cases.unknowns, context)
    free = solved([vanishes(put_in(h, general, context))], [nu], context)[nu]

    def add_case(test: Term | None, slope: Term, reason: str, *lemmas: Term) -> None:
        point = cases.point(
            {u: simplest(put_in(v, {nu: slope}, context), context) for u, v in general.items()}
        )
        how = Justification(point=point, corner=Corner(smooth, weight, corner, slope), lemmas=lemmas)
        cases.add(test, how, {nu: slope}, reason)

    # The corner would need the subgradient `scale * core`. What that exceeds its bounds by moves the point.
    core, scale = _sign_and_scale(free, context)
    reach = product(weight, inverse(scale))
    if h.is_Matrix:
        length = terms.norm(core)
        add_case(
            sub(length, reach), product(weight, inverse(length), core), rf"here ${latex(h)} \neq 0$", length
        )
        beyond = product(make("relu", sub(length, reach)), inverse(length), core)
    else:
        add_case(sub(core, reach), weight, f"here ${latex(h)} > 0$")
        add_case(
            _compared_sum(sub(product(lowest, inverse(scale)), core), context),
            lowest,
            f"here ${latex(h)} < 0$",
        )
        beyond = product(make("sign", core), make("relu", sub(make("abs", core), reach)))
    add_case(None, free, f"here ${latex(vanishes(h))}$, at the corner")
    slope = sub(free, product(scale, nu))
    if head(corner) == "relu":
        slope, beyond = product(scale, nu), sub(make("relu", core), make("relu", sub(core, reach)))
    short = {u: simplest(put_in(value, {nu: slope}, context), context) for u, value in general.items()}
    return cases.conclude(
        cases.point({u: put_in(value, {nu: beyond}, context) for u, value in short.items()})
    )
