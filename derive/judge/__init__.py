"""The judge: a proof search and a refuter, each a check on the other."""

from derive.judge.judgement import judge
from derive.judge.refutation.conditions import conditions
from derive.judge.refutation.probes import Probe, probes
from derive.judge.verdict import Verdict, verdict_of

__all__ = ["Probe", "Verdict", "conditions", "judge", "probes", "verdict_of"]
