"""Who may do what."""

from headway.model.snapshot import Actor


class Refused(Exception):
    """An action was not carried out, and has changed nothing. The message is for whoever asked."""


class NotAllowed(Refused):
    pass


def require_maintainer(actor: Actor) -> None:
    if not actor.is_maintainer:
        raise NotAllowed("Headway's commands and its label need write access to this repository.")
