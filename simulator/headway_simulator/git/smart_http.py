"""Fetching and pushing over git's smart HTTP protocol, versions 0 and 2."""

import functools
import gzip
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from werkzeug import Request, Response

from headway_simulator.access import Caller
from headway_simulator.errors import Refusal, not_found
from headway_simulator.git.bare import NO_COMMIT, git_environment
from headway_simulator.merge_queue import advance_queues
from headway_simulator.model.repositories import Repository
from headway_simulator.pushes import record_push
from headway_simulator.world import World

GIT_PATH = re.compile(r"/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)")
_REF_UPDATE = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\0\n]+)")


def serve_git(world: World, caller: Caller, request: Request, full_name: str, endpoint: str) -> Response:
    service = request.args.get("service", "") if endpoint == "info/refs" else endpoint
    if service not in ("git-upload-pack", "git-receive-pack"):
        raise Refusal(403, "Only the smart protocol is served.")
    pushing = service == "git-receive-pack"
    repository = _authorize(world.repository(full_name), caller, pushing)
    protocol = request.headers.get("Git-Protocol", "")
    if endpoint == "info/refs":
        advertisement = _advertise(repository.path, service, protocol)
        return Response(advertisement, content_type=f"application/x-{service}-advertisement")
    body = request.get_data()
    if request.content_encoding == "gzip":
        body = gzip.decompress(body)
    result = _push(world, caller, repository, body) if pushing else _run(repository.path, service, protocol, body)
    return Response(result, content_type=f"application/x-{service}-result")


def _authorize(repository: Repository | None, caller: Caller, pushing: bool) -> Repository:
    if caller.account is None and (pushing or repository is None or repository.private):
        raise Refusal(401, "Authentication required.")
    if repository is None or not caller.sees(repository):
        raise not_found("Repository not found.")
    if pushing:
        caller.require(repository, "contents=write", role="write")
        if repository.archived:
            raise Refusal(403, "This repository was archived so it is read-only.")
    else:
        caller.require(repository, "contents=read")
    return repository


def _advertise(path: Path, service: str, protocol: str) -> bytes:
    if service == "git-upload-pack" and "version=2" in protocol:
        return _capabilities(path)
    announcement = f"# service={service}\n"
    refs = b"".join(_run(path, service, protocol, b"", "--advertise-refs"))
    return f"{len(announcement) + 4:04x}{announcement}0000".encode() + refs


@functools.lru_cache(64)
def _capabilities(path: Path) -> bytes:
    """Version 2 lists no refs at this step, so the answer never changes."""
    return b"".join(_run(path, "git-upload-pack", "version=2", b"", "--advertise-refs"))


def _push(world: World, caller: Caller, repository: Repository, body: bytes) -> bytes:
    with repository.push_lock:
        asked = [(ref, repository.git.ref(ref) or NO_COMMIT, new) for ref, new in _requested_updates(body)]
        report = b"".join(_run(repository.path, "git-receive-pack", "", body))
        with world.lock:
            for ref, old, new in asked:
                if old != new and (repository.git.ref(ref) or NO_COMMIT) == new:
                    record_push(world, repository, caller.actor, ref, old, new)
            advance_queues(world)
    return report


def _requested_updates(body: bytes) -> Iterator[tuple[str, str]]:
    offset = 0
    while length := int(body[offset : offset + 4] or b"0", 16):
        if update := _REF_UPDATE.match(body, offset + 4, offset + length):
            yield update[3].decode(errors="replace"), update[2].decode()
        offset += length


def _run(path: Path, service: str, protocol: str, body: bytes, *options: str) -> Iterator[bytes]:
    # The request goes through a file: with two pipes, git and this thread could wait for each other.
    with tempfile.TemporaryFile() as request:
        request.write(body)
        request.seek(0)
        with subprocess.Popen(
            ["git", service.removeprefix("git-"), "--stateless-rpc", *options, str(path)],
            env={**git_environment(), "GIT_PROTOCOL": protocol},
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        ) as process:
            assert process.stdout
            while chunk := process.stdout.read(1 << 16):
                yield chunk
