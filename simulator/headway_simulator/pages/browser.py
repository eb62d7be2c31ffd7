"""What the pages share: templates, the signed-in user, and the way back to the App's own site."""

import functools
from urllib.parse import urlencode, urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined
from werkzeug import Response
from werkzeug.utils import redirect

from headway_simulator.errors import Refusal
from headway_simulator.model.accounts import Account
from headway_simulator.world import World


@functools.cache
def _templates() -> Environment:
    return Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)


def render(template: str, status: int = 200, **context: object) -> Response:
    return Response(_templates().get_template(template).render(context), status, mimetype="text/html")


def signed_in_user(world: World) -> Account:
    if world.browser_user is None:
        raise Refusal(401, "Nobody is signed in. Set `Simulator.browser_user`.")
    return world.browser_user


def send_back(url: str, **query: object) -> Response:
    given = urlencode({name: value for name, value in query.items() if value})
    return redirect(f"{url}{'&' if urlsplit(url).query else '?'}{given}")
