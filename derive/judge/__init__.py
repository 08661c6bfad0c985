"""The judge: a proof search and a refuter, each a check on the other."""

from derive.judge.defaults import with_defaults
from derive.judge.judgement import is_impossible, is_met, is_proved, judge
from derive.judge.refuter.existence import conditions
from derive.judge.refuter.probes import Probe, probes
from derive.judge.verdict import Verdict, verdict_of, weakest

__all__ = [
    "Probe", "Verdict", "conditions", "is_impossible", "is_met", "is_proved", "judge", "probes", "verdict_of",
    "weakest", "with_defaults",
]  # fmt: skip
