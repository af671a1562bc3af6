"""Tags that say where a run came from: its command line and its commit."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

_SECRET = re.compile(r"(token|password|passwd|secret|(api|access|secret)[-_]?key)$", re.I)
_PASSWORD_IN_URL = re.compile(r"(://[^/:@\s]*:)[^/@\s]+@")
_GIT_SECONDS = 5


def tags() -> dict[str, str]:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    # A notebook's kernel, or a launcher, is an installed program and not the user's code.
    own = script and not {"site-packages", "dist-packages"} & set(Path(script).parts)
    folder = Path(script).parent if script and own else Path()
    return {"command": command_line(sys.orig_argv), **_commit(folder)}


def command_line(arguments: list[str]) -> str:
    """Everyone can read a tag, so the values of options such as `--api-key` are left out."""
    shown = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        option, equals, _ = argument.partition("=")
        if previous.startswith("-") and "=" not in previous and _SECRET.search(previous):
            shown.append(argument if argument.startswith("--") else "HIDDEN")
        elif equals and _SECRET.search(option):
            shown.append(f"{option}=HIDDEN")
        else:
            shown.append(_PASSWORD_IN_URL.sub(r"\1HIDDEN@", argument))
    return shlex.join(shown)


def _commit(folder: Path) -> dict[str, str]:
    if not (commit := _git(folder, "rev-parse", "--verify", "HEAD")):
        return {}
    changes = _git(folder, "status", "--porcelain", "--untracked-files=no")
    dirty = "unknown" if changes is None else "true" if changes else "false"
    return {"git.commit": commit, "git.dirty": dirty}


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_GIT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()
