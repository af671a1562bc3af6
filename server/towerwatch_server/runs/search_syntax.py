"""Parse `filter`, `sort` and `fields`, which are written in MLflow's search syntax."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from lark import Lark, Token, Tree, UnexpectedInput

_GRAMMAR = r"""
    filter: clause ("and"i clause)*
    keys: KEY ("," KEY)*
    clause: KEY (COMPARISON | LIKE) (STRING | NUMBER)
          | KEY IN "(" STRING ("," STRING)* ","? ")"
          | KEY NULL

    KEY: /\w+\.'[^']+'|(\w+\.)?(`[^`]+`|"[^"]+"|[^\s`"'\u2018-\u201f=!<>(),]+)/
    COMPARISON: "=" | "!=" | "<" | "<=" | ">" | ">="
    LIKE: /i?like\b/i
    IN: /(not\s+)?in\b/i
    NULL: /is\s+(not\s+)?null\b/i
    STRING: /'([^']|'')*'/ | /"([^"]|"")*"/
    NUMBER: /[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?/i
    %ignore /\s+/
"""

ENTITIES = {
    **dict.fromkeys(("metric", "metrics"), "metrics"),
    **dict.fromkeys(("param", "params", "parameter", "parameters"), "params"),
    **dict.fromkeys(("tag", "tags"), "tags"),
    **dict.fromkeys(("attr", "attribute", "attributes", "run"), "attributes"),
    **{name: name for name in ("min", "max", "best")},
}
_MOST_PARTS = 200


class SearchSyntaxError(ValueError):
    """The message says what is wrong, and where."""


@dataclass(frozen=True)
class Key:
    entity: str
    name: str


@dataclass(frozen=True)
class Clause:
    key: Key
    operator: str
    """In lower case with single spaces, such as `<=`, `not in` or `is null`."""
    values: tuple[str | float, ...]


def parse_filter(text: str, entities: Mapping[str, str] = ENTITIES) -> list[Clause]:
    """`entities` maps each word that a key may start with to its one spelling."""
    example = "metrics.`val/loss` < 0.3 and params.`optimizer.name` = 'adam'"
    clauses = []
    for node in _parse(text, "filter", example).find_data("clause"):
        key, operator, *values = _tokens(node)
        spelt = " ".join(operator.lower().split())
        clauses.append(Clause(_key(key, entities), spelt, tuple(map(_value, values))))
    return clauses


def parse_keys(text: str) -> list[Key]:
    return [_key(token, ENTITIES) for token in _tokens(_parse(text, "keys", "metrics.`val/loss`"))]


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=["filter", "keys"])


def _parse(text: str, start: str, example: str) -> Tree[Token]:
    try:
        tree = _parser().parse(text, start=start)
    except UnexpectedInput as error:
        token = getattr(error, "token", None)
        at_end = token is not None and token.type == "$END"
        rest = text[error.pos_in_stream or 0 :][:30]
        what = "it ends too soon" if at_end else f"it cannot be read from {rest!r} on"
        if re.match(r"[\u2018-\u201f]", rest):  # curly quotes, which a bare key excludes too
            what += ". Use straight quotes"
        raise SearchSyntaxError(f"{what}. It should look like {example}") from None
    if len(tree.children) > _MOST_PARTS:
        raise SearchSyntaxError(f"it can have at most {_MOST_PARTS} parts")
    return tree


def _tokens(node: Tree[Token]) -> list[Token]:
    return [child for child in node.children if isinstance(child, Token)]


def _key(text: str, entities: Mapping[str, str]) -> Key:
    match = re.fullmatch(r"(\w+)\.(.+)", text, re.DOTALL)
    entity, name = (match[1].lower(), match[2]) if match else ("attributes", str(text))
    if entity not in entities:
        known = ", ".join(sorted(set(entities.values())))
        raise SearchSyntaxError(f"{str(text)!r} should start with one of {known}")
    return Key(entities[entity], name[1:-1] if name[0] in "`\"'" else name)


def _value(token: Token) -> str | float:
    if token.type == "NUMBER":
        return float(token)
    quote = token[0]
    return token[1:-1].replace(quote * 2, quote)
