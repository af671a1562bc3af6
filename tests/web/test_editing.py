"""A run's name, notes and tags are edited on its page, and its files are shown there."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.web.reading import button

pytestmark = pytest.mark.heavy

MARKUP = "<img src=x onerror=\"console.error('ran')\">"


def test_an_edit_keeps_what_was_changed_meanwhile(page, api, submit):
    run = submit()
    api.write(run, {"tags": {"gone": "1", "lines": "a\r\nb"}}, method="PATCH")
    page.goto(f"/#{run}")
    button(page, "Edit").click()
    api.write(run, {"group": "theirs", "tags": {"new": "2"}}, method="PATCH")

    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name", exact=True).fill(MARKUP)
    dialog.get_by_label("Notes").fill("Why\nand how")
    dialog.get_by_label("Priority (").fill("5")
    button(dialog, "Remove tag 1").click()
    button(dialog, "Add a tag").click()
    dialog.get_by_label("Value of tag 2").fill("vision")
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("needs a name")
    assert_accessible(page)
    dialog.get_by_label("Name of tag 2").fill("team")
    button(dialog, "Save").click()

    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    found = api.read(run)
    assert (found["notes"], found["group"], found["priority"]) == ("Why\nand how", "theirs", 5)
    assert found["tags"] == {"lines": "a\r\nb", "new": "2", "team": "vision"}


def test_files_are_shown_as_pictures_or_as_text_and_never_run(page, api, track):
    run = track()
    drawing = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"
        onload="console.error('ran')"/>"""
    files = {"a.html": MARKUP, "empty": "", "model.bin": "PK\0", "plot.svg": drawing}
    for name, text in (files | {"not.png": "text"}).items():
        api.write(f"{run}/files/{name}", method="PUT", content=text.encode())

    page.goto(f"/#{run}/files?file=plot.svg")
    shown = page.get_by_role("region", name="File")
    expect(shown.get_by_role("img")).to_have_js_property("naturalWidth", 40)
    for name, text in (
        ("empty", "is empty"),
        ("model.bin", "cannot be shown"),
        ("a.html", MARKUP),
        ("not.png", "cannot be shown"),
    ):
        page.get_by_role("button", name=name).click()
        expect(shown).to_contain_text(text)
    assert_accessible(page)
