"""The ways to ask for a review, and who may."""

import pytest

from headway_cli.demo.stage import person_on
from tests.support.story import LABEL, finding, numbered


def test_a_comment_brings_one_review_on_the_exact_commit(pull, model):
    model.finds(finding(10), summary="It computes shares.")
    asked = pull.review()

    assert pull.reactions(asked) == ["eyes"]
    [review] = pull.reviews
    assert (review["state"], review["commit_id"]) == ("COMMENTED", pull.head)
    assert [(one["path"], one["line"], one["side"]) for one in pull.inline] == [("app.py", 10, "RIGHT")]
    assert pull.state == "failure"
    for part in ("1 required finding", "It computes shares.", "Read 1 of 1", "**main**", "gpt-4o", "took", "cost $0.0"):
        assert part in pull.check_text


def test_a_comment_is_one_pass_and_not_a_standing_order(pull, model):
    pull.review()
    pull.push({"more.py": "x = 1\n"})
    assert len(model.requests) == 1
    assert pull.state is None


def test_a_pull_request_that_nobody_asked_about_is_left_alone(pull, model):
    pull.comment("Looks fine to me")
    pull.push({"more.py": "x = 1\n"})
    assert (pull.checks(), pull.reviews, pull.answers, pull.summaries, model.requests) == ([], [], [], [], [])


def test_the_check_shows_progress_while_the_pass_runs(pull, model):
    model.hold()
    pull.review(settle=False)
    pull.repo.wait_for(lambda: pull.state == "in_progress")
    assert "**main**" in pull.check_text
    model.release()
    pull.repo.settle()
    assert [run["conclusion"] for run in pull.checks()] == ["success"]


@pytest.mark.parametrize("body", ["  /Headway   Review  \r\nThe parser worries me.", "@headway review"])
def test_a_command_is_understood_as_people_type_it(pull, body):
    pull.comment(body)
    assert len(pull.reviews) == 1


def test_quoted_commands_and_those_of_bots_start_nothing(pull, stage, model):
    pull.comment("> /headway review")
    pull.comment("Try this:\n```\n/headway review\n```")
    pull.comment("/headway review", by=person_on(stage.github, stage.github.add_user("other[bot]", bot=True).login))
    own = stage.github.installation_token(pull.repo.installation)
    pull.comment("/headway review", by=type(stage.maintainer)("headway[bot]", own, stage.github.api_url))
    pull.comment("This makes Headway read the conversation again.")
    assert (pull.checks(), model.requests) == ([], [])


def test_a_command_edited_into_a_maintainers_comment_by_another_starts_nothing(pull, stage, model):
    comment = pull.comment("Nice.")
    bot = person_on(stage.github, stage.github.add_user("editor[bot]", bot=True).login)
    pull.act("PATCH", f"issues/comments/{comment['id']}", bot, body="/headway review")
    assert model.requests == []


def test_a_stranger_cannot_ask_and_is_told_so_once(pull, stage, model):
    for command in ("review", "review --rerun", "cancel", "help"):
        pull.comment(f"/headway {command}", by=stage.outsider)
    [answer] = pull.answers
    assert "write access" in answer
    assert (pull.checks(), model.requests) == ([], [])


def test_help_and_mistakes_are_answered(pull, model):
    for body in ("/headway help", "/headway reveiw", "/headway review --again", "/headway cancel"):
        pull.comment(body)
    listing, misspelt, option, idle = pull.answers
    assert "`/headway review --rerun`" in listing
    assert "Did you mean `/headway review`?" in misspelt
    assert "`--again` is not an option" in option
    assert "nothing to cancel" in idle
    assert model.requests == []


def test_a_change_with_a_verdict_is_reviewed_again_only_with_rerun(pull, model):
    pull.review()
    pull.review()
    assert len(model.requests) == 1
    [answer] = pull.answers
    assert "already has a verdict (**Approved**)" in answer
    assert "--rerun" in answer

    pull.review("--rerun")
    assert len(model.requests) == len(pull.reviews) == 2


def test_a_running_pass_is_not_doubled(pull, model):
    model.hold()
    pull.review(settle=False)
    pull.review(settle=False)
    pull.repo.wait_for(lambda: pull.answers)
    model.release()
    pull.repo.settle()
    assert "already being reviewed" in pull.answers[0]
    assert len(model.requests) == len(pull.reviews) == 1


def test_cancel_stops_the_pass_and_is_never_green(pull, model):
    model.hold()
    pull.review(settle=False)
    pull.repo.wait_for(lambda: model.requests)
    pull.comment("/headway cancel")  # settles while the model still holds its answer
    assert (pull.state, pull.reviews) == ("cancelled", [])

    model.release()
    pull.review()
    assert pull.state == "success"


def test_a_push_cancels_the_running_pass(pull, model):
    model.hold()
    pull.review(settle=False)
    pull.repo.wait_for(lambda: model.requests and pull.state)
    first = pull.head
    pull.push({"more.py": "x = 1\n"})
    assert (pull.state_of(first), pull.state, pull.reviews) == ("cancelled", None, [])


def test_closing_cancels_the_pass_and_a_closed_pull_request_is_not_reviewed(pull, model):
    model.hold()
    pull.review(settle=False)
    pull.repo.wait_for(lambda: model.requests and pull.state)
    pull.edit(state="closed")
    pull.review()
    assert pull.state == "cancelled"
    assert "closed" in pull.answers[0]
    assert len(model.requests) == 1


def test_a_pass_that_returns_nothing_by_its_deadline_fails(new_repo, model):
    pull = new_repo(reviewers=["hasty"]).open({"app.py": "x = 1\n"})
    model.hold()
    pull.review()
    assert pull.state == "failure"
    assert "deadline" in pull.check_text


def test_the_label_is_created_and_covers_every_head_while_it_is_on(new_repo, model):
    repo = new_repo(max_rounds=1)
    assert LABEL in [label["name"] for label in repo.stage.maintainer.listing(f"{repo.root}/labels")]
    pull = repo.open({"app.py": numbered(61)})
    model.finds(finding(61))
    pull.label()
    for count in (62, 63):
        pull.push({"app.py": numbered(count)})
        assert pull.state == "failure"
    pull.unlabel()
    pull.push({"app.py": numbered(64)})
    assert (pull.state, len(model.requests)) == (None, 3)


def test_the_label_needs_write_access(pull, stage, model):
    pull.repo.state.collaborators["triager"] = "triage"
    pull.label(by=person_on(stage.github, "triager"))
    pull.push({"more.py": "x = 1\n"})
    assert (pull.checks(), model.requests) == ([], [])
    assert "write access" in pull.answers[0]


def test_on_a_strangers_pull_request_the_label_buys_only_max_rounds(new_repo, stage, model):
    pull = new_repo(max_rounds=2).open({"app.py": numbered(61)}, by=stage.outsider)
    pull.label()
    for count in (62, 63, 64):
        pull.push({"app.py": numbered(count)})
    assert len(model.requests) == 2
    assert pull.state == "action_required"
    [answer] = pull.answers
    assert "paused after 2 passes" in answer

    pull.review()
    pull.push({"app.py": numbered(65)})
    assert (pull.state, len(model.requests)) == ("success", 4)


@pytest.mark.parametrize("button", ["run", "suite", "action"])
def test_the_checks_buttons_review_again(repo, stage, model, button):
    pull = repo.open({"app.py": numbered(61)}, by=stage.outsider)  # a fork's check names no pull request
    pull.review()
    [run] = pull.checks()
    if button == "action":
        pull.act("POST", f"check-runs/{run['id']}/requested-action", identifier="rerun")
    else:
        pull.act(
            "POST",
            f"check-runs/{run['id']}/rerequest"
            if button == "run"
            else f"check-suites/{run['check_suite']['id']}/rerequest",
        )
    assert (len(model.requests), pull.state) == (2, "success")


def test_auto_review_covers_maintainers_and_trusted_authors_but_not_strangers(new_repo, stage):
    repo = new_repo(auto_review=True)
    assert repo.open({"a.py": "a = 1\n"}).state == "success"
    assert repo.open({"b.py": "b = 1\n"}, by=stage.outsider).state is None
    trusting = new_repo(auto_review=True, trusted_authors=["Outsider"])
    assert trusting.open({"c.py": "c = 1\n"}, by=stage.outsider).state == "success"


def test_a_draft_is_reviewed_only_on_request_or_once_it_is_ready(new_repo):
    pull = new_repo(auto_review=True).open({"a.py": "a = 1\n"}, draft=True)
    assert pull.state is None
    pull.review()
    assert pull.state == "success"
    pull.push({"a.py": "a = 2\n"})
    assert pull.state is None

    node = pull.act("GET", f"pulls/{pull.number}")["node_id"]
    pull.graphql(
        "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { id } } }",
        id=node,
    )
    pull.repo.settle()
    assert pull.state == "success"


def test_automatic_review_that_never_approves_pauses_and_tells_a_person(new_repo, model):
    model.finds(finding(1))
    pull = new_repo(auto_review=True, max_rounds=2).open({"app.py": "x = 1\n"})
    for value in (2, 3, 4):
        pull.push({"app.py": f"x = {value}\n"})
    assert (len(model.requests), pull.state, len(pull.answers)) == (2, "action_required", 1)


def test_with_no_reviewer_configured_static_runs_but_cannot_approve(own_stage, repo_on):
    repo = repo_on(own_stage(config={}))
    clean, broken = repo.open({"a.py": "a = 1\n"}), repo.open({"b.py": "print(missing)\n"})
    clean.review()
    broken.review()
    assert (clean.state, broken.state) == ("action_required", "failure")
    for pull in (clean, broken):
        assert "No reviewer is configured" in pull.check_text
        assert "No model read this change" in pull.check_text
