"""Starting the command, large claims, and the refusal of input past the limits."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import DERIVE, Row, command, import_sympy, timed

import derive

GIVEN = ["A: n x n", "B: n x n", "x: n"]


def nested_inverse(depth: int, inner: str = "A") -> str:
    return inner if not depth else f"(B + {nested_inverse(depth - 1, inner)})^{{-1}}"


_TERMS = [f"{k} {'AB'[k % 2]}^{{{k % 7 + 1}}} x" for k in range(1, 201)]
LARGE = {
    "a product of 40 factors": f"({'A B ' * 20})^T = {'B^T A^T ' * 20}",
    "a sum of 200 terms": f"{' + '.join(_TERMS)} = {' + '.join(reversed(_TERMS))}",
    "(A + B)^12": "(A + B)^{12} = (A + B)^6 (B + A)^6",
    "inverses nested 8 deep": f"{nested_inverse(8)} (B + {nested_inverse(7)}) = I",
}
REFUSED = {
    "a tower of powers": "7^{7^{7^{7^7}}} = 1",
    "5,000 nested braces": "{" * 5000 + "A" + "}" * 5000 + " = A",
    "a formula of a megabyte": "A + " * 250_000 + "A = A",
    "a macro that calls itself": r"\newcommand{\again}{\again\again} \again = A",
}


def run(data: Path | None) -> Iterator[Row]:
    start = import_sympy()
    yield Row("derive --help", command(DERIVE, "--help", repeats=5), "import sympy", start)
    cold = command(DERIVE, "check", "-e", "(A B)^T = B^T A^T", "-g", GIVEN[0], "-g", GIVEN[1], repeats=5)
    yield Row("derive check -e, cold", cold, "import sympy", start)
    derive.check("A = A", GIVEN)
    for title, claim in (LARGE | REFUSED).items():
        job = partial(derive.check, claim, GIVEN)
        yield Row(title if title in LARGE else f"refusing {title}", timed(job), remark=job().status)
