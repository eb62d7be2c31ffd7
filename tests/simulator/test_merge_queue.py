import pytest

from tests.simulator.stage import REPO, numbered

ENQUEUE = """mutation($id:ID!,$head:GitObjectID){
    enqueuePullRequest(input:{pullRequestId:$id,expectedHeadOid:$head}){
        mergeQueueEntry{position state headCommit{oid}}}}"""


def enqueue(client, pull, head=None):
    return client.graphql(ENQUEUE, id=pull["node_id"], head=head)


def refusal(client, pull, head=None):
    [error] = enqueue(client, pull, head)["errors"]
    return f"{error['type']}: {error['message']}"


def entries(stage):
    """Number, base and head of each entry, in order."""
    fields = "position headCommit{oid} baseCommit{oid} pullRequest{number}"
    nodes = stage.bot.repository_fields(f'mergeQueue(branch:"main"){{entries(first:9){{nodes{{{fields}}}}}}}')
    nodes = nodes["mergeQueue"]["entries"]["nodes"]
    assert [node["position"] for node in nodes] == list(range(1, len(nodes) + 1))
    return [(node["pullRequest"]["number"], node["baseCommit"]["oid"], node["headCommit"]["oid"]) for node in nodes]


def reasons(stage, action):
    stage.github.webhooks.wait_idle()
    return [each.payload["reason"] for each in stage.github.webhooks.sent if each.payload.get("action") == action]


def queue_two(stage, first, files=None, **rules):
    stage.repository.protect("main", required_checks=["tests"], merge_queue=True, **rules)
    stage.commit_as("second", files or {"new.py": "new\n"})
    for pull in (first, stage.open_pull(head="second")):
        stage.report(pull["head"]["sha"], "success")
        assert "errors" not in enqueue(stage.bot, pull, pull["head"]["sha"])
    return entries(stage)


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_entries_stack_and_land_in_order(stage, pull, method):
    (_, base, first), (_, stacked_on, second) = queue_two(stage, pull, merge_methods=[method], ruleset=True)
    assert (base, stacked_on) == (stage.base, first)
    group = stage.last("merge_group.checks_requested")["merge_group"]
    assert group["head_ref"] == f"refs/heads/gh-readonly-queue/main/pr-2-{first}"
    assert (group["base_sha"], group["head_sha"], stage.on_server("rev-parse", group["head_ref"])) == (
        first,
        second,
        second,
    )
    assert stage.heard().count("pull_request.enqueued") == 2
    stage.report(second, "success")
    states = [stage.bot.pull_fields("mergeQueueEntry{state}", number)["mergeQueueEntry"]["state"] for number in (1, 2)]
    assert (states, stage.on_server("rev-parse", "main")) == (["AWAITING_CHECKS", "MERGEABLE"], base)
    stage.maintainer.post(f"{REPO}/statuses/{first}", state="success", context="tests")
    assert stage.on_server("diff", "--name-only", base, "main").split() == ["app.py", "new.py"]
    for number, sha in ((1, first), (2, second)):
        shown = stage.bot.pull_fields("isInMergeQueue mergeCommit{oid}", number)
        assert shown == {"isInMergeQueue": False, "mergeCommit": {"oid": sha}}
    assert (reasons(stage, "dequeued"), reasons(stage, "destroyed")) == (["MERGE"] * 2, ["merged"] * 2)
    assert not stage.on_server("for-each-ref", "refs/heads/gh-readonly-queue")


@pytest.mark.parametrize(
    ("upset", "reason"),
    [
        (lambda stage, group: stage.report(group, "failure"), "CI_FAILURE"),
        (lambda stage, _: stage.checkout.push("topic", {"late.py": "late\n"}), "UNKNOWN_REMOVAL_REASON"),
        (lambda stage, _: stage.maintainer.patch(f"{REPO}/pulls/1", state="closed"), "MANUAL"),
    ],
)
def test_an_entry_leaves_and_the_next_is_rebuilt_without_it(stage, pull, upset, reason):
    (_, _, first), (_, _, second) = queue_two(stage, pull)
    stage.report(second, "success")
    upset(stage, first)
    assert (reasons(stage, "dequeued"), reasons(stage, "destroyed")) == ([reason], ["dequeued", "invalidated"])
    [(number, base, rebuilt)] = entries(stage)
    assert (number, base) == (2, stage.base)
    stage.report(rebuilt, "success")
    assert stage.on_server("diff", "--name-only", base, "main") == "new.py"


def test_a_conflict_with_an_earlier_entry_removes_the_later(stage, pull):
    assert [number for number, *_ in queue_two(stage, pull, {"app.py": numbered(line5="conflict")})] == [1]
    assert reasons(stage, "dequeued") == ["MERGE_CONFLICT"]


def test_a_moved_base_or_a_second_try_needs_new_checks(stage, pull):
    queue_two(stage, pull)
    moved = stage.commit_as("main", {"other.py": "moved on\n"})
    (_, base, first), (_, _, failed) = entries(stage)
    assert base == moved
    stage.report(failed, "failure")
    enqueue(stage.bot, stage.bot.get(f"{REPO}/pulls/2"))
    _, (_, stacked_on, retried) = entries(stage)
    assert stacked_on == first
    assert retried != failed


def test_enqueueing_is_refused_until_the_rules_are_met(stage, pull):
    assert stage.bot.repository_fields("mergeQueue{entries(first:1){totalCount}}") == {"mergeQueue": None}
    assert "no merge queue" in refusal(stage.bot, pull)
    stage.repository.protect("main", required_checks=["tests"], merge_queue=True)
    assert '"tests" is expected' in refusal(stage.bot, pull)
    stage.report(stage.head, "success")
    assert "merge queue" in stage.bot.merge(405)["message"]
    for client in (stage.outsider, stage.other_app("reviewer", pull_requests="write")):
        assert refusal(client, pull).startswith("FORBIDDEN")
    with stage.github.faults.trail("acme/shop", 1):
        pushed = stage.commit_as("topic", {"new.py": "new\n"})
        assert "expected head" in refusal(stage.bot, pull, stage.head)
    stage.report(pushed, "success")
    entry = enqueue(stage.bot, pull, pushed)["data"]["enqueuePullRequest"]["mergeQueueEntry"]
    assert entry == {"position": 1, "state": "QUEUED", "headCommit": None}
    assert all(stage.bot.pull_fields("isMergeQueueEnabled isInMergeQueue").values())
    assert refusal(stage.bot, pull) == "UNPROCESSABLE: Pull request is already in the queue"
    stage.commit_as("main", {"app.py": numbered(line5="conflict")})
    assert "conflicts" in refusal(stage.bot, pull)
    stage.maintainer.patch(f"{REPO}/pulls/1", state="closed")
    assert "closed" in refusal(stage.bot, pull)
    assert "draft" in refusal(stage.bot, stage.open_pull(draft=True))


def test_an_app_that_may_bypass_the_queue_merges_past_it(stage, pull):
    queue_two(stage, pull, bypass_apps=[stage.app.id])
    sha = stage.bot.merge(number=2)["sha"]
    assert [entry[:2] for entry in entries(stage)] == [(1, sha)]
    assert reasons(stage, "dequeued") == ["ALREADY_MERGED"]
