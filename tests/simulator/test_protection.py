import pytest

from tests.simulator.stage import REPO

REVIEWS = f"{REPO}/pulls/1/reviews"
RULES = """baseRef{
    refUpdateRule{requiredStatusCheckContexts requiredApprovingReviewCount requiresConversationResolution}
    rules(first:9){nodes{type parameters{
        ...on RequiredStatusChecksParameters{
            requiredStatusChecks{context integrationId} strictRequiredStatusChecksPolicy}
        ...on PullRequestParameters{
            requiredApprovingReviewCount requiredReviewThreadResolution allowedMergeMethods}}}}}"""

either_kind = pytest.mark.parametrize("ruleset", [False, True])


def state(stage):
    return stage.bot.pull_fields("mergeStateStatus")["mergeStateStatus"]


def test_each_kind_shows_only_in_its_own_field(stage, pull):
    rules = {"required_checks": ["lint", ("tests", 7)], "required_approvals": 2, "resolve_conversations": True}
    stage.repository.protect("main", **rules)
    assert stage.bot.pull_fields(RULES)["baseRef"] == {
        "refUpdateRule": {
            "requiredStatusCheckContexts": ["lint", "tests"],
            "requiredApprovingReviewCount": 2,
            "requiresConversationResolution": True,
        },
        "rules": {"nodes": []},
    }
    stage.repository.unprotect("main")
    stage.repository.protect("main", **rules, up_to_date=True, merge_methods=["squash"], ruleset=True)
    shown = stage.bot.pull_fields(RULES)["baseRef"]
    assert shown["refUpdateRule"] is None
    assert {rule["type"]: rule["parameters"] for rule in shown["rules"]["nodes"]} == {
        "DELETION": None,
        "REQUIRED_STATUS_CHECKS": {
            "requiredStatusChecks": [
                {"context": "lint", "integrationId": None},
                {"context": "tests", "integrationId": 7},
            ],
            "strictRequiredStatusChecksPolicy": True,
        },
        "PULL_REQUEST": {
            "requiredApprovingReviewCount": 2,
            "requiredReviewThreadResolution": True,
            "allowedMergeMethods": ["SQUASH"],
        },
    }


@either_kind
def test_the_newest_run_of_a_required_check_decides(stage, pull, ruleset):
    stage.repository.protect("main", required_checks=["tests"], ruleset=ruleset)
    assert state(stage) == "BLOCKED"
    assert '"tests" is expected' in stage.bot.merge(405)["message"]
    for conclusion, expected in (("failure", "BLOCKED"), ("neutral", "CLEAN"), (None, "BLOCKED"), ("skipped", "CLEAN")):
        stage.report(stage.head, conclusion)
        assert state(stage) == expected
    for conclusion in (None, "failure"):
        stage.report(stage.head, conclusion, "optional")
        assert state(stage) == "UNSTABLE"
    stage.bot.merge()


def test_a_check_can_be_tied_to_an_app_and_share_its_name_with_a_status(stage, pull):
    stage.repository.protect("main", required_checks=[("tests", stage.app.id), "lint"])
    stage.report(stage.head, "success", "lint")
    stage.report(stage.head, "success", client=stage.other_app("ci", checks="write"))
    stage.maintainer.post(f"{REPO}/statuses/{stage.head}", state="success", context="tests")
    assert state(stage) == "BLOCKED"
    stage.report(stage.head, "success")
    assert state(stage) == "CLEAN"
    stage.maintainer.post(f"{REPO}/statuses/{stage.head}", state="failure", context="lint")
    assert stage.bot.get(f"{REPO}/pulls/1")["mergeable_state"] == "blocked"


def test_checks_are_judged_on_the_real_tip(stage, pull):
    stage.repository.protect("main", required_checks=["tests"])
    stage.report(stage.head, "success")
    with stage.github.faults.trail("acme/shop", 1):
        stage.commit_as("topic", {"new.py": "new\n"})
        assert state(stage) == "CLEAN"
        stage.bot.merge(405)


@either_kind
def test_only_the_newest_verdicts_of_writers_count(stage, pull, ruleset):
    def decision():
        return tuple(stage.bot.pull_fields("reviewDecision mergeStateStatus").values())

    stage.outsider.post(REVIEWS, event="APPROVE")
    assert decision() == (None, "CLEAN")
    stage.repository.protect("main", required_approvals=1, ruleset=ruleset)
    assert decision() == ("REVIEW_REQUIRED", "BLOCKED")
    stage.admin.post(REVIEWS, event="REQUEST_CHANGES", body="No")
    assert decision() == ("CHANGES_REQUESTED", "BLOCKED")
    stage.bot.merge(405)
    approval = stage.admin.post(REVIEWS, event="APPROVE")
    stage.admin.post(REVIEWS, event="COMMENT", body="Also")
    assert decision() == ("APPROVED", "CLEAN")
    stage.admin.call("PUT", f"{REVIEWS}/{approval['id']}/dismissals", {"message": "Stale"})
    assert decision() == ("REVIEW_REQUIRED", "BLOCKED")


def test_anyones_open_conversation_blocks(stage, pull):
    stage.repository.protect("main", resolve_conversations=True)
    stage.outsider.post(f"{REPO}/pulls/1/comments", body="Here", commit_id=stage.head, path="app.py", line=5)
    assert "conversation" in stage.bot.merge(405)["message"]
    [thread] = stage.bot.pull_fields("reviewThreads(first:1){nodes{id}}")["reviewThreads"]["nodes"]
    stage.admin.graphql("mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){clientMutationId}}", **thread)
    stage.bot.merge()


def test_both_kinds_apply_at_once_and_each_has_its_own_bypass(stage, pull):
    stage.commit_as("main", {"other.py": "moved on\n"})
    stage.repository.protect("main", up_to_date=True)
    stage.repository.protect(
        "main", merge_methods=["squash"], required_approvals=1, ruleset=True, bypass_apps=[stage.app]
    )
    assert "not allowed on this branch" in stage.maintainer.merge(405)["message"]
    assert stage.bot.merge(405)["message"] == "Head branch is out of date."
    stage.repository.protect("main", up_to_date=True, bypass_apps=["headway"])
    assert state(stage) == "BEHIND"
    stage.bot.merge()


@pytest.mark.parametrize("rules", [{"merge_methods": ["squash"]}, {"merge_methods": ["octopus"], "ruleset": True}])
def test_rules_that_github_does_not_have_are_refused(stage, rules):
    with pytest.raises(ValueError, match="methods"):
        stage.repository.protect("main", **rules)
