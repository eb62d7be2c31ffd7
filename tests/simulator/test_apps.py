import re
import time

import pytest

from tests.simulator.stage import REPO, Client, app_jwt


def as_app(stage, **claims):
    return Client(stage.github, app_jwt(stage.app, **claims))


def token_path(stage):
    return f"/app/installations/{stage.installation.id}/access_tokens"


def test_an_app_finds_its_installations_and_repositories(stage):
    app = as_app(stage)
    assert app.get("/app")["slug"] == "headway"
    assert [each["id"] for each in app.get("/app/installations")] == [stage.installation.id]
    assert app.get(f"/app/installations/{stage.installation.id}")["account"]["type"] == "Organization"
    app.get("/app/installations/1", 404)
    token = app.post(token_path(stage), 201)["token"]
    assert re.fullmatch(r"ghs_[A-Za-z0-9._-]{500,}", token)
    listing = Client(stage.github, token).get("/installation/repositories")
    assert [each["full_name"] for each in listing["repositories"]] == ["acme/shop"]
    kinds = [(record.kind, record.actor) for record in stage.github.requests[-2:]]
    assert kinds == [("token", "headway[bot]"), ("rest", "headway[bot]")]


def test_a_jwt_is_verified(stage):
    now = int(time.time())
    as_app(stage, iss=str(stage.app.id)).get("/app", 200)
    for claims in ({"exp": now - 1}, {"exp": now + 700}, {"iat": now + 100}, {"iss": "unknown"}):
        as_app(stage, **claims).get("/app", 401)
    Client(stage.github, app_jwt(stage.app)[:-20] + "A" * 20).get("/app", 401)


def test_each_credential_opens_only_its_own_routes(stage):
    stage.bot.get("/app", 401)
    stage.bot.get("/user", 403)
    as_app(stage).get(REPO, 401)
    stage.maintainer.get("/installation/repositories", 403)
    assert stage.maintainer.get("/user")["login"] == "maintainer"
    Client(stage.github, None).get("/user", 401)
    Client(stage.github, "wrong").get(REPO, 401)


def test_a_token_can_be_narrowed_but_not_widened(stage):
    stage.github.create_repository("acme/site")
    stage.github.install(stage.app, ["acme/site"])
    app = as_app(stage)
    token = app.post(token_path(stage), repositories=["shop"], permissions={"contents": "read"})["token"]
    narrowed = Client(stage.github, token)
    narrowed.get("/repos/acme/site", 404)
    refused = narrowed.send("POST", f"{REPO}/labels", {"name": "bug"})
    assert refused.status_code == 403
    assert refused.headers["X-Accepted-GitHub-Permissions"] == "issues=write; pull_requests=write"
    app.post(token_path(stage), 422, permissions={"administration": "read"})
    app.post(token_path(stage), 422, repository_ids=[1])


def test_tokens_expire(stage):
    stage.bot.get(REPO, 200)
    stage.github.expire_tokens()
    stage.bot.get(REPO, 401)
    Client(stage.github, as_app(stage).post(token_path(stage))["token"]).get(REPO, 200)


def test_installation_events_need_no_subscription(stage):
    stage.listen()
    for name in ("other/one", "other/two"):
        stage.github.create_repository(name)
        installation = stage.github.install(stage.app, [name])
    client = Client(stage.github, stage.github.installation_token(installation))
    stage.github.uninstall(installation, ["other/one"])
    client.get("/repos/other/one", 404)
    stage.github.uninstall(installation)
    client.get("/repos/other/two", 401)
    assert stage.heard() == [
        "installation.created",
        "installation_repositories.added",
        "installation_repositories.removed",
        "installation.deleted",
    ]
    assert stage.last("installation_repositories.added")["repositories_added"][0]["full_name"] == "other/two"


def test_rights_are_reported_as_github_maps_them(stage):
    stage.repository.collaborators["outsider"] = "maintain"
    stage.github.add_user("passer-by")
    stage.github.add_user("Copilot", bot=True)

    def rights(login):
        reply = stage.bot.get(f"{REPO}/collaborators/{login}/permission")
        return reply["permission"], reply["role_name"]

    assert rights("admin") == ("admin", "admin")
    assert rights("outsider") == ("write", "maintain")
    assert rights("triager") == ("read", "triage")
    assert rights("passer-by") == rights("headway[bot]") == ("none", "")
    stage.bot.get(f"{REPO}/collaborators/Copilot/permission", 404)


def test_a_private_repository_does_not_exist_for_others(stage):
    stage.person("passer-by").get(REPO, 404)
    Client(stage.github, None).get(REPO, 404)
    stage.repository.private = False
    Client(stage.github, None).get(REPO, 200)
    Client(stage.github, None).post(f"{REPO}/issues", 401, title="Bug")


def test_a_renamed_repository_redirects_until_its_name_is_reused(stage):
    stage.listen()
    stage.maintainer.patch(REPO, 403, name="store")
    stage.admin.patch(REPO, name="store")
    assert stage.last("repository.renamed")["changes"]["repository"]["name"]["from"] == "shop"
    moved = stage.bot.send("GET", f"{REPO}/labels?page=2", allow_redirects=False)
    assert moved.status_code == 301
    assert moved.headers["Location"].endswith(f"/repositories/{stage.repository.id}/labels?page=2")
    followed = stage.bot.send("POST", f"{REPO}/labels", {"name": "bug"})
    assert (followed.history[0].status_code, followed.status_code) == (307, 201)
    reused = stage.github.create_repository("acme/shop", private=False)
    assert stage.bot.get(REPO)["id"] == reused.id
    stage.admin.patch("/repos/acme/store", 422, name="shop")


def test_the_default_branch_can_change_and_an_archive_is_read_only(stage, pull):
    stage.admin.patch(REPO, 422, default_branch="missing")
    stage.admin.patch(REPO, default_branch="topic", archived=True)
    assert stage.heard() == ["repository.edited", "repository.archived"]
    assert "ref: refs/heads/topic" in stage.checkout.git("ls-remote", "--symref", stage.checkout.remote, "HEAD")
    stage.bot.post(f"{REPO}/issues/1/comments", 403, body="Hello")


@pytest.mark.parametrize(("stage", "newer"), [("cloud", 200), ("enterprise", 400)], indirect=["stage"])
def test_api_versions(stage, newer):
    def status(version):
        return stage.bot.send("GET", REPO, headers={"X-GitHub-Api-Version": version}).status_code

    assert [status("2022-11-28"), status("2026-03-10"), status("2020-01-01")] == [200, newer, 400]


@pytest.mark.parametrize("stage", ["enterprise"], indirect=True)
def test_enterprise_server_has_its_own_addresses(stage, pull):
    web = stage.github.web_url
    assert (stage.github.api_url, stage.github.graphql_url) == (f"{web}/api/v3", f"{web}/api/graphql")
    assert pull["url"] == f"{web}/api/v3{REPO}/pulls/1"
    assert stage.bot.pull_fields("url") == {"url": f"{web}/acme/shop/pull/1"}
    assert stage.bot.send("GET", web + REPO).status_code == 404
