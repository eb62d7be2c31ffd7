import graphql

from headway_simulator.graph.execution import SCHEMA
from headway_simulator.model import nodes
from tests.simulator.stage import REPO, Client

RESOLVE = "mutation($id:ID!){resolveReviewThread(input:{threadId:$id}){thread{isResolved resolvedBy{login}}}}"
UNRESOLVE = "mutation($id:ID!){unresolveReviewThread(input:{threadId:$id}){thread{isResolved}}}"
NODE = "query($id:ID!){node(id:$id){__typename}}"


def start_thread(stage):
    comment = stage.bot.post(f"{REPO}/pulls/1/comments", body="Here", commit_id=stage.head, path="app.py", line=5)
    return comment, stage.bot.pull_fields("reviewThreads(last:1){nodes{id}}")["reviewThreads"]["nodes"][0]["id"]


def error_type(reply):
    return reply["errors"][0]["type"]


def every_field(kind, depth):
    """A selection of all that the schema offers below a type."""
    if graphql.is_abstract_type(kind):
        return " ".join(f"...on {each.name}{{{every_field(each, depth)}}}" for each in SCHEMA.get_possible_types(kind))
    selections = ["__typename"]
    for name, field in kind.fields.items():
        child, alias = graphql.get_named_type(field.type), f"{kind.name}_{name}: {name}"
        if graphql.is_leaf_type(child):
            selections.append(alias)
        elif depth and name != "repository" and not any(map(graphql.is_required_argument, field.args.values())):
            selections.append(
                f"{alias}{'(first:2)' if 'first' in field.args else ''}{{{every_field(child, depth - 1)}}}"
            )
    return " ".join(selections)


def test_every_field_of_the_schema_resolves(stage, pull):
    comment, thread = start_thread(stage)
    issue = stage.maintainer.post(f"{REPO}/issues", title="Bug")
    [label] = stage.maintainer.post(f"{REPO}/issues/1/labels", labels=["bug"])
    remark = stage.maintainer.post(f"{REPO}/issues/1/comments", body="Hello")
    run = stage.bot.post(f"{REPO}/check-runs", name="review", head_sha=stage.head)
    stage.maintainer.post(f"{REPO}/statuses/{stage.head}", state="success")
    things = {
        "Repository": pull["base"]["repo"],
        "PullRequest": pull,
        "PullRequestReview": stage.bot.get(f"{REPO}/pulls/1/reviews")[0],
        "PullRequestReviewThread": {"node_id": thread},
        "PullRequestReviewComment": comment,
        "Issue": issue,
        "IssueComment": remark,
        "Label": label,
        "CheckRun": run,
        "User": pull["user"],
    }
    for name, thing in things.items():
        fields = every_field(SCHEMA.type_map[name], depth=2)
        reply = stage.bot.graphql(f'{{node(id:"{thing["node_id"]}"){{...on {name}{{{fields}}}}}}}')
        assert "errors" not in reply
        assert reply["data"]["node"][f"{name}_id"] == thing["node_id"]
    fields = every_field(SCHEMA.type_map["StatusCheckRollup"], depth=2)
    commits = stage.bot.pull_fields(f"commits(last:1){{nodes{{commit{{statusCheckRollup{{{fields}}}}}}}}}")
    assert "StatusContext_context" in str(commits)


def test_bots_lose_their_suffix_and_ids_travel_as_strings(stage, pull):
    posted = stage.bot.post(f"{REPO}/issues/1/comments", body="Hello")
    fields = "comments(last:1){nodes{fullDatabaseId viewerDidAuthor author{__typename login}}}"
    assert stage.bot.pull_fields(fields)["comments"]["nodes"] == [
        {
            "fullDatabaseId": str(posted["id"]),
            "viewerDidAuthor": True,
            "author": {"__typename": "Bot", "login": "headway"},
        }
    ]
    assert stage.bot.graphql("{viewer{login}}")["data"]["viewer"]["login"] == "headway[bot]"


def test_what_is_missing_or_out_of_reach_is_not_found(stage, pull):
    passer_by = stage.person("passer-by")
    for reply in (stage.bot.graphql(NODE, id="R_missing"), passer_by.graphql(NODE, id=pull["node_id"])):
        assert (reply["data"], error_type(reply)) == ({"node": None}, "NOT_FOUND")
    query = '{repository(owner:"acme",name:"shop"){name pullRequest(number:9){id}}}'
    assert passer_by.graphql(query)["data"] == {"repository": None}
    partial = stage.bot.graphql(query)
    assert (partial["data"]["repository"], error_type(partial)) == (
        {"name": "shop", "pullRequest": None},
        "NOT_FOUND",
    )
    several = stage.bot.graphql("query($ids:[ID!]!){nodes(ids:$ids){id}}", ids=["R_missing", pull["node_id"]])
    assert several["data"]["nodes"] == [None, {"id": pull["node_id"]}]
    assert error_type(stage.other_app("ci", checks="write").graphql(NODE, id=pull["node_id"])) == "FORBIDDEN"
    Client(stage.github, None).post(stage.github.graphql_url, 401, query="{viewer{login}}")


def test_paging_limits_hold_even_where_nothing_is_found(stage):
    def ask(selection):
        return stage.bot.graphql(f'{{repository(owner:"acme",name:"shop"){{{selection}}}}}')

    assert error_type(ask("pullRequests(first:1){nodes{labels{nodes{name}}}}")) == "MISSING_PAGINATION_BOUNDARIES"
    assert error_type(ask("pullRequests(last:101){totalCount}")) == "EXCESSIVE_PAGINATION"
    assert error_type(ask("pullRequests(first:0){totalCount}")) == "EXCESSIVE_PAGINATION"
    deep = "pullRequests(first:100){nodes{reviewThreads(first:100){nodes{comments(first:100){totalCount}}}}}"
    assert error_type(ask(deep)) == "MAX_NODE_LIMIT_EXCEEDED"
    assert "cursor" in ask('pullRequests(first:1,after:"x"){totalCount}')["errors"][0]["message"]
    assert "data" not in ask("noSuchField")


def test_cursors_work_both_ways_and_outlive_their_item(stage, pull):
    urls = [stage.maintainer.post(f"{REPO}/issues/1/comments", body=body)["url"] for body in "abcde"]

    def page(arguments):
        info = "pageInfo{hasPreviousPage hasNextPage startCursor endCursor}"
        found = stage.bot.pull_fields(f"comments({arguments}){{nodes{{body}} {info}}}")["comments"]
        return "".join(node["body"] for node in found["nodes"]), *found["pageInfo"].values()

    bodies, earlier, later, _, end = page("first:2")
    assert (bodies, earlier, later) == ("ab", False, True)
    stage.maintainer.call("DELETE", urls[1])
    bodies, earlier, later, start, _ = page(f'first:3,after:"{end}"')
    assert (bodies, earlier, later) == ("cde", True, False)
    assert page("last:2")[0] == "de"
    assert page(f'last:2,before:"{start}"')[:2] == ("a", False)


def test_resolving_needs_contents_write_and_leaves_updated_at_alone(stage, pull, monkeypatch):
    _, thread = start_thread(stage)
    assert error_type(stage.other_app("other", pull_requests="write").graphql(RESOLVE, id=thread)) == "FORBIDDEN"
    assert error_type(stage.outsider.graphql(RESOLVE, id=thread)) == "FORBIDDEN"
    later = nodes.timestamp(4_000_000_000)
    monkeypatch.setattr(nodes, "timestamp", lambda: later)
    for client, resolver in ((stage.bot, None), (stage.admin, {"login": "admin"})):
        resolved = client.graphql(RESOLVE, id=thread)["data"]["resolveReviewThread"]["thread"]
        assert resolved == {"isResolved": True, "resolvedBy": resolver}
        client.graphql(UNRESOLVE, id=thread)
    assert stage.heard()[-2:] == [
        "pull_request_review_thread.resolved",
        "pull_request_review_thread.unresolved",
    ]
    assert stage.bot.pull_fields("updatedAt") != {"updatedAt": later}
    start_thread(stage)
    assert stage.bot.pull_fields("updatedAt") == {"updatedAt": later}


def test_drafts_are_switched_by_mutation(stage, pull):
    for mutation, draft in (("convertPullRequestToDraft", True), ("markPullRequestReadyForReview", False)):
        query = f"mutation($id:ID!){{{mutation}(input:{{pullRequestId:$id}}){{pullRequest{{isDraft}}}}}}"
        assert error_type(stage.outsider.graphql(query, id=pull["node_id"])) == "FORBIDDEN"
        assert stage.maintainer.graphql(query, id=pull["node_id"])["data"][mutation]["pullRequest"]["isDraft"] is draft
    assert stage.heard() == ["pull_request.converted_to_draft", "pull_request.ready_for_review"]


def test_closing_keywords_link_only_issues_within_reach(stage, pull):
    stage.github.create_repository("acme/secret", collaborators={"maintainer": "write"})
    stage.maintainer.post("/repos/acme/secret/issues", title="Secret")
    for title in ("Two", "Three", "Four"):
        stage.maintainer.post(f"{REPO}/issues", title=title)
    body = f"Fixes #2, see #3. Resolves: {stage.github.web_url}/acme/shop/issues/4, closes acme/secret#1, fix #1"
    stage.maintainer.patch(f"{REPO}/pulls/1", body=body)
    linked = stage.bot.pull_fields("closingIssuesReferences(first:9){nodes{title}}")["closingIssuesReferences"]
    assert [issue["title"] for issue in linked["nodes"]] == ["Two", "Four"]


def test_pull_requests_are_filtered_and_ordered(stage, pull):
    stage.maintainer.patch(f"{REPO}/pulls/1", state="closed")
    stage.open_pull()
    query = """query($states:[PullRequestState!],$after:String,$size:Int=1){
        repository(owner:"acme",name:"shop"){label(name:"missing"){id}
        pullRequests(states:$states,first:$size,after:$after,orderBy:{field:UPDATED_AT,direction:DESC}){
            nodes{number} pageInfo{endCursor}}}}"""

    def page(**variables):
        return stage.bot.graphql(query, **variables)["data"]["repository"]["pullRequests"]

    assert page()["nodes"] == [{"number": 2}]
    assert page(after=page()["pageInfo"]["endCursor"])["nodes"] == [{"number": 1}]
    assert page(states=["CLOSED"], size=5)["nodes"] == [{"number": 1}]


def test_head_ref_is_the_real_tip_while_the_head_trails(stage, pull):
    fields = "headRefOid headRef{name target{oid}} headRepository{databaseId nameWithOwner}"
    with stage.github.faults.trail("acme/shop", 1):
        pushed = stage.checkout.push("topic", {"new.py": "new\n"})
        assert stage.bot.pull_fields(fields) == {
            "headRefOid": stage.head,
            "headRef": {"name": "topic", "target": {"oid": pushed}},
            "headRepository": {"databaseId": stage.repository.id, "nameWithOwner": "acme/shop"},
        }
    stage.checkout.git("push", stage.checkout.remote, ":topic")
    assert stage.bot.pull_fields(fields)["headRef"] is None


def test_counts_by_state_cover_every_page_and_every_state(stage, pull):
    stage.bot.post(f"{REPO}/check-runs", name="tests", head_sha=stage.head, conclusion="failure")
    stage.bot.post(f"{REPO}/check-runs", name="tests", head_sha=stage.head, status="in_progress")
    for state in ("pending", "success"):
        stage.maintainer.post(f"{REPO}/statuses/{stage.head}", state=state)
    counts = "contexts(first:1){checkRunCountsByState{state count} statusContextCountsByState{state count}}"
    [node] = stage.bot.pull_fields(f"commits(last:1){{nodes{{commit{{statusCheckRollup{{{counts}}}}}}}}}")["commits"][
        "nodes"
    ]
    runs, statuses = node["commit"]["statusCheckRollup"]["contexts"].values()
    assert {each["state"]: each["count"] for each in runs if each["count"]} == {"FAILURE": 1, "IN_PROGRESS": 1}
    assert {each["state"]: each["count"] for each in statuses if each["count"]} == {"SUCCESS": 1}
    assert (len(runs), len(statuses)) == (14, 5)


def test_what_is_not_included_costs_no_nodes(stage, pull):
    query = """query($deep:Boolean!){repository(owner:"acme",name:"shop"){pullRequests(first:100){nodes{number
        reviewThreads(first:100) @include(if:$deep){nodes{comments(first:100){totalCount}}}}}}}"""
    assert error_type(stage.bot.graphql(query, deep=True)) == "MAX_NODE_LIMIT_EXCEEDED"
    assert stage.bot.graphql(query, deep=False)["data"]["repository"]["pullRequests"]["nodes"] == [{"number": 1}]
