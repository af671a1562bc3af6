"""Read the top-level fields of a file in protobuf's text format, with no schema."""

import codecs
import re
from dataclasses import dataclass

import lark

from towerwatch.connection import TowerwatchError

_GRAMMAR = r"""
start: field*
field: NAME (":" (_scalar | "[" (_scalar ("," _scalar)*)? "]") | ":"? message) ("," | ";")?
message: "{" field* "}" | "<" field* ">"
_scalar: WORD | TEXT+

NAME: /[A-Za-z_]\w*/
WORD: /[\w.+-]+/
TEXT: /"(\\.|[^"\\\n])*"/ | /'(\\.|[^'\\\n])*'/
%ignore /\s+/
%ignore /#[^\n]*/
"""
_TYPESET = str.maketrans("\u201c\u201d\u2018\u2019\u2212", "\"\"''-")
"""Quotes and a minus sign, as they come from a blog or a word processor."""


@dataclass(frozen=True)
class Value:
    line: int
    text: str
    """Without its quotes. Empty for a nested message."""


def read_fields(data: bytes, origin: str) -> dict[str, list[Value]]:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # What is not UTF-8 can only be in a comment or a path, and neither is translated.
    text = data.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    text = re.sub(r"\r\n?", "\n", text).translate(_TYPESET)
    try:
        tree = lark.Lark(_GRAMMAR, parser="lalr").parse(text)
    except lark.UnexpectedInput as error:
        line = text.split("\n")[error.line - 1].strip()
        raise TowerwatchError(
            f"{origin}, line {error.line}: expected `field: value`, and found {line[:80]!r}."
        ) from error
    fields: dict[str, list[Value]] = {}
    for field in tree.children:
        assert isinstance(field, lark.Tree)
        name, *values = field.children
        assert isinstance(name, lark.Token)
        fields.setdefault(name.value, []).extend(Value(name.line or 0, _text(v)) for v in values)
    return fields


def _text(value: object) -> str:
    if not isinstance(value, lark.Token):
        return ""
    return str(value[1:-1] if value.type == "TEXT" else value)
