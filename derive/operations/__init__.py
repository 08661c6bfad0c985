"""The operations, in a file for each family, with their records and laws. Every file here is loaded."""

from collections.abc import Callable, KeysView
from importlib import import_module
from pkgutil import iter_modules

from derive.operations.convexity import theorems_of
from derive.terms.nodes import OPERATIONS
from derive.terms.operation import Operation

for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")
for _record in OPERATIONS.values():
    theorems_of(_record)


def where(test: Callable[[Operation], object]) -> KeysView[str]:
    """The names of the operations whose records pass a test, as a set that keeps its order."""
    return {name: record for name, record in OPERATIONS.items() if test(record)}.keys()


ENTRYWISE = where(lambda record: record.entrywise)
SELECTIONS = where(lambda record: record.selects)
BINDERS = where(lambda record: record.binds)
DERIVATIVES = where(lambda record: record.role == "derivative")
AVERAGES = where(lambda record: record.role == "average")
CONDITIONALS = where(lambda record: record.role == "conditional")
INTEGRALS = where(lambda record: record.role == "integral")
OPTIMISERS = where(lambda record: record.role == "optimiser")
CLAIMS = where(lambda record: record.role == "claim")
JUMPS = where(lambda record: record.singularity == "jump")
KINKED = where(lambda record: record.singularity in ("corner", "jump"))
