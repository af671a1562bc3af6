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
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import merged, nested

_TEXT_FIELDS = re.compile(
    r"dataset|model\.plugin|init\.(run|checkpoint|upload|file|checkpoint_scope)"
    r"|(init\.|optimizer\.)?\w+_scopes"
)
"""Fields that hold a name or an id, which stays as typed even if it reads as a number: `12e4`."""
_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "merge"))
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
    return spec


def read_changes(assignments: Sequence[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for assignment in assignments:
        key, text = split_pair(assignment, "--set", "optimizer.learning_rate=1e-3")
        is_name = (
            _TEXT_FIELDS.fullmatch(key) and text != "null" and not text.startswith(("[", "'", '"'))
        )
        value = text if is_name else _parse(text, f"--set {key}", key)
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


def _parse(text: str, origin: str, field: str = "") -> Any:
    """YAML 1.2, where `1e-3` is a number and `no` a word. Only the pure loader knows it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yaml = YAML(typ="safe", pure=True)
            nodes = [_with_names_as_text(node, field) for node in yaml.compose_all(text)]
            documents = [yaml.constructor.construct_document(node) for node in nodes]
    except MarkedYAMLError as error:
        where = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = str(error.problem).replace("character '\\t' that cannot start any token", "a tab")
        raise TowerwatchError(f"{origin}{where} is not valid YAML: {problem}.") from error
    except RecursionError:
        raise TowerwatchError(f"{origin} has an alias that refers to itself.") from None
    except (YAMLError, ValueError) as error:
        problem = str(error).splitlines()[0]
        raise TowerwatchError(f"{origin} is not valid YAML: {problem}.") from error
    documents = [document for document in documents if document not in (None, "")]
    if len(documents) > 1:
        raise TowerwatchError(f"{origin} holds {len(documents)} documents. Submit one at a time.")
    return _as_json(documents[0]) if documents else None


def _with_names_as_text(node: Node, field: str) -> Node:
    """Keys are names too: the classes `01` and `1` differ."""
    if isinstance(node, MappingNode):
        for key, value in node.value:
            if isinstance(key, ScalarNode) and key.tag != _MERGE:
                key.tag = _TEXT
                _with_names_as_text(value, f"{field}.{key.value}".removeprefix("."))
            else:
                _with_names_as_text(value, field)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            _with_names_as_text(item, field)
    elif _TEXT_FIELDS.fullmatch(field) and node.tag != _NULL:
        node.tag = _TEXT
    return node


def _as_json(value: Any) -> Any:
    """What JSON has no type for, such as a date, goes as text."""
    match value:
        case dict():
            return {str(key): _as_json(item) for key, item in value.items()}
        case list():
            return [_as_json(item) for item in value]
        case None | bool() | int() | float() | str():
            return value
    return str(value)
