"""Set up .venv if need be, then run a derive command in it, or with `test` the tests."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    recipe, receipt = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed{extras}"
    if receipt.exists() and receipt.read_bytes() == recipe:
        return
    print(f"Installing derive{extras} into {HOME}", file=sys.stderr)
    venv.create(HOME, with_pip=True)
    pip = [PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if status := subprocess.call([*pip, "--editable", f"{ROOT}{extras}"]):
        sys.exit(status)
    receipt.write_bytes(recipe)


def main(words: list[str]) -> int:
    if words[:1] == ["test"]:
        install("[test]")
        return subprocess.call(
            [PROGRAMS / "python", "-m", "pytest", "-q", "-n", "auto", *words[1:]], cwd=ROOT
        )
    install("")
    return subprocess.call([PROGRAMS / "derive", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
