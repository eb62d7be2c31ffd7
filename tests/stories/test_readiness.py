"""Whether a pull request is ready, and why not."""

import pytest

from headway_cli.demo.stage import person_on
from tests.support.ci import CI
from tests.support.model import Error
from tests.support.story import Pull, finding, id_of, numbered
from tests.support.worker import Worker, admin_of, path_of

READY = "Headway ready"
CHANGE = {"app.py": numbered(60, l10="total = 1")}


def codes(pull):
    status = admin_of(pull.repo.stage).call("GET", path_of(pull))
    assert (status["ready"], status["head_sha"]) == (not status["reasons"], pull.head)
    return [reason["code"] for reason in status["reasons"]]


def ready(pull):
    return pull.state_of(name=READY)


def colleague_of(pull, role="write"):
    pull.repo.state.collaborators["colleague"] = role
    return person_on(pull.repo.stage.github, "colleague")


def test_without_gate_nothing_appears_and_status_still_says_why(pull, admin):
    printed = admin.run("pr", "status", pull).stdout
    assert "ci_unknown" in printed
    assert "`no_ci: true`" in printed
    assert codes(pull) == ["ci_unknown", "review_approval_required"]
    pull.repo.settle()
    assert (pull.checks(name=READY), pull.checks(), pull.answers) == ([], [], [])


def test_without_ci_only_headways_approval_of_this_head_makes_it_ready(new_repo, model):
    pull = new_repo(no_ci=True).open(CHANGE)
    assert ready(pull) == "action_required"
    pull.judge("APPROVE", by=colleague_of(pull))
    assert codes(pull) == ["review_approval_required"]

    model.hold()
    pull.review(settle=False)
    pull.repo.wait_for(lambda: ready(pull) == "in_progress")
    model.release()
    pull.repo.settle()
    assert (ready(pull), codes(pull)) == ("success", [])  # its own checks and empty suites are no CI

    CI(pull.repo).reports(pull.head, "failure")
    assert (ready(pull), codes(pull)) == ("action_required", ["ci_failing"])
    pull.push({"more.py": "x = 1\n"})
    assert (ready(pull), codes(pull)) == ("action_required", ["review_approval_required"])


def test_switching_the_gate_on_gives_open_pull_requests_the_check(pull):
    pull.repo.push_to("main", {".github/headway.yml": "gate: true\n"})
    assert ready(pull) == "action_required"
    assert "`review_approval_required`" in pull.checks(name=READY)[-1]["output"]["summary"]


def test_with_ci_it_waits_for_checks_and_takes_a_maintainers_approval(new_repo):
    pull = new_repo(gate=True).open(CHANGE)
    ci = CI(pull.repo)
    pull.judge("APPROVE", by=colleague_of(pull))
    assert (ready(pull), codes(pull)) == ("in_progress", ["ci_unknown"])
    ci.reports(pull.head, None)
    assert (ready(pull), codes(pull)) == ("in_progress", ["ci_pending"])
    ci.reports(pull.head, "success")  # there are no statuses, which is not a pending one
    assert (ready(pull), codes(pull)) == ("success", [])


def test_require_review_demands_headways_and_no_approval_overrides_a_finding(new_repo, model):
    for policy, code in (
        ({"require_review": True}, "review_approval_required"),
        ({"auto_review": True}, "review_changes_requested"),
    ):
        model.finds(finding(10))
        pull = new_repo(**policy).open(CHANGE)
        CI(pull.repo).sets_status(pull.head, "success")
        pull.judge("APPROVE", by=colleague_of(pull))
        assert codes(pull) == [code]


def test_a_strangers_approval_an_agents_an_old_one_and_one_of_another_base_do_not_count(repo, stage):
    repo.push_to("parent", {"parent.py": "a = 1\n"}, start="main")
    pull, ci = repo.open(CHANGE, base="parent"), CI(repo)
    colleague = colleague_of(pull)
    repo.state.collaborators["robot"] = "write"
    Worker(repo, login="robot")
    pull.judge("APPROVE", by=colleague)
    pull.push({"more.py": "x = 1\n"})
    ci.reports(pull.head, "success")
    pull.judge("APPROVE", by=stage.outsider)
    pull.judge("APPROVE", by=person_on(stage.github, "robot"))
    assert codes(pull) == ["review_approval_required"]

    pull.judge("APPROVE", by=colleague)
    assert codes(pull) == []
    pull.edit(base="main")
    assert codes(pull) == ["review_approval_required"]
    pull.judge("APPROVE", by=colleague)
    assert codes(pull) == []


@pytest.mark.parametrize("ruleset", [False, True])
def test_the_branchs_required_checks_and_reviews_block_until_they_are_there(pull, stage, ruleset):
    ci = CI(pull.repo)
    pull.repo.state.protect(
        "main", required_checks=["lint", ("tests", ci.app.id)], required_approvals=1, ruleset=ruleset
    )
    pull.review()
    ci.reports(pull.head, "success", name="lint")
    assert codes(pull) == ["ci_pending", "github_approval_required"]
    pull.judge("APPROVE", by=colleague_of(pull))
    CI(pull.repo).reports(pull.head, "success")  # the right name from the wrong App
    assert codes(pull) == ["ci_pending" if ruleset else "branch_protection"]
    ci.reports(pull.head, "success")
    stage.github.await_approval(pull.repo.full_name, pull.head)
    assert codes(pull) == ["workflow_approval_required"]
    stage.github.approve_workflows(pull.repo.full_name, pull.head)
    assert codes(pull) == []


def test_every_reason_is_listed_and_strangers_add_none(new_repo, stage):
    pull = new_repo(no_ci=True).open(CHANGE, draft=True)
    pull.review()
    pull.comment_on(10, "Held", by=stage.outsider)
    pull.judge("REQUEST_CHANGES", "Held", by=stage.outsider)
    assert codes(pull) == ["draft"]
    pull.comment_on(10, "Heard")
    pull.judge("REQUEST_CHANGES", "Heard", by=colleague_of(pull))
    pull.repo.push_to("main", {"app.py": numbered(60, l10="theirs = 1")})
    assert codes(pull) == ["draft", "conflict", "changes_requested", "unresolved_comments"]
    pull.edit(state="closed")
    assert codes(pull) == ["closed"]


def test_unknown_mergeability_and_unreadable_checks_block_and_are_asked_about_again(new_repo):
    repo = new_repo(no_ci=True, auto_review=True)
    repo.state.mergeability_known = False
    pull = repo.open(CHANGE)
    assert (ready(pull), codes(pull)) == ("in_progress", ["mergeability_unknown"])
    repo.state.mergeability_known = True
    repo.wait_for(lambda: ready(pull) == "success")

    del repo.installation.permissions["statuses"]
    CI(repo).sets_status(pull.head, "failure")
    assert codes(pull) == ["ci_unknown"]


def test_an_exempt_bot_needs_no_review_for_its_own_signed_commits_alone(new_repo, stage):
    repo, github = new_repo(no_ci=True, exempt_authors=["dependabot[bot]"]), stage.github
    account = github.add_user("dependabot[bot]", bot=True)
    github.commit_as(account, repo.full_name, "bump", {"uv.lock": "new"}, "Bump", start=repo.git("rev-parse", "main"))
    bot = person_on(github, account.login)
    number = bot.call("POST", f"{repo.root}/pulls", title="Bump", base="main", head="bump")["number"]
    repo.git("fetch", "--quiet", stage.clone_url(repo.full_name, stage.maintainer), "bump:bump")
    pull = Pull(repo, number, "bump", repo.full_name, stage.maintainer)
    repo.settle()
    assert (ready(pull), pull.state) == ("success", None)
    assert "exempt_authors" in pull.checks(name=READY)[-1]["output"]["summary"]

    pull.push({"evil.py": "x = 1\n"}, env={"GIT_AUTHOR_NAME": account.login, "GIT_AUTHOR_EMAIL": account.email})
    assert codes(pull) == ["review_approval_required"]


def test_an_admins_waiver_covers_one_change_and_turns_no_review_green(new_repo, model):
    model.says(Error(503))
    pull = new_repo(no_ci=True, auto_review=True).open(CHANGE)
    pull.comment("/headway waive the model is down", by=colleague_of(pull))
    pull.comment("/headway waive")
    assert ["Only an admin" in pull.answers[0], "needs a reason" in pull.answers[1]] == [True, True]
    pull.comment("/headway waive the model is down")
    assert (ready(pull), pull.state) == ("success", "failure")
    assert "waived by `maintainer`: the model is down" in pull.checks(name=READY)[-1]["output"]["summary"]

    model.finds(finding(10))
    pull.push({"more.py": "x = 1\n"})
    assert admin_of(pull.repo.stage).ask("pr", "waive", pull, "we", "are", "late")["ready"] is False
    assert codes(pull) == ["review_changes_requested"]


def test_the_owner_hears_once_for_each_ready_head_and_nothing_is_merged(new_repo):
    pull = new_repo(no_ci=True, auto_review=True).open(CHANGE)
    worker = Worker(pull.repo).claim(pull)
    assert worker.kinds() == ["merge_ready", "review_approved"]
    pull.resolve(pull.comment_on(10, "Wait"))
    assert worker.kinds() == []
    pull.push({"more.py": "x = 1\n"})
    assert worker.kinds() == ["merge_ready", "review_approved"]
    assert pull.act("GET", f"pulls/{pull.number}")["state"] == "open"


def rebase(pull):
    pull.repo.push_to("main", {"app.py": "theirs = 1\n" + numbered(60)})
    pull.repo.git("rebase", "--quiet", "main", pull.branch)
    pull.push()


@pytest.mark.parametrize(
    ("policy", "carried"), [({}, True), ({"no_ci": True}, False), ({"no_ci": True, "carry_approval": True}, True)]
)
def test_a_clean_rebase_keeps_its_verdict_where_ci_would_catch_a_clash(new_repo, model, policy, carried):
    pull = new_repo(**policy).open(CHANGE)
    pull.review()
    approved = pull.head
    rebase(pull)
    assert (pull.state, len(model.requests)) == ("success" if carried else None, 1)
    if carried:
        assert (f"Carried over from {approved}" in pull.check_text, len(pull.reviews)) == (True, 1)
    else:
        pull.review()
        assert "total = 1" in model.requests[1].text


def test_open_findings_carry_over_too_and_a_rebase_does_not_count_as_changed_code(pull, model):
    model.finds(finding(10))
    pull.review()
    rebase(pull)
    assert (pull.state, len(model.requests), "app.py:11" in pull.check_text) == ("failure", 1, True)
    model.finds(fixed=[id_of(pull.inline[0])])
    pull.review("--rerun")
    assert pull.state == "failure"


def test_a_required_gate_that_is_switched_off_is_named(pull):
    pull.repo.state.protect("main", required_checks=[READY])
    CI(pull.repo).reports(pull.head, "success")
    pull.review()
    assert codes(pull) == ["branch_protection"]
