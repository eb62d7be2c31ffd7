"""Whether the service is up, and how much work it owes."""

import hmac
from typing import Any

from flask import Blueprint, abort, request

from headway.runtime import Runtime
from headway.store import tasks
from headway.store.repositories import active_repositories


def status_routes(runtime: Runtime) -> Blueprint:
    routes = Blueprint("status", __name__)
    admin_token = runtime.settings.ensure_admin_token()

    @routes.get("/healthz")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @routes.get("/api/v1/status")
    def status() -> dict[str, Any]:
        if not hmac.compare_digest(request.headers.get("Authorization", "").encode(), f"Bearer {admin_token}".encode()):
            abort(401, "This needs the admin token, as `Authorization: Bearer TOKEN`.")
        with runtime.database.read() as session:
            repositories = sorted(row.full_name for row in active_repositories(session))
            return {"repositories": repositories, "tasks": tasks.census(session)}

    return routes
