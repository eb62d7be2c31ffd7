"""The JSON API behind every command. A route only parses, and calls an action."""

from flask import Blueprint

from headway.runtime import Runtime
from headway_service.api import feedback, merging, pulls, reviews, status, workers  # noqa: F401  (they register routes)
from headway_service.api.routing import make_blueprint


def api_routes(runtime: Runtime) -> Blueprint:
    return make_blueprint(runtime)
