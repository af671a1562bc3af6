"""Signing in and out, what each role is offered, and managing tokens."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.migrated import migrated_home
from tests.support.server import Api, running_server
from tests.web.reading import button, chart, link, row

pytestmark = pytest.mark.heavy


@pytest.fixture
def server(tmp_path):
    with running_server(
        migrated_home(tmp_path / "server"), auth=True, with_duties=False
    ) as started:
        yield started


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_viewer_follows_a_link_and_is_offered_nothing_to_change(
    page, server, api, track, allowed_errors
):
    allowed_errors.append("401")
    api.log(run := track(), "loss", [3])
    page.goto(f"/#{run}")
    sign_in(page, "tw_wrong")
    expect(page.get_by_role("alert")).to_contain_text("This token is wrong")
    assert_accessible(page)

    sign_in(page, server.token("viewer"))
    expect(chart(page, "loss")).to_contain_text("3 at step 1")
    api.log(run, "loss", [2], [2])
    expect(chart(page, "loss")).to_contain_text("2 at step 2")
    expect(page.get_by_role("group", name="Controls")).to_have_text("Compare")
    expect(link(page, "New run")).to_have_count(0)
    assert page.evaluate("document.cookie + JSON.stringify(localStorage)") == "{}"

    api.delete("/tokens/viewer")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_admin_makes_and_revokes_a_token_and_signs_out(page, server):
    page.goto("/#/account")
    sign_in(page, server.token("admin"))
    page.get_by_label("Name").fill("gpu-box-1")
    page.get_by_label("Role").select_option("viewer")
    button(page, "Make token").click()
    secret = page.get_by_role("figure").locator("pre").inner_text()
    assert_accessible(page)

    with Api(server.url, token=secret) as api:
        api.read("/runs")
        button(row(page, "Tokens", "gpu-box-1"), "Revoke").click()
        button(page, "Revoke for good").click()
        expect(row(page, "Tokens", "gpu-box-1")).to_have_count(0)
        api.read("/runs", 401)

    button(page, "Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.context.cookies() == []
