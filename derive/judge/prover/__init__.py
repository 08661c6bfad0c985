"""The search for proofs. It is not trusted: a fault can lose a proof, but the kernel takes no wrong one."""

from derive.judge.kernel import connectives
from derive.judge.prover.chains import argument_for
from derive.judge.prover.density_kernels import recognise
from derive.judge.prover.groebner import Rewriter
from derive.judge.prover.laws import rewrites
from derive.judge.prover.positive_sums import positive_sums
from derive.terms import Context, Term


def prove(claim: Term, context: Context) -> str | None:
    """One sentence that names the proof which the kernel accepted, or None if none was found."""
    return connectives.prove(
        claim, context, connectives.Hints(Rewriter, rewrites, recognise, positive_sums, argument_for)
    )


def prove_by_algebra(claim: Term, context: Context) -> str | None:
    """The same with no search for a chain of theorems, which is slower."""
    return connectives.prove(claim, context, connectives.Hints(Rewriter, rewrites, recognise, positive_sums))
