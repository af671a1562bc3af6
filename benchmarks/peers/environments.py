"""Install each peer from PyPI into an environment of its own."""

import os
import subprocess
import sys
from pathlib import Path

FOLDER_VARIABLE = "TOWERWATCH_BENCH_PEERS"

_USUAL_FOLDER = Path(__file__).parents[2] / ".peers"


def python_with(package: str, version: str) -> Path:
    folder = Path(os.environ.get(FOLDER_VARIABLE) or _USUAL_FOLDER).absolute() / package
    python, installed = folder / "bin" / "python", folder / f"installed-{version}"
    if not installed.exists():
        print(f"Installing {package} {version} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*map(str, pip), f"{package}=={version}"], check=True)
        installed.touch()
    return python
