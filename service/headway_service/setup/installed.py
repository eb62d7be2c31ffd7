"""The page that GitHub shows after an installation.

Anyone can open it, with any `installation_id`. So it names no repository, and is only a hint to look.
"""

from flask import Blueprint, Response, request

from headway.model.snapshot import REVIEW_LABEL
from headway.model.tasks import Task
from headway.runtime import Runtime
from headway_service.setup.pages import INSTALLED_PATH, page

_LEAST_INTERVAL = 5  # seconds between listings, so that visits cannot use up the rate limit


def installed_routes(runtime: Runtime) -> Blueprint:
    routes = Blueprint("installed", __name__)
    listing_at = 0.0

    @routes.get(INSTALLED_PATH)
    def installed() -> Response:
        nonlocal listing_at
        if runtime.app is None:
            return page("no_link", 403)
        with runtime.database.write() as tx:
            if listing_at <= tx.now:
                listing_at = max(tx.now, listing_at + _LEAST_INTERVAL)
            tx.owe(Task.INSTALLATIONS, delay=listing_at - tx.now)
        return page(
            "installed",
            awaits_approval=request.args.get("setup_action") == "request",
            label=REVIEW_LABEL,
            poll_seconds=runtime.settings.poll_seconds if runtime.settings.poll else None,
            auto_review=runtime.config.defaults.auto_review,
            has_reviewer=bool(runtime.config.reviewers or runtime.config.defaults.reviewers),
        )

    return routes
