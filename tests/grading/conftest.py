from pathlib import Path

import pytest

from derive.grading import read_self_test, task_of


@pytest.fixture(scope="session")
def self_test():
    return {name: task_of(goal) for name, goal in read_self_test(Path("self-test")).questions.items()}
