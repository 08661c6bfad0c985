"""The search for a proof."""

from derive.terms import Context, Term


def prove(claim: Term, context: Context) -> str | None:
    """One sentence that names the proof which the kernel accepted, or None if none was found."""
    return None
