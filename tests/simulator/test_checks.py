from tests.simulator.stage import REPO

RUNS = f"{REPO}/check-runs"
BUTTON = {"label": "Review", "description": "Review this commit", "identifier": "review"}
ROLLUP = """commits(last:1){nodes{commit{oid statusCheckRollup{state contexts(first:10){nodes{
    ...on CheckRun{databaseId conclusion checkSuite{app{slug} workflowRun{workflow{name}}}}
    ...on StatusContext{context state}}}}}}}"""


def start(stage, client=None, name="review", **fields):
    return (client or stage.bot).post(RUNS, 201, name=name, head_sha=stage.head, **fields)


def rollup(stage):
    return stage.bot.pull_fields(ROLLUP)["commits"]["nodes"][0]["commit"]["statusCheckRollup"]


def test_a_completed_run_does_not_reopen(stage, pull):
    run = start(stage, status="in_progress", external_id="pass-1")
    assert [each["number"] for each in run["pull_requests"]] == [1]
    assert stage.bot.patch(run["url"], conclusion="failure")["status"] == "completed"
    stage.bot.patch(run["url"], status="in_progress", output={"title": "Again", "summary": "Running"})
    shown = stage.bot.get(run["url"])
    assert (shown["status"], shown["conclusion"], shown["external_id"]) == ("completed", "failure", "pass-1")
    assert stage.heard() == ["check_run.created", "check_run.completed", "check_suite.completed"]


def test_limits_are_enforced_and_a_refusal_changes_nothing(stage, pull):
    run = start(stage, output={"title": "Fits", "summary": "e" * 65_535})
    note = {"path": "app.py", "start_line": 1, "end_line": 2, "annotation_level": "notice", "message": "Note"}
    output = {"title": "Title", "summary": "Summary"}
    for bad in (
        {"output": {**output, "summary": "😀" * 16_384}},
        {"output": {"summary": "No title"}},
        {"output": {**output, "annotations": [note] * 51}},
        {"output": {**output, "annotations": [{**note, "start_column": 1}]}},
        {"actions": [BUTTON] * 4},
        {"actions": [{**BUTTON, "label": "e" * 21}]},
        {"status": "completed"},
        {"status": "waiting"},
        {"conclusion": "stale"},
        {"started_at": "yesterday"},
    ):
        stage.bot.patch(run["url"], 422, name="renamed", **bad)
    assert stage.bot.get(run["url"]) == run
    stage.bot.post(RUNS, 422, name="review", head_sha="1" * 40)
    stage.admin.post(RUNS, 403, name="review", head_sha=stage.head)
    stage.other_app("ci", checks="write").patch(run["url"], 403, conclusion="success")


def test_the_listing_shows_the_latest_run_of_each_app_and_name(stage, pull):
    old, new, ready = (start(stage, name=name)["id"] for name in ("review", "review", "ready"))
    foreign = start(stage, stage.other_app("ci", checks="write"))["id"]

    def listed(query):
        return [run["id"] for run in stage.bot.get(f"{REPO}/commits/{stage.head}/check-runs?{query}")["check_runs"]]

    assert listed("") == [foreign, ready, new]
    assert listed(f"check_name=review&app_id={stage.app.id}&filter=all") == [new, old]
    assert listed("per_page=2&page=2") == [new]


def test_buttons_reach_only_the_owning_app(stage, pull):
    run = start(stage, actions=[BUTTON])
    foreign = start(stage, stage.other_app("ci", checks="write"), conclusion="success")
    stage.maintainer.post(f"{run['url']}/requested-action", 422, identifier="review")
    stage.maintainer.post(f"{run['url']}/rerequest", 422)
    stage.bot.patch(run["url"], conclusion="failure")
    before = len(stage.heard())
    stage.outsider.post(f"{run['url']}/rerequest", 403)
    stage.bot.post(f"{foreign['url']}/rerequest", 403)
    stage.maintainer.post(f"{foreign['url']}/rerequest", 201)
    stage.maintainer.post(f"{run['url']}/requested-action", 422, identifier="other")
    stage.maintainer.post(f"{run['url']}/requested-action", 201, identifier="review")
    stage.maintainer.post(f"{run['url']}/rerequest", 201)
    stage.maintainer.post(f"{REPO}/check-suites/{run['check_suite']['id']}/rerequest", 201)
    assert stage.heard()[before:] == [
        "check_run.requested_action",
        "check_run.rerequested",
        "check_suite.rerequested",
    ]
    rerequested = stage.last("check_run.rerequested")["check_run"]
    assert (rerequested["status"], rerequested["check_suite"]["status"]) == ("completed", "queued")


def test_annotations_append_and_logs_redirect(stage, pull):
    ci = stage.other_app("github-actions", checks="write")
    note = {
        "path": "app.py",
        "start_line": 5,
        "end_line": 5,
        "annotation_level": "failure",
        "message": "Boom",
    }
    output = {"title": "Tests", "summary": "Failed", "annotations": [note]}
    run = start(stage, ci, output=output)
    ci.patch(run["url"], conclusion="failure", output=output)
    assert [each["message"] for each in stage.bot.get(f"{run['url']}/annotations")] == ["Boom", "Boom"]
    logs = f"{REPO}/actions/jobs/{run['id']}/logs"
    stage.bot.get(logs, 404)
    stage.github.attach_log(run["id"], "1 failed\n", workflow="CI")
    ci.get(logs, 403)
    download = stage.bot.send("GET", logs)
    assert (download.history[0].status_code, download.text) == (302, "1 failed\n")
    suite = {"app": {"slug": "github-actions"}, "workflowRun": {"workflow": {"name": "CI"}}}
    assert rollup(stage)["contexts"]["nodes"] == [
        {"databaseId": run["id"], "conclusion": "FAILURE", "checkSuite": suite}
    ]


def test_statuses_combine_and_superseded_runs_stay_in_the_rollup(stage, pull):
    def combined():
        reply = stage.bot.get(f"{REPO}/commits/topic/status")
        return reply["state"], reply["total_count"]

    assert (combined(), rollup(stage)) == (("pending", 0), None)
    stage.bot.post(f"{REPO}/statuses/{stage.head}", 403, state="success")
    stage.maintainer.post(f"{REPO}/statuses/{stage.head}", 201, state="error", context="build")
    assert combined() == ("failure", 1)
    assert stage.bot.pull_fields("mergeStateStatus") == {"mergeStateStatus": "UNSTABLE"}
    stage.maintainer.post(f"{REPO}/statuses/{stage.head}", 201, state="success", context="build")
    assert (combined(), stage.last("status")["state"]) == (("success", 1), "success")
    start(stage, conclusion="failure")
    start(stage, conclusion="success")
    assert (rollup(stage)["state"], len(rollup(stage)["contexts"]["nodes"])) == ("SUCCESS", 3)
