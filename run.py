"""Run Outwright from a fresh clone, setting up `.venv` first if need be.

python run.py outline examples/bees.txt    any `outwright` command
python run.py test                         the tests; more arguments go to pytest
python run.py lint                         ruff and mypy
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TESTED_TORCH = "torch==2.13.0"


def set_up(extras: str) -> None:
    """Install the package, unless that was already done for this pyproject.toml."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed{extras}"
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    print(f"Setting up {ENVIRONMENT}. This happens once, and takes a few minutes.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    install = [PYTHON, "-m", "pip", "install", "--quiet", TESTED_TORCH, "--editable", f".{extras}"]
    if subprocess.call(install, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> int:
    tools = {
        "test": [["pytest", "-rsfE", *arguments[1:]]],
        "lint": [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]],
    }.get(arguments[0] if arguments else "")
    set_up("[dev]" if tools else "")
    if not tools:
        return subprocess.call([PYTHON, "-m", "outwright", *arguments])
    return max(subprocess.call([PYTHON, "-m", *tool], cwd=ROOT) for tool in tools)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Outwright needs Python 3.11 or later.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
