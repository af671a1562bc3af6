"""Read a run spec as a person wrote it: a YAML or JSON file, and `--set` changes."""

import codecs
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import merged, nested

_TEXT_FIELDS = ("dataset",)
"""Fields that hold a name, which stays as it was typed even if it reads as a number: `007`."""
_PASTED_SPACES = re.compile(r"(?:^|(?<=[:,-]))[ \xa0]+|[ \xa0]+(?=#|\r?$)", re.MULTILINE)
"""Text copied from a web page has no-break spaces in its layout, which YAML reads as letters."""


def read_spec(source: str | None) -> dict[str, Any]:
    """`source` is a file's path, `-` for standard input, or None for an empty spec."""
    if source is None:
        return {}
    data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    origin = "Standard input" if source == "-" else source
    text = _PASTED_SPACES.sub(lambda spaces: " " * len(spaces[0]), _decoded(data, origin))
    spec = _parse(text, origin)
    if spec is None:
        return {}
    if not isinstance(spec, dict):
        raise TowerwatchError(f"{origin} should hold `field: value` lines, such as `epochs: 10`.")
    as_typed = _parse(text, origin, "base")
    return spec | {field: as_typed[field] for field in _TEXT_FIELDS if field in as_typed}


def read_changes(assignments: Sequence[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, text = split_pair(assignment, "--set", "optimizer.learning_rate=1e-3")
        value = text if key in _TEXT_FIELDS else _parse(text, f"--set {key}")
        changes = merged(changes, nested(key, value))
    return changes


def split_pair(text: str, flag: str, example: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise TowerwatchError(f"{flag} takes KEY=VALUE, such as {example}, and got {text!r}.")
    return key.strip(), value.strip()


def _decoded(data: bytes, origin: str) -> str:
    # PowerShell's `>` writes UTF-16, and Notepad a mark before UTF-8.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TowerwatchError(f"{origin}, line {line}: this is not UTF-8. Save it so.") from error


def _parse(text: str, origin: str, schema: str = "safe") -> Any:
    """YAML 1.2, where `1e-3` is a number and `no` a word. Only the pure loader knows it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            documents = list(YAML(typ=schema, pure=True).load_all(text))
    except MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem).replace("character '\\t' that cannot start any token", "a tab")
        raise TowerwatchError(f"{origin}{where} is not valid YAML: {problem}.") from error
    except (YAMLError, ValueError) as error:
        problem = str(error).splitlines()[0]
        raise TowerwatchError(f"{origin} is not valid YAML: {problem}.") from error
    documents = [document for document in documents if document not in (None, "")]
    if len(documents) > 1:
        raise TowerwatchError(f"{origin} holds {len(documents)} documents. Submit one at a time.")
    try:
        return _as_json(documents[0]) if documents else None
    except RecursionError:
        raise TowerwatchError(f"{origin} has an alias that refers to itself.") from None


def _as_json(value: Any) -> Any:
    """What JSON lacks (dates, `.inf`, numbers as keys) goes as text, for the server to name."""
    match value:
        case dict():
            return {str(key): _as_json(item) for key, item in value.items()}
        case list():
            return [_as_json(item) for item in value]
        case None | bool() | int() | str():
            return value
        case float() if abs(value) < float("inf"):
            return value
    return str(value)
