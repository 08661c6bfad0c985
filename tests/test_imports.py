"""No module of derive imports itself by way of others, even for types alone or inside a function."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


def test_imports_have_no_circle():
    graph = grimp.build_graph("derive", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(imports) > 100
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" <- ".join(error.args[1]))
