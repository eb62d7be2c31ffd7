from tests.simulator.stage import REPO, Client

ISSUE = f"{REPO}/issues/1"


def test_a_comment_is_written_edited_and_deleted(stage, pull):
    comment = stage.outsider.post(f"{ISSUE}/comments", 201, body="First")
    assert comment["id"] > 2**32
    assert "pull_request" in stage.last("issue_comment.created")["issue"]
    stage.triager.patch(comment["url"], 403, body="Not mine")
    stage.maintainer.patch(comment["url"], body="Second")
    assert stage.last("issue_comment.edited")["changes"] == {"body": {"from": "First"}}
    [shown] = stage.bot.pull_fields("comments(last:1){nodes{lastEditedAt editor{login}}}")["comments"]["nodes"]
    assert shown["lastEditedAt"] and shown["editor"] == {"login": "maintainer"}
    assert [each["body"] for each in stage.bot.get(f"{ISSUE}/comments")] == ["Second"]
    assert stage.bot.get(f"{ISSUE}/comments?since=2999-01-01T00:00:00Z") == []
    stage.outsider.call("DELETE", comment["url"], status=204)
    stage.bot.get(comment["url"], 404)
    assert stage.heard()[-1] == "issue_comment.deleted"


def test_an_app_hears_of_its_own_comments_and_other_bots(stage, pull):
    other = Client(stage.github, stage.github.add_user("linter[bot]", bot=True).token)
    for client, login in ((stage.bot, "headway[bot]"), (other, "linter[bot]")):
        client.post(f"{ISSUE}/comments", body="Hello")
        sender = stage.last("issue_comment.created")["sender"]
        assert (sender["login"], sender["type"]) == (login, "Bot")


def test_a_comment_is_limited_in_characters(stage, pull):
    stage.bot.post(f"{ISSUE}/comments", 201, body="é" * 65_536)
    stage.bot.post(f"{ISSUE}/comments", 422, body="e" * 65_537)
    stage.bot.post(f"{ISSUE}/comments", 422, body=" ")
    stage.bot.post(f"{ISSUE}/comments", 422, body=1)


def test_reacting_twice_leaves_one_reaction(stage, pull):
    in_conversation = stage.maintainer.post(f"{ISSUE}/comments", body="Hello")
    on_line = stage.maintainer.post(f"{REPO}/pulls/1/comments", body="Hi", commit_id=stage.head, path="app.py", line=5)
    for comment in (in_conversation, on_line):
        url = comment["reactions"]["url"]
        stage.bot.post(url, 201, content="eyes")
        stage.bot.post(url, 200, content="eyes")
        stage.bot.post(url, 422, content="wave")
        assert [(each["user"]["login"], each["content"]) for each in stage.bot.get(url)] == [("headway[bot]", "eyes")]


def test_a_label_is_created_once(stage):
    stage.bot.post(f"{REPO}/labels", 201, name="headway:review", color="0e8a16")
    refusal = stage.bot.post(f"{REPO}/labels", 422, name="Headway:Review")
    assert refusal["errors"][0]["code"] == "already_exists"
    stage.bot.post(f"{REPO}/labels", 422, name="other", color="#0e8a16")
    stage.triager.post(f"{REPO}/labels", 403, name="other")
    assert stage.bot.get(f"{REPO}/labels") == [stage.bot.get(f"{REPO}/labels/headway%3Areview")]


def test_triage_is_enough_to_label(stage, pull):
    stage.outsider.post(f"{ISSUE}/labels", 403, labels=["area/cart"])
    stage.triager.post(f"{ISSUE}/labels", labels=["area/cart"])
    stage.maintainer.post(f"{ISSUE}/labels", labels=["area/cart"])
    assert stage.bot.get(ISSUE)["labels"] == stage.bot.get(f"{ISSUE}/labels") != []
    events = "timelineItems(itemTypes:[LABELED_EVENT],last:5){nodes{...on LabeledEvent{actor{login} label{name}}}}"
    assert stage.bot.pull_fields(events)["timelineItems"]["nodes"] == [
        {"actor": {"login": "triager"}, "label": {"name": "area/cart"}}
    ]
    assert stage.triager.call("DELETE", f"{ISSUE}/labels/area%2Fcart") == []
    stage.triager.call("DELETE", f"{ISSUE}/labels/area%2Fcart", status=404)
    assert stage.heard() == ["pull_request.labeled", "pull_request.unlabeled"]
