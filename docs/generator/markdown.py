"""The little Markdown that the pages need. A page is a series of blocks."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence

Blocks = Iterator[str]


def code(text: object) -> str:
    return f"`` {text} ``" if "`" in str(text) else f"`{text}`"


def literal(value: object) -> str:
    """As it would be typed in a spec or a query: text needs no quotes."""
    if isinstance(value, list):
        return code("[" + ", ".join(map(str, value)) + "]")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return code(value if isinstance(value, str) else json.dumps(value))


def link(heading: str, text: str | None = None) -> str:
    """To a heading of the same page, by the anchor that GitHub gives it."""
    anchor = re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
    return f"[{text or heading}](#{anchor})"


def contents(links: Iterable[str]) -> str:
    return " ·\n".join(links)


def prose(text: str) -> str:
    paragraphs = (" ".join(part.split()) for part in text.strip().split("\n\n"))
    fill = textwrap.TextWrapper(100, break_long_words=False, break_on_hyphens=False).fill
    return "\n\n".join(map(fill, paragraphs))


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column with nothing in it is left out, and so is a table with no rows."""
    body = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    if not body:
        return ""
    used = [column for column in range(len(head)) if any(row[column] for row in body)]
    lines = ["| " + " | ".join(row[column] for column in used) + " |" for row in [head, *body]]
    return "\n".join([lines[0], "|" + "---|" * len(used), *lines[1:]])


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
