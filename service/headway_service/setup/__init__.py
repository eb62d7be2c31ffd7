"""The pages that create the App and follow its installation."""

from flask import Blueprint, Flask
from flask.typing import ResponseReturnValue

from headway.runtime import Runtime
from headway_service.setup.installed import installed_routes
from headway_service.setup.pages import CALLBACK_PATH, SETUP_PATH, page

_LINK = "SETUP_LINK"


def register_setup(app: Flask, runtime: Runtime) -> None:
    app.register_blueprint(installed_routes(runtime))
    if runtime.app:
        app.register_blueprint(_closed_routes())
        return
    from headway_service.setup.guide import Guide  # of no use once there is an App

    guide = Guide(runtime)
    app.register_blueprint(guide.routes())
    app.config[_LINK] = guide.link


def setup_link(app: Flask) -> str | None:
    """The one-time link, from its path on. There is none if the service started with an App."""
    link: str | None = app.config.get(_LINK)
    return link


def _closed_routes() -> Blueprint:
    routes = Blueprint("setup", __name__)

    @routes.route(SETUP_PATH, methods=["GET", "POST"])
    @routes.get(CALLBACK_PATH)
    def closed() -> ResponseReturnValue:
        return page("closed", 410)

    return routes
