"""Put files and folders in place whole, or not at all."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch_cli.downloading import require_room

_UNSAFE = re.compile(r"[\\\x00-\x1f\x7f]|^\.\.?$")
_LONGEST_BYTES = 200
"""A name may have 255, and that of a download's draft is longer than its own."""


def save_file(target: Path, chunks: Iterable[bytes], *, overwrite: bool) -> None:
    require_room([target], overwrite=overwrite)
    if target.exists() and not target.is_file():
        raise TowerwatchError(f"{target} is a device or a pipe. Name a file, or - to print it.")
    draft = _draft_in(target.parent)
    try:
        with draft.open("xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        require_room([target], overwrite=overwrite)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def saved_folder(
    target: Path, is_export: Callable[[Path], bool], owned: Sequence[str], *, overwrite: bool
) -> Iterator[Path]:
    """Yields a draft, whose contents go to `target` once all are there.

    In an earlier export, only `owned` names are replaced. The first is the file that `is_export`
    goes by, which is never missing.
    """
    _require_folder(target, is_export, overwrite=overwrite)
    # Inside a folder that exists, since it may be a mount, or the only place that can be written.
    draft = _draft_in(target if target.is_dir() else target.parent)
    new, old = draft / "new", draft / "old"
    try:
        new.mkdir(parents=True)
        yield new
        _require_folder(target, is_export, overwrite=overwrite)
        if not target.exists():
            new.rename(target)
            return
        old.mkdir()
        mark, *others = owned
        for name in others:
            if os.path.lexists(target / name):
                (target / name).rename(old / name)
            if (new / name).exists():
                (new / name).rename(target / name)
        (new / mark).replace(target / mark)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def safe_path(name: str) -> Path:
    """A relative path that stays below where it is put. Most names come through as they are."""
    return Path(*map(_safe_part, name.split("/")))


def _safe_part(part: str) -> str:
    safe = _UNSAFE.sub("_", part).encode()[:_LONGEST_BYTES].decode(errors="ignore")
    if part and safe == part:
        return part
    suffix = Path(safe if len(part.encode()) <= _LONGEST_BYTES else _UNSAFE.sub("_", part)).suffix
    suffix = suffix[:5]
    return f"{safe.removesuffix(suffix)}~{hashlib.sha256(part.encode()).hexdigest()[:8]}{suffix}"


def _draft_in(folder: Path) -> Path:
    """Not named after its target: TensorBoard reads any file with `tfevents` in its name."""
    return folder / f".towerwatch-{secrets.token_hex(4)}.part"


def _require_folder(target: Path, is_export: Callable[[Path], bool], *, overwrite: bool) -> None:
    if not os.path.lexists(target):
        return
    if not target.is_dir():
        raise TowerwatchError(f"{target} is not a folder. Choose another name.")
    if all(entry.match(".towerwatch-*.part") for entry in target.iterdir()):
        return
    if not is_export(target):
        raise TowerwatchError(f"{target} holds other things than an export. Name a new folder.")
    if not overwrite:
        raise TowerwatchError(f"{target} exists. Choose another name, or pass --overwrite.")
