from tests.simulator.stage import REPO, numbered

PULL = f"{REPO}/pulls/1"


def at(line, **anchor):
    return {"path": "app.py", "line": line, "body": "Here", **anchor}


def review(stage, *comments, status=200, **fields):
    body = {"event": "COMMENT", "body": "Review", "commit_id": stage.head, "comments": comments, **fields}
    return stage.bot.post(f"{PULL}/reviews", status, **body)


def threads(stage):
    found = stage.bot.pull_fields("reviewThreads(first:10){nodes{isOutdated startLine line}}")
    return [tuple(thread.values()) for thread in found["reviewThreads"]["nodes"]]


def test_a_review_anchors_added_deleted_and_context_lines(stage, pull):
    by_position = {"path": "app.py", "position": 4, "body": "Here"}
    posted = review(stage, at(5), at(5, side="LEFT"), at(8, start_line=2, start_side="RIGHT"), by_position)
    comments = stage.bot.get(f"{PULL}/reviews/{posted['id']}/comments")
    assert [(each["side"], each["line"], each["diff_hunk"].split("\n")[-1]) for each in comments] == [
        ("RIGHT", 5, "+five"),
        ("LEFT", 5, "-line 5"),
        ("RIGHT", 8, " line 8"),
        ("LEFT", 5, "-line 5"),
    ]
    assert stage.bot.get(f"{PULL}/comments") == comments
    assert stage.bot.get(f"{PULL}/reviews") == [stage.bot.get(f"{PULL}/reviews/{posted['id']}")] == [posted]
    assert stage.heard() == ["pull_request_review.submitted", *["pull_request_review_comment.created"] * 4]


def test_one_bad_comment_refuses_the_whole_review(stage, pull):
    for bad in (
        at(9),
        at(99),
        at(1, path="other.py"),
        at(30, start_line=5),
        at(5, start_line=5),
        at(4, start_line=6),
        at(5, start_line=1),
        at(5, subject_type="line"),
        at(5, body=""),
        at(5, body="e" * 65_537),
        at(None),
        at(None, position=99),
    ):
        assert isinstance(review(stage, at(5), bad, status=422)["errors"][0], str)
    review(stage, at(5, side="new"), status=422)
    review(stage, body="", status=422)
    review(stage, body="e" * 65_537, status=422)
    review(stage, commit_id=stage.base, status=422)
    assert stage.bot.get(f"{PULL}/reviews") == stage.bot.get(f"{PULL}/comments") == stage.heard() == []


def test_an_older_commit_is_allowed_until_it_is_pushed_away(stage, pull):
    stage.checkout.push("topic", {"app.py": numbered(line5="fixed", line30="thirty"), "new.py": "new\n"})
    review(stage, at(1, path="new.py"), status=422)
    review(stage, at(5), at(30))
    assert threads(stage) == [(True, None, None), (False, None, 30)]
    stage.checkout.git("reset", "--hard", stage.base)
    stage.checkout.push("topic", {"app.py": numbered(line5="rewritten")})
    review(stage, at(5), status=422)


def test_threads_move_with_their_lines_or_become_outdated(stage, pull):
    review(stage, at(5), at(31, start_line=29), at(30, side="LEFT"), at(7, start_line=6))
    stage.checkout.push("topic", {"app.py": numbered(line1="a\nb", line5="five", line6="line 6\nc", line30="thirty")})
    assert threads(stage) == [(False, None, 6), (False, 31, 33), (False, None, 30), (True, None, None)]
    stage.checkout.push("topic", {"app.py": numbered(line5="fixed")})
    assert [outdated for outdated, *_ in threads(stage)] == [True, True, True, False]
    outdated = stage.bot.get(f"{PULL}/comments")[0]
    assert (outdated.get("line"), outdated["original_line"]) == (None, 5)


def test_a_pending_review_is_hidden_and_blocks_another(stage, pull):
    pending = stage.maintainer.post(f"{PULL}/reviews", comments=[at(5)])
    assert stage.bot.get(f"{PULL}/reviews") == threads(stage) == stage.heard() == []
    stage.maintainer.post(f"{PULL}/reviews", 422, event="COMMENT", body="Another")
    stage.maintainer.call("DELETE", f"{PULL}/reviews/{pending['id']}")
    url = f"{PULL}/reviews/{stage.maintainer.post(f'{PULL}/reviews', comments=[at(30)])['id']}"
    stage.maintainer.post(f"{url}/events", event="COMMENT", body="Done")
    assert threads(stage) == [(False, None, 30)]
    stage.maintainer.call("DELETE", url, status=422)


def test_verdicts_are_edited_and_dismissed(stage, pull):
    stage.maintainer.post(f"{PULL}/reviews", 422, event="APPROVE")
    assert stage.triager.post(f"{PULL}/reviews", event="APPROVE")["state"] == "APPROVED"
    url = f"{PULL}/reviews/{stage.admin.post(f'{PULL}/reviews', event='REQUEST_CHANGES', body='No')['id']}"
    assert stage.admin.call("PUT", url, {"body": "Not yet"})["body"] == "Not yet"
    stage.outsider.call("PUT", f"{url}/dismissals", {"message": "Done"}, 403)
    assert stage.maintainer.call("PUT", f"{url}/dismissals", {"message": "Done"})["state"] == "DISMISSED"
    stage.maintainer.call("PUT", f"{url}/dismissals", {"message": "Again"}, 422)
    assert stage.heard()[-2:] == ["pull_request_review.edited", "pull_request_review.dismissed"]


def test_single_comments_and_replies(stage, pull):
    refusal = stage.maintainer.post(f"{PULL}/comments", 422, commit_id=stage.head, **at(9))
    assert refusal["errors"][0]["field"] == "pull_request_review_thread.line"
    first = stage.maintainer.post(f"{PULL}/comments", 201, commit_id=stage.head, **at(5))
    reply = stage.bot.post(f"{PULL}/comments/{first['id']}/replies", 201, body="Fixed")
    assert reply["in_reply_to_id"] == first["id"]
    stage.bot.post(f"{PULL}/comments/{reply['id']}/replies", 422, body="Nested")
    assert stage.bot.patch(reply["url"], body="Really fixed") == stage.bot.get(reply["url"])
    for comment in (reply, first):
        stage.maintainer.call("DELETE", comment["url"], status=204)
    assert threads(stage) == []
    assert stage.heard()[-3:] == [f"pull_request_review_comment.{each}" for each in ("edited", "deleted", "deleted")]
    stage.bot.post(f"{PULL}/comments", 201, commit_id=stage.head, path="app.py", subject_type="file", body="Whole")
    assert threads(stage) == [(False, None, None)]
