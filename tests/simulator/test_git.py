import base64
import gzip
import random

import pytest

from tests.simulator.stage import REPO, Checkout, Client, numbered


def pull_ref(stage):
    return stage.checkout.git("ls-remote", stage.checkout.remote, "refs/pull/1/head").split()[0]


@pytest.mark.parametrize("version", [0, 2])
def test_an_app_fetches_any_commit_by_its_sha(stage, pull, tmp_path, version):
    stage.checkout.push("topic", {"new.py": "new\n"})
    credentials = base64.b64encode(f"x-access-token:{stage.github.installation_token(stage.installation)}".encode())
    mirror = Checkout(tmp_path / "mirror", stage.github.clone_url("acme/shop"))
    stage.github.requests.clear()
    header = f"http.extraHeader=Authorization: Basic {credentials.decode()}"
    mirror.git("-c", f"protocol.version={version}", "-c", header, "fetch", mirror.remote, stage.head)
    assert mirror.git("rev-parse", "FETCH_HEAD") == stage.head
    assert {(each.kind, each.actor, each.status) for each in stage.github.requests} == {("git", "headway[bot]", 200)}


def test_git_is_challenged_and_rights_are_enforced(stage, pull):
    challenge = Client(stage.github, None).send("GET", "/acme/shop.git/info/refs?service=git-upload-pack")
    assert (challenge.status_code, challenge.headers["WWW-Authenticate"]) == (401, 'Basic realm="GitHub"')
    assert "not found" in stage.checkout.run("fetch", stage.remote("passer-by")).stderr
    assert "403" in stage.checkout.run("push", stage.remote("outsider"), "HEAD:refs/heads/x").stderr
    unentitled = stage.other_app("labeller", issues="write")
    assert unentitled.send("GET", "/acme/shop.git/info/refs?service=git-upload-pack").status_code == 403


def test_pull_refs_cannot_be_pushed(stage, pull):
    pushed = stage.checkout.run("push", "--force", stage.checkout.remote, f"{stage.base}:refs/pull/1/head")
    assert "hidden ref" in pushed.stderr
    assert (pull_ref(stage), stage.heard()) == (stage.head, [])


def test_chunked_and_gzipped_bodies_are_read(stage):
    stage.listen()
    # Beyond its one-megabyte buffer, git sends a push in chunks.
    sha = stage.checkout.push("main", {"big.bin": random.Random(1).randbytes(1_500_000)})
    created = stage.last("push")
    assert (created["created"], [commit["id"] for commit in created["commits"]]) == (True, [sha])
    headers = {"Content-Encoding": "gzip", "Git-Protocol": "version=2"}
    body = gzip.compress(b"0014command=ls-refs\n0000")
    listing = stage.bot.send("POST", "/acme/shop.git/git-upload-pack", data=body, headers=headers)
    assert f"{sha} refs/heads/main" in listing.text


def test_a_push_moves_the_pull_request(stage, pull):
    sha = stage.checkout.push("topic", {"new.py": "new\n"})
    assert stage.heard() == ["push", "check_suite.requested", "pull_request.synchronize"]
    event = stage.last("pull_request.synchronize")
    assert (event["before"], event["after"], event["sender"]["login"]) == (stage.head, sha, "maintainer")
    assert stage.bot.get(f"{REPO}/pulls/1")["head"]["sha"] == pull_ref(stage) == sha
    assert not stage.last("push")["forced"]
    stage.checkout.git("reset", "--hard", stage.base)
    stage.checkout.push("topic", {"app.py": numbered(line1="one")})
    assert stage.last("push")["forced"]


def test_the_head_can_trail_its_webhook(stage, pull):
    with stage.github.faults.trail("acme/shop", 1):
        sha = stage.checkout.push("topic", {"new.py": "new\n"})
        assert stage.last("pull_request.synchronize")["pull_request"]["head"]["sha"] == sha
        assert stage.bot.pull_fields("headRefOid")["headRefOid"] == pull_ref(stage) == stage.head
    assert stage.bot.pull_fields("headRefOid")["headRefOid"] == pull_ref(stage) == sha


def test_a_forks_commits_reach_the_pull_ref(stage):
    stage.seed()
    stage.listen()
    fork = stage.outsider.post(f"{REPO}/forks", 202)
    assert stage.outsider.post(f"{REPO}/forks", 202)["id"] == fork["id"]
    stage.checkout.remote = stage.remote("outsider", fork["full_name"])
    stage.checkout.push("idea", {"idea.py": "one\n"})
    stage.outsider.post(f"{REPO}/pulls", 201, title="Idea", head="outsider:idea", base="main")
    sha = stage.checkout.push("idea", {"idea.py": "two\n"})
    assert stage.heard() == ["pull_request.opened", "pull_request.synchronize"]
    assert stage.checkout.git("ls-remote", stage.remote("maintainer"), "refs/pull/1/head").startswith(sha)
    assert stage.bot.pull_fields("isCrossRepository") == {"isCrossRepository": True}
    run = stage.bot.post(f"{REPO}/check-runs", name="review", head_sha=sha)
    assert run["pull_requests"] == []
    assert stage.last("check_run.created")["check_run"]["check_suite"]["head_branch"] is None


def test_deleting_the_head_branch_closes_the_pull_request(stage, pull):
    stage.checkout.git("push", stage.checkout.remote, ":topic")
    assert stage.heard() == ["push", "pull_request.closed"]
    stage.maintainer.patch(f"{REPO}/pulls/1", 422, state="open")


def test_pushing_the_head_to_the_base_merges_the_pull_request(stage, pull):
    stage.checkout.git("push", stage.checkout.remote, "HEAD:main")
    assert stage.last("pull_request.closed")["pull_request"]["merged"]
    assert stage.bot.pull_fields("state") == {"state": "MERGED"}
