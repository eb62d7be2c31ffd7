"""Signs and sends webhooks, in order, from one thread. Nothing is ever sent beyond loopback."""

import hmac
import http.client
import ipaddress
import json
import threading
import time
from collections import deque
from contextlib import closing
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode, urlsplit

from headway_simulator.model.accounts import App
from headway_simulator.model.nodes import Json, WideNode

NO_ANSWER = 0
MAX_PAYLOAD_BYTES = 25 * 1024 * 1024


@dataclass(eq=False)
class Delivery:
    app: App
    guid: str
    event: str
    payload: Json = field(repr=False)
    id: int = 0
    status: int | None = None  # None until sent; NO_ANSWER if nothing answered
    sent_at: float = 0.0
    duration: float = 0.0
    redelivery: bool = False


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Webhooks:
    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.sent: list[Delivery] = []
        self._routes: dict[str, str] = {}
        self._waiting: deque[Delivery] = deque()
        self._changed = threading.Condition()
        self._paused = self._sending = self._stopped = False

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        with self._changed:
            self._paused = paused
            self._changed.notify_all()

    def route(self, public_url: str, local_url: str) -> None:
        """Stand in for a tunnel: what is addressed to `public_url` goes to `local_url`."""
        if not is_loopback(local_url):
            raise ValueError(f"{local_url} is not a loopback address")
        self._routes[public_url.rstrip("/")] = local_url.rstrip("/")

    def enqueue(self, delivery: Delivery) -> None:
        with self._changed:
            self._waiting.append(delivery)
            self._changed.notify_all()

    def take(self) -> list[Delivery]:
        """Remove and return the deliveries that are held."""
        with self._changed:
            held = list(self._waiting)
            self._waiting.clear()
            self._changed.notify_all()
        return held

    def wait_idle(self, timeout: float = 30) -> None:
        """Wait until every delivery that is not held has been answered."""
        with self._changed:
            if not self._changed.wait_for(lambda: not (self._sending or self._has_work()), timeout):
                raise TimeoutError(f"webhooks were still being sent after {timeout} s")

    def send(self, delivery: Delivery) -> int:
        """Send now, paused or not, and return the status. Each attempt is its own entry in `sent`."""
        sent_at = time.time()
        status = self._post(delivery)
        duration = time.time() - sent_at
        self.sent.append(replace(delivery, id=WideNode().id, status=status, sent_at=sent_at, duration=duration))
        return status

    def start(self) -> None:
        threading.Thread(target=self._send_in_order, name="simulator-webhooks", daemon=True).start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()

    def _has_work(self) -> bool:
        return bool(self._waiting) and not self._paused and not self._stopped

    def _send_in_order(self) -> None:
        while True:
            with self._changed:
                self._sending = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._stopped or self._has_work())
                if self._stopped:
                    return
                delivery, self._sending = self._waiting.popleft(), True
            self.send(delivery)

    def _destination(self, url: str) -> str:
        for public_url, local_url in self._routes.items():
            if url == public_url or url.startswith(f"{public_url}/"):
                return local_url + url.removeprefix(public_url)
        return url

    def _post(self, delivery: Delivery) -> int:
        body, headers = _encode(delivery)
        try:
            url = urlsplit(self._destination(delivery.app.webhook_url or ""))
            if url.scheme != "http" or not is_loopback(url.geturl()) or len(body) > MAX_PAYLOAD_BYTES:
                return NO_ANSWER
            target = (url.path or "/") + (f"?{url.query}" if url.query else "")
            connection = http.client.HTTPConnection(url.hostname or "", url.port or 80, timeout=self.deadline)
            with closing(connection):
                connection.request("POST", target, body, headers)
                response = connection.getresponse()
                response.read()
                return response.status
        except (OSError, ValueError, http.client.HTTPException):
            return NO_ANSWER


def _encode(delivery: Delivery) -> tuple[bytes, dict[str, str]]:
    app = delivery.app
    text, content_type = json.dumps(delivery.payload, separators=(",", ":")), "application/json"
    if app.webhook_content_type == "form":
        text, content_type = urlencode({"payload": text}), "application/x-www-form-urlencoded"
    body = text.encode()
    headers = {
        "Content-Type": content_type,
        "User-Agent": "GitHub-Hookshot/simulator",
        "X-GitHub-Delivery": delivery.guid,
        "X-GitHub-Event": delivery.event,
        "X-GitHub-Hook-ID": str(app.id),
        "X-GitHub-Hook-Installation-Target-ID": str(app.id),
        "X-GitHub-Hook-Installation-Target-Type": "integration",
    }
    if app.webhook_secret:
        headers["X-Hub-Signature-256"] = "sha256=" + hmac.digest(app.webhook_secret.encode(), body, "sha256").hex()
    return body, headers
