"""The second push and those after it: nothing is repeated, and nothing slips through."""

import pytest

from tests.support.story import finding, id_of, numbered

DIVISION = finding(
    40,
    "Division by zero when `count` is 0",
    body="`share` divides `total` by `count`, which is zero for an empty cart, so this raises ZeroDivisionError.",
)
BUGGY = numbered(60, l10="total = count + 1", l40="share = total / count")
MENDED = numbered(60, l10="total = count + 1", l40="share = total / max(count, 1)")


@pytest.fixture
def flagged(pull, model):
    """A labelled pull request with one open finding, on line 40."""
    model.finds(DIVISION, summary="Shares out the total.")
    pull.label()
    model.finds()
    return pull


def diff_shown(model):
    return model.requests[-1].text.rpartition("# The diff")[2]


def test_the_same_problem_reworded_and_ten_lines_lower_gets_no_second_comment(flagged, model):
    reworded = finding(
        50, "An empty cart crashes the share", body="With `count` at zero, dividing `total` raises a ZeroDivisionError."
    )
    model.finds(reworded)
    flagged.push({"app.py": "import os\n" * 10 + BUGGY})
    assert (len(flagged.inline), len(flagged.reviews), flagged.state) == (1, 1, "failure")
    assert "1 required finding" in flagged.check_text
    assert "app.py:50" in flagged.check_text


def test_another_problem_on_the_same_line_gets_its_own_comment(flagged, model):
    model.finds(finding(40, "Money becomes a float", body="True division leaves fractions of a cent; round them."))
    flagged.push({"app.py": BUGGY + "more = 1\n"})
    assert len(flagged.inline) == 2


def test_a_later_round_shows_only_what_changed_and_lists_the_open_findings(flagged, model):
    flagged.push({"extra.py": "extra = 1\n"})
    assert "extra = 1" in diff_shown(model)
    assert "app.py" not in diff_shown(model)
    assert id_of(flagged.inline[0]) in model.requests[-1].text
    assert "Read 1 of 2 changed files. 1 other is unchanged" in flagged.check_text


def test_a_finding_that_is_simply_absent_stays_open(flagged):
    flagged.push({"app.py": MENDED})
    assert flagged.state == "failure"
    assert not flagged.thread(flagged.inline[0])["isResolved"]


def test_a_fixed_finding_is_answered_and_resolved_and_other_threads_are_not(flagged, model):
    [comment] = flagged.inline
    theirs = flagged.comment_on(40, f"I agree.\n\n<!-- headway:finding:{id_of(comment)} -->")
    model.finds(fixed=[id_of(comment)], summary="Shares out the total, safely.")
    flagged.push({"app.py": MENDED})
    flagged.comment("Thanks")

    assert flagged.state == "success"
    assert flagged.replies_to(comment) == [flagged.replies_to(comment)[0]]
    assert flagged.replies_to(comment)[0].startswith(f"Fixed in {flagged.head[:7]}.")
    assert flagged.thread(comment)["isResolved"]
    assert (flagged.thread(theirs)["isResolved"], flagged.replies_to(theirs)) == (False, [])
    [summary] = flagged.summaries
    assert "Approved" in summary["body"]
    assert "Shares out the total, safely." in summary["body"]


def test_a_deleted_summary_is_written_anew(flagged):
    flagged.act("DELETE", f"issues/comments/{flagged.summaries[0]['id']}")
    flagged.push({"extra.py": "extra = 1\n"})
    assert len(flagged.summaries) == 1


def test_a_force_push_with_old_dates_is_reviewed_by_its_trees(flagged, model):
    flagged.repo.git("reset", "--quiet", "--hard", "main")
    long_ago = {"GIT_AUTHOR_DATE": "2001-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2001-01-01T00:00:00Z"}
    flagged.push({"app.py": BUGGY, "sneaky.py": "leak(token)\n"}, env=long_ago)
    assert "leak(token)" in diff_shown(model)
    assert "total = count" not in diff_shown(model)


def test_the_base_branchs_changes_are_not_blamed_on_the_author(flagged, model):
    repo = flagged.repo
    repo.push_to("main", {"app.py": "from_main = 1\n" + numbered(60), "theirs.py": "also_from_main = 1\n"})
    assert len(model.requests) == 1  # the merge base has not moved
    repo.git("checkout", "--quiet", flagged.branch)
    repo.git("merge", "--quiet", "--no-edit", "main")
    flagged.push({"mine.py": "mine = 1\n"})
    assert "mine = 1" in diff_shown(model)
    assert "from_main" not in diff_shown(model)
    assert "app.py:41" in flagged.check_text


def test_an_edit_that_is_taken_back_is_shown(repo, model):
    pull = repo.open({"guard.py": "check(user)\n", "view.py": "show(user)\n"})
    pull.label()
    pull.push({"guard.py": None})
    assert "- check(user)" in diff_shown(model)


@pytest.mark.parametrize("how", ["retargeted", "base rewritten"])
def test_a_new_merge_base_replaces_the_green_check_with_a_pending_one(repo, model, how):
    repo.push_to("parent", {"parent.py": "unreviewed = 1\n"}, start="main")
    pull = repo.open({"child.py": "child = 1\n"}, base="parent")
    pull.review()
    assert pull.state == "success"

    if how == "retargeted":
        pull.edit(base="main")
    else:
        repo.push_to("parent", {"other.py": "other = 1\n"}, start="main")
    assert [run["status"] for run in pull.checks()] == ["completed", "queued"]
    pull.review()
    assert "unreviewed = 1" in diff_shown(model)
    assert pull.state == "success"


def test_a_dismissed_finding_is_recorded_clears_the_verdict_and_does_not_come_back(flagged, model):
    [comment] = flagged.inline
    flagged.reply(comment, "/headway dismiss the cart is never empty")
    assert flagged.state == "success"
    assert "dismissed by `maintainer`: the cart is never empty" in flagged.check_text
    assert flagged.thread(comment)["isResolved"]

    model.finds({**DIVISION, "line": 41, "title": "`count` may be 0, a division by zero"})
    flagged.push({"app.py": "import os\n" + BUGGY})
    assert "the cart is never empty" in model.requests[-1].text
    assert (flagged.state, len(flagged.inline), len(flagged.replies_to(comment))) == ("success", 1, 1)


def test_dismissing_needs_a_maintainer_a_finding_and_a_reason(flagged, stage):
    finding_id = id_of(flagged.inline[0])
    flagged.comment(f"/headway dismiss {finding_id} it is fine", by=stage.outsider)
    flagged.comment("/headway dismiss it is fine")
    flagged.comment(f"/headway dismiss {finding_id}")
    assert flagged.state == "failure"
    for answer, words in zip(
        flagged.answers, ("write access", "not the id of a finding", "needs a reason"), strict=True
    ):
        assert words in answer

    flagged.comment(f"/headway dismiss `{finding_id}` it is fine")
    assert flagged.state == "success"


def test_resolving_an_open_findings_thread_clears_nothing_and_is_explained_once(flagged):
    [comment] = flagged.inline
    flagged.resolve(comment)
    flagged.resolve(comment, undo=True)
    flagged.resolve(comment)
    [reply] = flagged.replies_to(comment)
    assert "/headway dismiss" in reply
    assert flagged.state == "failure"


def test_a_rerun_or_an_empty_commit_does_not_clear_a_finding(flagged, model):
    model.finds(fixed=[id_of(flagged.inline[0])])
    flagged.review("--rerun")
    assert flagged.state == "failure"
    flagged.push({})
    assert flagged.state == "failure"


def test_another_reviewer_does_not_clear_a_finding(flagged, model):
    model.finds(fixed=[id_of(flagged.inline[0])])
    flagged.repo.push_to("main", {".github/headway.yml": "reviewers: [second]\n"})
    flagged.review()
    assert "**second**" in flagged.check_text
    assert flagged.state == "failure"


def test_a_new_pull_request_from_the_same_commits_does_not_clear_a_finding(flagged):
    flagged.edit(state="closed")
    again = flagged.repo.open({"extra.py": "extra = 1\n"}, start=flagged.branch)
    again.review()
    assert again.state == "failure"
    assert [one["line"] for one in again.inline] == [40]


def test_going_back_to_the_faulty_commit_brings_the_finding_back(flagged, model):
    [comment], faulty = flagged.inline, flagged.head
    model.finds(fixed=[id_of(comment)])
    flagged.push({"app.py": MENDED})
    flagged.force_push(faulty)
    assert (flagged.state, len(flagged.inline)) == ("failure", 1)
    assert "This is back" in flagged.replies_to(comment)[-1]
    assert not flagged.thread(comment)["isResolved"]


def test_a_suggestion_that_turns_out_to_be_required_is_posted_inline(pull, model):
    model.finds({**DIVISION, "severity": "minor"})
    pull.label()
    model.finds(DIVISION)
    pull.push({"app.py": BUGGY + "more = 1\n"})
    assert (pull.state, len(pull.inline)) == ("failure", 1)


def test_pull_requests_that_share_a_head_show_the_worse_state_unless_a_stranger_opened_one(repo, stage):
    repo.push_to("parent", {"parent.py": "unreviewed = 1\n"}, start="main")
    stacked = repo.open({"child.py": "child = 1\n"}, base="parent")
    stacked.review()
    repo.open(None, start=stacked.branch, by=stage.outsider)
    assert stacked.state == "success"

    direct = repo.open(None, start=stacked.branch)
    assert stacked.state == "queued"
    assert f"#{direct.number}" in stacked.check_text
    direct.edit(state="closed")
    assert stacked.state == "success"


def test_every_required_reviewer_must_finish_and_they_share_one_review(new_repo, model):
    pull = new_repo(reviewers=["main", "second", "static"]).open({"app.py": BUGGY})
    model.finds({**DIVISION, "severity": "blocker"})
    pull.review()
    assert len(pull.reviews) == 1
    assert sum("Division by zero" in one["body"] for one in pull.inline) == 1
    assert all(f"**{name}**" in pull.check_text for name in ("main", "second", "static"))


@pytest.mark.parametrize(("line", "dismiss_first"), [(42, True), (60, False)])
def test_a_dismissal_does_not_cover_the_same_words_about_other_code(flagged, model, line, dismiss_first):
    [comment] = flagged.inline
    if dismiss_first:
        flagged.reply(comment, "/headway dismiss never empty")
    model.finds({**DIVISION, "line": line})
    flagged.push({"app.py": BUGGY.replace(f"value_{line} = {line}", "other = total / count")})
    if not dismiss_first:
        flagged.reply(comment, "/headway dismiss never empty")
    assert ([one["line"] for one in flagged.inline], flagged.state) == ([40, line], "failure")


def test_of_repeats_in_one_answer_the_worst_is_posted_once(pull, model):
    model.finds({**DIVISION, "severity": "blocker"}, {**DIVISION, "severity": "minor"}, {**DIVISION, "body": "Again!"})
    pull.review()
    assert [one["body"][:11] for one in pull.inline] == ["**Blocker:*"]


def test_a_push_that_changes_nothing_that_is_read_clears_nothing(flagged, model):
    model.finds(fixed=[id_of(flagged.inline[0])])
    flagged.push({"uv.lock": "changed"})
    assert (flagged.state, len(model.requests)) == ("failure", 1)
