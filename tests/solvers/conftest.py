"""Each test of a call runs on the solver itself, and on its standalone module."""

import pytest

import derive


@pytest.fixture(params=["solver", "module"])
def compiled(request):
    def build(source, given=None):
        solver = derive.solver(source, given) if isinstance(source, str) else source.solver()
        if request.param == "solver":
            return solver
        namespace = {}
        exec(solver.module(), namespace)

        def call(**data):
            try:
                return namespace["solve"](**data)
            except namespace["DeriveError"] as error:
                raise derive.DeriveError(str(error)) from None

        return call

    return build
