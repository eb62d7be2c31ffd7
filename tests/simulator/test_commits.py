import pytest

from tests.simulator.stage import REPO, Client

WHO = "author{email user{login}} committer{email user{login}} signature{isValid wasSignedByGitHub}"
SUITES = """checkSuites(first:9){nodes{
    status conclusion app{slug} workflowRun{workflow{name}} checkRuns(first:1){totalCount}}}"""


def suites(stage):
    return [
        (each["app"]["slug"], each["status"], each["conclusion"], each["checkRuns"]["totalCount"], each["workflowRun"])
        for each in stage.bot.head_fields(SUITES)["checkSuites"]["nodes"]
    ]


def test_a_bots_commit_is_signed_and_a_copy_of_its_address_is_not(stage):
    stage.seed()
    stage.listen()
    bot = stage.github.add_user("dependabot[bot]", bot=True)
    sha = stage.github.commit_as(bot, "acme/shop", "bump", {"deps/lock.txt": "2\n", "other.py": None}, "Bump")
    Client(stage.github, bot.token).post(f"{REPO}/pulls", 201, title="Bump", head="bump", base="main")
    assert stage.heard() == ["push", "check_suite.requested", "pull_request.opened"]
    assert stage.on_server("diff", "--name-status", "main", sha).split() == ["A", "deps/lock.txt", "D", "other.py"]
    author = {"email": f"{bot.id}+dependabot[bot]@users.noreply.github.com", "user": {"login": "dependabot[bot]"}}
    assert stage.bot.head_fields(WHO) == {
        "author": author,
        "committer": {"email": "noreply@github.com", "user": None},
        "signature": {"isValid": True, "wasSignedByGitHub": True},
    }
    stage.checkout.git("commit", "--allow-empty", "-m", "Bump", f"--author=someone <{bot.email}>")
    stage.checkout.git("push", "--force", stage.checkout.remote, "HEAD:bump")
    assert stage.bot.head_fields(WHO) == {
        "author": author,
        "committer": {"email": "maintainer@example.com", "user": None},
        "signature": None,
    }


def test_a_start_forces_the_push(stage, pull):
    sha = stage.commit_as("topic", {"new.py": "new\n"}, start="main")
    assert (stage.last("push")["forced"], stage.last("pull_request.synchronize")["after"]) == (True, sha)
    assert stage.bot.head_fields("parents(first:2){nodes{oid}}")["parents"]["nodes"] == [{"oid": stage.base}]
    with pytest.raises(ValueError, match="missing"):
        stage.commit_as("topic", {}, start="missing")


def test_suites_show_empty_ones_and_a_workflow_that_awaits_approval(stage, pull):
    head = stage.commit_as("topic", {"new.py": "new\n"})
    stage.github.await_approval("acme/shop", head)
    assert suites(stage) == [
        ("headway", "QUEUED", None, 0, None),
        ("github-actions", "COMPLETED", "ACTION_REQUIRED", 0, {"workflow": {"name": "CI"}}),
    ]
    assert stage.bot.head_fields("statusCheckRollup{state}") == {"statusCheckRollup": None}
    assert stage.bot.pull_fields("mergeStateStatus") == {"mergeStateStatus": "UNSTABLE"}
    assert stage.last("check_suite.completed")["check_suite"]["conclusion"] == "action_required"
    stage.github.approve_workflows("acme/shop", head)
    stage.report(head, "success")
    assert suites(stage) == [("headway", "COMPLETED", "SUCCESS", 1, None)]
