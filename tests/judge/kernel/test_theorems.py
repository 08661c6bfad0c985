"""The prover alone, on true claims and on near misses."""

from pathlib import Path

import pytest

from derive.judge.prover import prove
from derive.reader import read, read_given

BLOCKS = [
    block.splitlines() for block in Path(__file__).with_name("theorems.txt").read_text().split("\n\n")[1:]
]
CASES = [(given.split("; "), line[2:], line[0] == "+") for given, *lines in BLOCKS for line in lines]


@pytest.mark.parametrize(("given", "claim", "true"), CASES, ids=[claim for _, claim, _ in CASES])
def test_only_true_claims_are_proved(given, claim, true):
    context = read_given(given)
    assert bool(prove(read(claim, context), context)) is true
