import hashlib
import hmac
import json
from urllib.parse import parse_qs

import pytest

from tests.simulator.stage import REPO, Client, app_jwt


def comment(stage, body="Hello"):
    stage.maintainer.post(f"{REPO}/issues/1/comments", body=body)


def test_a_delivery_is_signed(stage, pull):
    comment(stage)
    payload = stage.last("issue_comment.created")
    [(path, headers, body)], [delivery] = stage.receiver.received, stage.github.webhooks.sent
    digest = hmac.new(stage.app.webhook_secret.encode(), body, hashlib.sha256).hexdigest()
    assert (path, headers["X-Hub-Signature-256"]) == ("/hook", f"sha256={digest}")
    assert (headers["X-GitHub-Event"], headers["X-GitHub-Delivery"]) == ("issue_comment", delivery.guid)
    assert (json.loads(body), delivery.status) == (payload, 202)
    assert payload["installation"]["id"] == stage.installation.id


def test_an_event_needs_a_subscription_and_its_permission(stage, pull):
    stage.installation.events.remove("pull_request")
    del stage.installation.permissions["issues"]
    comment(stage)
    stage.maintainer.patch(f"{REPO}/pulls/1", title="Renamed")
    assert stage.heard() == []


def test_held_deliveries_can_be_lost_doubled_and_shuffled(stage, pull):
    webhooks = stage.github.webhooks
    webhooks.paused = True
    for body in ("lost", "first", "second"):
        comment(stage, body)
    assert stage.heard() == []
    _, first, second = webhooks.take()
    assert [webhooks.send(each) for each in (second, first, first)] == [202] * 3
    comment(stage, "released")
    webhooks.paused = False
    webhooks.wait_idle()
    assert [each.payload["comment"]["body"] for each in webhooks.sent] == [
        "second",
        "first",
        "first",
        "released",
    ]


def test_a_public_address_is_reached_only_through_a_route(stage, pull):
    stage.app.webhook_url = "https://headway.example.com/webhooks"
    comment(stage)
    stage.github.webhooks.wait_idle()
    stage.github.webhooks.route("https://headway.example.com", stage.receiver.url)
    comment(stage)
    stage.github.webhooks.wait_idle()
    assert [each.status for each in stage.github.webhooks.sent] == [0, 202]
    assert [path for path, *_ in stage.receiver.received] == ["/webhooks"]
    with pytest.raises(ValueError, match="loopback"):
        stage.github.webhooks.route("https://headway.example.com", "http://other.example.com")


def test_the_hook_can_be_reconfigured(stage, pull):
    app = Client(stage.github, app_jwt(stage.app))
    assert app.get("/app/hook/config")["secret"] == "********"
    app.patch("/app/hook/config", url=f"{stage.receiver.url}/new", content_type="form", secret="")
    comment(stage)
    payload = stage.last("issue_comment.created")
    [(path, headers, body)] = stage.receiver.received
    assert (path, headers["X-Hub-Signature-256"]) == ("/new", None)
    assert json.loads(parse_qs(body.decode())["payload"][0]) == payload


def test_a_failure_is_listed_and_retried_only_on_request(stage, pull):
    app = Client(stage.github, app_jwt(stage.app))
    stage.receiver.status = 500
    comment(stage)
    stage.github.webhooks.wait_idle()
    stage.receiver.status = 202
    [failed] = app.get("/app/hook/deliveries?status=failure")
    app.post(f"/app/hook/deliveries/{failed['id']}/attempts", 202)
    stage.github.webhooks.wait_idle()
    newest = app.send("GET", "/app/hook/deliveries?per_page=1")
    [again] = newest.json()
    assert (again["guid"], again["redelivery"], again["status"]) == (failed["guid"], True, "OK")
    assert app.get(newest.links["next"]["url"]) == [failed]
