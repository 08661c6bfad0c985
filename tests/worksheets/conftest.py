from pathlib import Path

import pytest

from derive.cli import main


@pytest.fixture
def derive(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder, for its exit code and all that it says."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main(list(words))
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def contents():
    return lambda folder=".": {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
