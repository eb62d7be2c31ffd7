import json
from html.parser import HTMLParser
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest

from tests.simulator.stage import Client, app_jwt

SITE = "https://headway.example.com"
MANIFEST = {
    "name": 'Review "Desk"',
    "url": SITE,
    "redirect_url": f"{SITE}/created",
    "setup_url": f"{SITE}/installed?step=2",
    "hook_attributes": {"url": f"{SITE}/hook"},
    "default_permissions": {"pull_requests": "write"},
    "default_events": ["pull_request"],
}


class Form(HTMLParser):
    """The one form of a page, as a browser would submit it."""

    def __init__(self, page):
        super().__init__()
        self.url, self.fields = page.url, []
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "form":
            self.url = urljoin(self.url, attributes.get("action", ""))
        elif tag == "input":
            self.fields.append((attributes["name"], attributes["value"]))


@pytest.fixture
def browser(stage):
    stage.github.browser_user = stage.github.add_user("admin")
    return Client(stage.github, None)


def offer(browser, manifest, settings="/organizations/acme/settings"):
    url = f"{browser.github.web_url}{settings}/apps/new?state=abc"
    return browser.send("POST", url, data={"manifest": json.dumps(manifest)})


def press(browser, page, button):
    assert f"<button>{button}</button>" in page.text
    form = Form(page)
    return browser.send("POST", form.url, data=form.fields, allow_redirects=False)


def query_of(redirect):
    return {name: value for name, [value] in parse_qs(urlsplit(redirect.headers["Location"]).query).items()}


@pytest.mark.parametrize("stage", ["cloud", "enterprise"], indirect=True)
def test_an_app_is_created_converted_once_and_installed(stage, browser):
    stage.github.webhooks.route(SITE, stage.receiver.url)
    query = query_of(press(browser, offer(browser, MANIFEST), "Create GitHub App"))
    assert query["state"] == "abc"
    created = browser.post(f"/app-manifests/{query['code']}/conversions", 201)
    browser.post(f"/app-manifests/{query['code']}/conversions", 404)
    app = stage.github.apps[-1]
    assert (created["slug"], created["owner"]["login"]) == ("review-desk", "acme")
    assert (created["pem"], created["webhook_secret"]) == (app.private_key, app.webhook_secret)
    installed = press(browser, browser.send("GET", f"{created['html_url']}/installations/new"), "Install")
    [installation] = Client(stage.github, app_jwt(app)).get("/app/installations")
    assert query_of(installed) == {
        "step": "2",
        "installation_id": str(installation["id"]),
        "setup_action": "install",
    }
    assert stage.last("installation.created")["repositories"][0]["full_name"] == "acme/shop"
    assert len(stage.receiver.received) == 1


def test_a_bad_manifest_is_refused_with_the_reason(browser):
    for change, reason in (
        ({"hook_attributes": {"url": "http://localhost:8000/hook"}}, "public Internet"),
        ({"hook_attributes": {"url": "http://127.0.0.1/hook"}}, "public Internet"),
        ({"hook_attributes": {"active": False}}, "Hook url cannot be blank"),
        ({"url": "headway"}, "valid URL"),
        ({"default_events": ["installation"]}, "unsupported"),
        ({"default_events": ["issue_comment"]}, "not supported by permissions"),
        ({"default_permissions": {"pull_request": "write"}}, "not included in the list"),
        ({"secret": "x"}, "not a permitted key"),
    ):
        page = offer(browser, {**MANIFEST, **change})
        assert page.status_code == 422 and reason in page.text
    assert offer(browser, []).status_code == 422
    assert offer(browser, MANIFEST, "/organizations/missing/settings").status_code == 404
    taken = press(browser, offer(browser, {**MANIFEST, "name": "Headway"}), "Create GitHub App")
    assert "already taken" in taken.text
    browser.github.browser_user = None
    assert offer(browser, MANIFEST).status_code == 401


def test_a_personal_app_with_an_inactive_hook_stays_on_its_account_and_silent(stage, browser):
    stage.github.create_repository("admin/notes")
    manifest = {**MANIFEST, "hook_attributes": {"url": stage.receiver.url, "active": False}}
    press(browser, offer(browser, manifest, "/settings"), "Create GitHub App")
    page = browser.send("GET", f"{stage.github.apps[-1].html_url}/installations/new")
    assert Form(page).fields == [("account", "admin"), ("repository", "admin/notes")]
    assert press(browser, page, "Install").status_code == 302
    assert stage.heard() == []
