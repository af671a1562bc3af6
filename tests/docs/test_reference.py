"""The committed reference is what the code gives today, and its links lead somewhere."""

import re

import pytest

from docs.generator.markdown import link
from docs.generator.pages import FOLDER, PAGES, text_of


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    committed = (FOLDER / name).read_text(encoding="utf-8")
    assert committed == text_of(name), "Run `python -m docs.generator`."


@pytest.mark.parametrize("name", PAGES)
def test_each_link_within_a_page_has_one_heading(name):
    text = (FOLDER / name).read_text(encoding="utf-8")
    anchors = [link(title).rpartition("(")[2] for title in re.findall("^#+ (.*)", text, re.M)]
    targets = set(re.findall(r"\]\((#[^)]*\))", text))
    assert targets
    assert {target for target in targets if anchors.count(target) != 1} == set()
