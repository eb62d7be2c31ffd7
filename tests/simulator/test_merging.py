import pytest

from tests.simulator.stage import REPO, numbered

PULL = f"{REPO}/pulls/1"
BRANCHES = f"{REPO}/git/refs/heads"


@pytest.mark.parametrize(
    ("method", "history", "parents", "signed"),
    [
        ("merge", ["headway[bot]: Merge pull request #1 from acme/topic"], 2, True),
        ("squash", ["maintainer: Change (#1)"], 1, True),
        ("rebase", ["maintainer: Edit", "maintainer: Change 1 files"], 1, False),
    ],
)
def test_each_method_merges_on_real_git(stage, pull, method, history, parents, signed):
    head = stage.commit_as("topic", {"new.py": "new\n"})
    base = stage.commit_as("main", {"app.py": numbered(line18="moved on")})
    sha = stage.bot.merge(sha=head, merge_method=method)["sha"]
    assert stage.on_server("rev-parse", "main") == sha
    assert stage.on_server("log", "--first-parent", "--format=%an: %s", f"{base}..main").splitlines() == history
    assert stage.on_server("show", "main:app.py") == numbered(line5="five", line18="moved on", line30="thirty").strip()
    assert stage.on_server("show", "main:new.py") == "new"
    assert stage.bot.pull_fields(
        "state mergedBy{login} mergeCommit{oid signature{isValid} parents(first:1){totalCount}}"
    ) == {
        "state": "MERGED",
        "mergedBy": {"login": "headway"},
        "mergeCommit": {
            "oid": sha,
            "signature": {"isValid": True} if signed else None,
            "parents": {"totalCount": parents},
        },
    }
    for shown in (stage.bot.get(PULL), stage.last("pull_request.closed")["pull_request"]):
        assert (shown["merged"], shown["merged_by"]["login"], shown["merge_commit_sha"]) == (True, "headway[bot]", sha)
        assert (shown["commits"], shown["changed_files"]) == (2, 2)
    assert [stage.last("push")[key] for key in ("ref", "before", "after")] == ["refs/heads/main", base, sha]
    assert stage.heard().count("pull_request.closed") == 1
    stage.bot.merge(405, sha=head)


def test_the_title_and_message_can_be_given(stage, pull):
    stage.maintainer.merge(merge_method="squash", commit_title="Título", commit_message="Why")
    assert stage.bot.pull_fields("mergeCommit{message}")["mergeCommit"] == {"message": "Título\n\nWhy"}


def test_the_head_is_judged_by_the_real_tip(stage, pull):
    with stage.github.faults.trail("acme/shop", 1):
        pushed = stage.checkout.push("topic", {"new.py": "new\n"})
        assert stage.bot.get(PULL)["head"]["sha"] == stage.head
        stage.bot.merge(409, sha=stage.head)
        stage.bot.merge(sha=pushed)
        assert stage.bot.get(PULL)["head"]["sha"] == pushed
    assert stage.on_server("rev-parse", "main^2") == pushed


def test_a_push_can_land_just_before_a_request(stage, pull):
    pushed = []
    stage.github.faults.before("PUT", r"/merge$", lambda: pushed.append(stage.checkout.push("topic", {"a": "a"})))
    stage.outsider.merge(403)
    stage.bot.get(PULL)
    assert not pushed
    stage.bot.merge(409, sha=stage.head)
    assert stage.on_server("rev-parse", "main") == stage.base
    stage.bot.merge(sha=pushed[0])
    assert len(pushed) == 1


def test_what_cannot_merge_is_refused(stage, pull):
    stage.other_app("reviewer", pull_requests="write", contents="read").merge(403)
    stage.bot.merge(404, number=9)
    stage.bot.merge(422, merge_method="octopus")
    stage.bot.merge(422, sha=stage.head[:7])
    stage.maintainer.patch(PULL, state="closed")
    stage.bot.merge(405)
    stage.open_pull(draft=True)
    assert "draft" in stage.bot.merge(405, number=2)["message"]
    stage.maintainer.patch(f"{REPO}/pulls/2", state="closed")
    stage.open_pull()
    base = stage.commit_as("main", {"app.py": numbered(line5="conflict")})
    assert "not mergeable" in stage.bot.merge(405, number=3)["message"]
    assert stage.on_server("rev-parse", "main") == base


def test_a_rebase_can_conflict_where_a_merge_does_not(stage, pull):
    stage.commit_as("topic", {"app.py": numbered(line30="thirty")})
    stage.commit_as("main", {"app.py": numbered(line5="conflict")})
    assert "rebased" in stage.bot.merge(405, merge_method="rebase")["message"]
    stage.bot.merge(merge_method="squash")


def test_a_fork_is_merged_and_keeps_its_branch(stage):
    stage.seed()
    stage.repository.delete_branch_on_merge = True
    stage.outsider.post(f"{REPO}/forks", 202)
    head = stage.github.commit_as(stage.github.add_user("outsider"), "outsider/shop", "topic", {"a": "a"}, "Add")
    stage.outsider.post(f"{REPO}/pulls", title="Change", head="outsider:topic", base="main")
    stage.bot.merge(sha=head)
    assert stage.on_server("rev-parse", "main^2", "topic").split() == [head, stage.head]
    assert stage.outsider.pull_fields("headRef{name}") == {"headRef": {"name": "topic"}}


def test_the_repository_chooses_its_methods(stage, pull):
    fields = "mergeCommitAllowed squashMergeAllowed rebaseMergeAllowed deleteBranchOnMerge"
    assert list(stage.bot.repository_fields(fields).values()) == [True, True, True, False]
    changed = stage.admin.patch(REPO, allow_merge_commit=False, allow_rebase_merge=False, delete_branch_on_merge=True)
    assert (changed["allow_merge_commit"], changed["allow_squash_merge"]) == (False, True)
    stage.admin.patch(REPO, 422, allow_squash_merge=False)
    assert list(stage.bot.repository_fields(fields).values()) == [False, True, False, True]
    assert "not allowed" in stage.bot.merge(405)["message"]
    stage.bot.merge(merge_method="squash")
    assert stage.bot.pull_fields("headRef{name}") == {"headRef": None}


@pytest.mark.parametrize(("automatic", "outcome"), [(True, ("OPEN", "main")), (False, ("CLOSED", "topic"))])
def test_only_githubs_own_deletion_retargets_a_stacked_pull(stage, pull, automatic, outcome):
    stage.commit_as("next", {"new.py": "new\n"}, start="topic")
    stage.open_pull(head="next", base="topic")
    stage.repository.delete_branch_on_merge = automatic
    stage.bot.merge()
    stage.bot.call("DELETE", f"{BRANCHES}/topic", status=422 if automatic else 204)
    assert tuple(stage.bot.pull_fields("state baseRefName", 2).values()) == outcome


def test_deleting_a_branch(stage, pull):
    stage.commit_as("release/1", {"new.py": "new\n"})
    stage.repository.protect("release/1")
    for branch, problem in (("main", "default"), ("release/1", "protected"), ("missing", "does not exist")):
        assert problem in stage.bot.call("DELETE", f"{BRANCHES}/{branch}", status=422)["message"]
    stage.outsider.call("DELETE", f"{BRANCHES}/topic", status=403)
    stage.repository.unprotect("release/1")
    for branch in ("release/1", "topic"):
        stage.bot.call("DELETE", f"{BRANCHES}/{branch}", status=204)
    assert stage.on_server("for-each-ref", "--format=%(refname)", "refs/heads") == "refs/heads/main"
    assert stage.last("push")["deleted"]
    assert stage.last("pull_request.closed")["pull_request"]["merged"] is False
