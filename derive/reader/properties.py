"""The words of a declaration's properties, and what cannot be declared together."""

from difflib import get_close_matches
from itertools import combinations

from derive.errors import ReadError
from derive.terms import ONE, PROPERTIES, Context, Term, describe, shape

PHRASES: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in PROPERTIES},
    **dict.fromkeys(
        ["scalar", "real", "constant", "known", "fixed", "square", "vector", "matrix", "number"], ()
    ),
    **dict.fromkeys(["positive entries", "strictly positive"], ("positive",)),
    **dict.fromkeys(["nonnegative entries", "non negative", "non negative entries"], ("nonnegative",)),
    **dict.fromkeys(["positive integer", "natural", "size"], ("positive", "integer")),
    **dict.fromkeys(["nonsingular", "non singular", "regular"], ("invertible",)),
    **dict.fromkeys(["spd", "pd"], ("positive definite",)),
    **dict.fromkeys(["psd", "positive semi definite", "nonnegative definite"], ("positive semidefinite",)),
    **dict.fromkeys(["singular", "linearly dependent columns"], ("rank deficient",)),
    **dict.fromkeys(["independent columns", "linearly independent columns"], ("full column rank",)),
    "orthonormal": ("orthonormal columns",),
    "ones": ("all ones",),
}
_OTHERS = ["unknown", "random", "mean", "covariance", "independent of", "index in", "idempotent", "full rank"]
_SQUARE = {"square", "symmetric", "invertible", "orthogonal", "identity"}
_FULL_RANK = {"full column rank", "full row rank"}
# Pairs that no matrix larger than 1 x 1 has together.
_CONFLICTS = [
    *({"rank deficient", other} for other in _FULL_RANK),
    *({"all ones", other} for other in (*_FULL_RANK, "upper triangular", "lower triangular")),
]


def suggestion(phrase: str) -> str | None:
    return next(iter(get_close_matches(phrase, [*PHRASES, *_OTHERS], 1, 0.75)), None)


def properties_in(phrase: str, term: Term) -> list[str]:
    """The properties that words such as `symmetric positive definite` name."""
    words, found = (
        [word for word in phrase.split() if word not in ("and", "with", "is", "a", "an", "has")],
        [],
    )
    rows, columns = shape(term)
    while words:
        count = next(
            (
                n
                for n in range(len(words), 0, -1)
                if " ".join(words[:n]) in (*PHRASES, "full rank", "nonzero")
            ),
            0,
        )
        if not count:
            close = suggestion(phrase) or suggestion(" ".join(words))
            known = f"did you mean `{close}`?" if close else "the properties are " + ", ".join(PROPERTIES)
            raise ReadError(f"`{phrase}` is not a property; {known}")
        known_words, words = " ".join(words[:count]), words[count:]
        if known_words in PHRASES:
            found += PHRASES[known_words] or ["square"] * (known_words == "square")
        elif known_words == "nonzero" and ONE in (rows, columns):
            found.append("full column rank" if term.is_Matrix else "invertible")
        elif rows == columns and known_words == "full rank":
            found.append("invertible")
        else:
            raise ReadError(f"`{known_words}` is unclear here; write `full column rank` or `full row rank`")
    return found


def give(context: Context, term: Term, *properties: str) -> None:
    """Record properties, unless nothing could have them all."""
    context.declare(term, *(name for name in properties if name != "square"))
    rows, columns = shape(term)
    held = context.declared(term) | set(properties)
    if not held or not term.is_Matrix:
        return
    if rows != columns and (
        wanted := [name for name in (*properties, *sorted(held)) if name in _SQUARE or "definite" in name]
    ):
        raise ReadError(f"only a square matrix is `{wanted[0]}`, and this is {describe((rows, columns))}")
    for name, needed, most in (("full column rank", columns, rows), ("full row rank", rows, columns)):
        if name in held and (needed > most if needed.is_Integer and most.is_Integer else most is ONE):
            raise ReadError(f"a {describe((rows, columns))} matrix cannot have {name}")
    if rows != columns and held >= _FULL_RANK:
        raise ReadError("full column rank and full row rank together need a square matrix")
    for pair in combinations(sorted(held), 2):
        if set(pair) in _CONFLICTS and ONE not in (rows, columns):
            raise ReadError(f"`{pair[0]}` contradicts `{pair[1]}`")
