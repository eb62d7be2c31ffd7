"""Opening, reading and changing pull requests."""

from werkzeug import Response

from headway_simulator.anchors import follow_threads
from headway_simulator.errors import Refusal, invalid
from headway_simulator.events import emit_pull
from headway_simulator.git.bare import EMPTY_TREE
from headway_simulator.mergeability import is_mergeable, merge_state
from headway_simulator.model.issues import MAX_BODY_CHARACTERS
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest
from headway_simulator.model.repositories import Repository
from headway_simulator.pushes import close_pull, move_head, show_pushed_head
from headway_simulator.rest.routing import RepositoryCall, Routes, created
from headway_simulator.shapes.pulls import file_json, pull_json, pull_summary_json

MAX_LISTED_FILES = 3000
MAX_DIFF_FILES = 300
MAX_DIFF_LINES = 20_000

routes = Routes()


@routes.in_repository("POST", "/pulls", "pull_requests=write")
def create_pull(call: RepositoryCall) -> Response:
    repository = call.repository
    owner, _, branch = call.body.required("head", str).rpartition(":")
    source = _head_repository(call, owner)
    head_sha = source.git.branch(branch)
    if head_sha is None:
        raise invalid("PullRequest", "head")
    base = call.body.required("base", str)
    repository.git.copy_commit_from(source.git, head_sha)
    pull = PullRequest(
        repository=repository,
        number=len(repository.issues) + 1,
        author=call.actor,
        title=call.body.required("title", str, limit=256),
        body=call.body.optional("body", str, limit=MAX_BODY_CHARACTERS),
        draft=call.body.optional("draft", bool) or False,
        head_repository=source,
        head_branch=branch,
        head_sha=head_sha,
        pushed_sha=head_sha,
        base_branch=base,
        base_sha=_base_tip(repository, base, head_sha),
    )
    _refuse_duplicate(pull, base)
    repository.issues[pull.number] = call.world.keep(pull)
    show_pushed_head(pull)
    emit_pull(call.world, "opened", pull, call.actor)
    return created(_versioned(call, pull_json(pull)))


@routes.in_repository("GET", "/pulls", "pull_requests=read")
def list_pulls(call: RepositoryCall) -> Response:
    query = call.request.args
    sort = query.get("sort", "created")
    pulls = [
        pull
        for pull in call.repository.pulls
        if query.get("state", "open") in ("all", pull.state)
        and query.get("base") in (None, pull.base_branch)
        and query.get("head") in (None, f"{pull.head_repository.owner.login}:{pull.head_branch}")
    ]
    pulls.sort(
        key=lambda pull: (pull.updated_at if sort == "updated" else pull.created_at, pull.id),
        reverse=query.get("direction", "desc" if sort == "created" else "asc") == "desc",
    )
    return call.page(pulls, lambda pull: _versioned(call, pull_summary_json(pull)))


@routes.in_repository("GET", "/pulls/<int:number>", "pull_requests=read; contents=read")
def get_pull(call: RepositoryCall, number: int) -> Json | Response:
    pull = call.pull(number)
    if call.request.headers.get("Accept", "").endswith(".diff"):
        return _diff(pull)
    mergeability = {"mergeable": is_mergeable(pull), "mergeable_state": merge_state(pull).lower()}
    return _versioned(call, {**pull_json(pull), **mergeability})


@routes.in_repository("PATCH", "/pulls/<int:number>", "pull_requests=write")
def update_pull(call: RepositoryCall, number: int) -> Json:
    pull = call.pull(number)
    call.require_author_or_writer(pull.author, "pull_requests=write")
    state = call.body.optional("state", str, among=("open", "closed")) or pull.state
    _edit(call, pull)
    if state == "closed" and pull.state == "open":
        pull.base_sha = pull.base_tip
        close_pull(call.world, pull, call.actor)
    elif state == "open" and pull.state == "closed":
        _reopen(call, pull)
    return _versioned(call, pull_json(pull))


@routes.in_repository("GET", "/pulls/<int:number>/files", "pull_requests=read")
def list_files(call: RepositoryCall, number: int) -> Response:
    pull = call.pull(number)
    return call.page(list(pull.diff().files.values())[:MAX_LISTED_FILES], lambda file: file_json(pull, file))


def _edit(call: RepositoryCall, pull: PullRequest) -> None:
    title = call.body.optional("title", str, limit=256)
    body = call.body.optional("body", str, limit=MAX_BODY_CHARACTERS)
    base = call.body.optional("base", str)
    changes: Json = {}
    if base is not None and base != pull.base_branch:
        if pull.state != "open":
            raise invalid("PullRequest", "base", "Cannot change the base branch of a closed pull request.")
        tip = _base_tip(pull.repository, base, pull.head_sha)
        _refuse_duplicate(pull, base)
        changes["base"] = {"ref": {"from": pull.base_branch}, "sha": {"from": pull.base_sha}}
        pull.base_branch, pull.base_sha = base, tip
        follow_threads(pull)
    if title is not None and title != pull.title:
        changes["title"], pull.title = {"from": pull.title}, title
    if body is not None and body != (pull.body or ""):
        changes["body"], pull.body = {"from": pull.body or ""}, body
    if changes:
        pull.touch()
        emit_pull(call.world, "edited", pull, call.actor, changes=changes)


def _reopen(call: RepositoryCall, pull: PullRequest) -> None:
    head = pull.head_repository.git.branch(pull.head_branch)
    if pull.merged_at or head is None or not pull.repository.git.branch(pull.base_branch):
        raise invalid("PullRequest", "state", "state cannot be changed. It was merged, or a branch was deleted.")
    _refuse_duplicate(pull, pull.base_branch)
    pull.state, pull.closed_at = "open", None
    pull.touch()
    move_head(pull, head)
    emit_pull(call.world, "reopened", pull, call.actor)


def _head_repository(call: RepositoryCall, owner: str) -> Repository:
    if owner.lower() in ("", call.repository.owner.login.lower()):
        return call.repository
    for fork in call.world.repositories.values():
        if fork.parent is call.repository and fork.owner is call.world.account(owner):
            return fork
    raise invalid("PullRequest", "head")


def _base_tip(repository: Repository, base: str, head_sha: str) -> str:
    tip = repository.git.branch(base)
    if tip is None:
        raise invalid("PullRequest", "base")
    merge_base = repository.git.merge_base(tip, head_sha)
    if merge_base == EMPTY_TREE:
        raise invalid("PullRequest", "base", f"The head branch has no history in common with {base}")
    if merge_base == head_sha:
        raise invalid("PullRequest", "base", f"No commits between {base} and the head branch")
    return tip


def _refuse_duplicate(pull: PullRequest, base: str) -> None:
    for other in pull.repository.open_pulls:
        same_head = other.head_repository is pull.head_repository and other.head_branch == pull.head_branch
        if other is not pull and same_head and other.base_branch == base:
            raise invalid("PullRequest", "head", f"A pull request already exists for {pull.head_branch}.")


def _diff(pull: PullRequest) -> Response:
    diff = pull.diff()
    if len(diff.files) > MAX_DIFF_FILES or diff.text.count(b"\n") > MAX_DIFF_LINES:
        error = {"resource": "PullRequest", "field": "diff", "code": "too_large"}
        raise Refusal(406, "Sorry, the diff exceeded the maximum number of files or lines.", [error])
    return Response(diff.text, content_type="application/vnd.github.diff; charset=utf-8")


def _versioned(call: RepositoryCall, shape: Json) -> Json:
    if call.api_version == "2026-03-10":
        del shape["merge_commit_sha"], shape["assignee"]
    return shape
