"""A repository with people, an App and a webhook receiver, reached only over HTTP and git."""

import os
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import jwt
import requests
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from headway_simulator import App, Simulator

REPO = "/repos/acme/shop"
PERMISSIONS = {
    **dict.fromkeys(("checks", "contents", "pull_requests"), "write"),
    **dict.fromkeys(("actions", "issues", "merge_queues", "statuses"), "read"),
}
EVENTS = (
    *("issue_comment", "merge_group", "pull_request", "pull_request_review", "pull_request_review_comment"),
    *("pull_request_review_thread", "push", "repository", "status"),
)
ROLES = {"admin": "admin", "maintainer": "write", "triager": "triage", "outsider": "read"}


def numbered(count: int = 40, **changed: str) -> str:
    """A file of numbered lines; `line5="text"` replaces the fifth."""
    return "".join(changed.get(f"line{number}", f"line {number}") + "\n" for number in range(1, count + 1))


def app_jwt(app: App, **claims: object) -> str:
    now = int(time.time())
    key = load_pem_private_key(app.private_key.encode(), None, unsafe_skip_rsa_key_validation=True)
    return jwt.encode({"iss": app.client_id, "iat": now - 60, "exp": now + 540, **claims}, key, "RS256")


class Client:
    def __init__(self, github: Simulator, token: str | None) -> None:
        self.github = github
        self.session = requests.Session()
        self.session.trust_env = False
        if token:
            self.session.headers["Authorization"] = f"Bearer {token}"

    def send(self, method: str, path: str, body: object = None, **options) -> requests.Response:
        url = path if path.startswith("http") else self.github.api_url + path
        return self.session.request(method, url, json=body, timeout=10, **options)

    def call(self, method: str, path: str, body: object = None, status: int | None = None):
        """The reply's JSON. Without `status`, any success will do."""
        response = self.send(method, path, body)
        assert response.status_code == status if status else response.ok, response.text
        return response.json() if response.content else None

    def get(self, path: str, status: int | None = None):
        return self.call("GET", path, status=status)

    def post(self, path: str, status: int | None = None, /, **body: object):
        return self.call("POST", path, body or None, status)

    def patch(self, path: str, status: int | None = None, /, **body: object):
        return self.call("PATCH", path, body, status)

    def merge(self, status: int = 200, number: int = 1, **body: object):
        return self.call("PUT", f"{REPO}/pulls/{number}/merge", body, status)

    def graphql(self, query: str, **variables: object):
        return self.post(self.github.graphql_url, 200, query=query, variables=variables)

    def pull_fields(self, fields: str, number: int = 1):
        reply = self.graphql(f'{{repository(owner:"acme",name:"shop"){{pullRequest(number:{number}){{{fields}}}}}}}')
        assert "errors" not in reply, reply
        return reply["data"]["repository"]["pullRequest"]

    def head_fields(self, fields: str, number: int = 1):
        return self.pull_fields(f"commits(last:1){{nodes{{commit{{{fields}}}}}}}", number)["commits"]["nodes"][0][
            "commit"
        ]

    def repository_fields(self, fields: str):
        reply = self.graphql(f'{{repository(owner:"acme",name:"shop"){{{fields}}}}}')
        assert "errors" not in reply, reply
        return reply["data"]["repository"]


class Checkout:
    def __init__(self, path: Path, remote: str) -> None:
        self.path, self.remote = path, remote
        path.mkdir()
        self.git("init", "--template=", "--initial-branch=main")

    def run(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
        }
        settings = ("user.name=maintainer", "user.email=maintainer@example.com", "maintenance.auto=false")
        command = ["git", *(word for setting in settings for word in ("-c", setting)), *arguments]
        return subprocess.run(command, cwd=self.path, env=environment, capture_output=True, text=True, check=False)

    def git(self, *arguments: str) -> str:
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def commit(self, files: dict[str, str | bytes | None]) -> str:
        for name, content in files.items():
            (self.path / name).unlink(missing_ok=True)
            if content is not None:
                (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", f"Change {len(files)} files")
        return self.git("rev-parse", "HEAD")

    def push(self, branch: str, files: dict[str, str | bytes | None]) -> str:
        sha = self.commit(files)
        self.git("push", "--force", self.remote, f"HEAD:refs/heads/{branch}")
        return sha


class Receiver(socketserver.TCPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _ReceiverHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.status = 202
        self.received = []


class _ReceiverHandler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, self.headers, body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments: object) -> None:
        """The tests read `received` instead."""


@contextmanager
def receiving() -> Iterator[Receiver]:
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()


class Stage:
    def __init__(self, github: Simulator, folder: Path, receiver: Receiver) -> None:
        self.github, self.receiver = github, receiver
        self.repository = github.create_repository("acme/shop", collaborators=ROLES)
        self.admin, self.maintainer, self.triager, self.outsider = (self.person(login) for login in ROLES)
        self.app = github.register_app("headway", PERMISSIONS, EVENTS)
        self.installation = github.install(self.app, ["acme/shop"])
        self.bot = Client(github, github.installation_token(self.installation))
        self.checkout = Checkout(folder / "checkout", self.remote("maintainer"))

    def person(self, login: str) -> Client:
        return Client(self.github, self.github.add_user(login).token)

    def remote(self, login: str, full_name: str = "acme/shop") -> str:
        return self.github.clone_url(full_name, self.github.add_user(login))

    def other_app(self, name: str, **permissions: str) -> Client:
        installation = self.github.install(self.github.register_app(name, permissions), ["acme/shop"])
        return Client(self.github, self.github.installation_token(installation))

    def seed(self, base: dict | None = None, head: dict | None = None) -> None:
        """Puts `main` and `topic` straight into the bare repository. By default, two hunks differ."""
        self.base = self.checkout.commit(base or {"app.py": numbered(), "other.py": "other\n"})
        self.head = self.checkout.commit(head or {"app.py": numbered(line5="five", line30="thirty")})
        branches = (f"{self.base}:refs/heads/main", f"{self.head}:refs/heads/topic")
        self.checkout.git("-C", str(self.repository.path), "fetch", str(self.checkout.path), *branches)

    def open_pull(self, **fields: object):
        return self.maintainer.post(
            f"{REPO}/pulls", 201, **{"title": "Change", "head": "topic", "base": "main", **fields}
        )

    def commit_as(self, branch: str, files: dict, start: str | None = None, login: str = "maintainer") -> str:
        return self.github.commit_as(self.github.add_user(login), "acme/shop", branch, files, "Edit", start)

    def on_server(self, *arguments: str) -> str:
        return self.checkout.git("-C", str(self.repository.path), *arguments)

    def report(self, sha: str, conclusion: str | None, name: str = "tests", client: Client | None = None) -> None:
        """A new check run, still in progress without a conclusion."""
        outcome = {"conclusion": conclusion} if conclusion else {"status": "in_progress"}
        (client or self.bot).post(f"{REPO}/check-runs", name=name, head_sha=sha, **outcome)

    def listen(self) -> None:
        self.app.webhook_url = f"{self.receiver.url}/hook"

    def heard(self) -> list[str]:
        self.github.webhooks.wait_idle()
        sent = self.github.webhooks.sent
        return [".".join(filter(None, (each.event, each.payload.get("action")))) for each in sent]

    def last(self, name: str):
        """The payload of the newest webhook with this `event.action`."""
        return dict(zip(self.heard(), self.github.webhooks.sent, strict=True))[name].payload
