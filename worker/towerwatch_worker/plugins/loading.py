"""Run a source's code. Only a process that may die of it calls this, and never the supervisor."""

import hashlib
import inspect
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType
from typing import Any

from towerwatch.registration import is_model_name, registered_names
from towerwatch_worker.plugins.sources import ENTRY_POINT_GROUP, File, Installed, Source

_BOLD = re.compile(r"\x1b\[\d+m")
"""Keras's messages come dressed for a terminal."""


@dataclass(frozen=True)
class Loaded:
    functions: list[tuple[str, Callable[..., Any]]]
    """With the names they are registered under, which a careless file may repeat."""
    digests: dict[Path, str]
    """The SHA-256 of the defining file, and then of those that it imported from its folder."""


def load(source: Source) -> Loaded:
    return _load_file(source.path) if isinstance(source, File) else _load_installed(source)


def describe(error: BaseException, source: Source) -> str:
    """One line, with the place in the user's own file if the error passed through it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == str(source)]
    place = f" (line {own[-1].lineno} of {Path(own[-1].filename).name})" if own else ""
    message = " ".join(_BOLD.sub("", str(error)).split())
    return f"{type(error).__name__}: {message[:1000].rstrip('.')}{place}"


def _load_file(path: Path) -> Loaded:
    # Last, so that a file called `random.py` or `keras.py` hides nothing.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    module = ModuleType(f"towerwatch_plugin_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # The bytes that are hashed are the bytes that run: no second read, and no cached bytecode.
    code = path.read_bytes()
    exec(compile(code, path, "exec", dont_inherit=True), vars(module))

    # One that was imported from a neighbour is that file's to register.
    own = dict.fromkeys(
        value
        for value in vars(module).values()
        if inspect.isfunction(value) and value.__module__ == module.__name__
    )
    imported = {file: _digest(file.read_bytes()) for file in _imported_from(path.parent)}
    imported.pop(path, None)
    return Loaded(
        [(name, function) for function in own for name in registered_names(function)],
        {path: _digest(code), **imported},
    )


def _load_installed(source: Installed) -> Loaded:
    if not is_model_name(source.name):
        raise ValueError(f"{source.name!r} cannot be a model's name")
    point = EntryPoint(source.name, source.target, ENTRY_POINT_GROUP)
    function = point.load()
    if not callable(function):
        raise TypeError(f"it must name a function, and names a {type(function).__name__}")
    file = Path(inspect.getfile(inspect.getmodule(function) or sys.modules[point.module]))
    return Loaded([(source.name, function)], {file: _digest(file.read_bytes())})


def _imported_from(folder: Path) -> list[Path]:
    """Those that only the folder's place on `sys.path` can explain: it may hold a venv too."""
    files = []
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        stem = folder.joinpath(*name.split("."))
        if file in (f"{stem}.py", str(stem / "__init__.py")):
            files.append(Path(file))
    return sorted(files)


def _digest(code: bytes) -> str:
    return hashlib.sha256(code).hexdigest()
