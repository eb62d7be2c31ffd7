"""Installing an App."""

from werkzeug import Request, Response

from headway_simulator.errors import Refusal, not_found
from headway_simulator.installations import install
from headway_simulator.model.accounts import Account, App
from headway_simulator.model.repositories import Repository
from headway_simulator.pages.browser import render, send_back, signed_in_user
from headway_simulator.world import World


def install_app(world: World, request: Request, slug: str) -> Response:
    user = signed_in_user(world)
    app = next((each for each in world.apps if each.slug == slug), None)
    if app is None:
        raise not_found()
    choices = _choices(world, app, user)
    if request.method == "GET":
        return render("install_app.html", app=app, choices=choices)
    account = world.account(request.form.get("account", ""))
    if account is None or account not in choices:
        raise Refusal(403, f"{user.login} cannot install {app.name} on that account.")
    selected = [each for each in choices[account] if each.full_name in request.form.getlist("repository")]
    installation = install(world, app, account, selected, user)
    if app.setup_url is None:
        return render("done.html", message=f"{app.name} was installed on {account.login}.")
    state = request.args.get("state")
    return send_back(app.setup_url, installation_id=installation.id, setup_action="install", state=state)


def _choices(world: World, app: App, user: Account) -> dict[Account, list[Repository]]:
    """Organisation roles are not modelled, so write access to a repository is enough to install there."""
    choices: dict[Account, list[Repository]] = {app.owner: []} if app.owner is user or not app.public else {}
    for repository in dict.fromkeys(world.repositories.values()):
        # A private App can be installed only on the account that owns it.
        allowed = app.public or repository.owner is app.owner
        if allowed and repository.role_of(user) in ("write", "maintain", "admin"):
            choices.setdefault(repository.owner, []).append(repository)
    return choices
