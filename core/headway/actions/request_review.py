"""Asking for a review, calling it off, and starting one that nobody asked for."""

from headway.actions.passes import cancel_passes, reviewers_of, start_passes
from headway.actions.publish import announce, show_standing
from headway.actions.rights import Refused, require_maintainer
from headway.config.operator import OperatorConfig
from headway.model.posts import Reply
from headway.model.review import Origin
from headway.model.snapshot import Actor
from headway.render import replies
from headway.rules.triggers import Automatic, Circumstances, decide_automatic, decide_request
from headway.store.audit import audit
from headway.store.database import Transaction
from headway.store.posts import owe_post
from headway.store.standing import current_passes_of, standing_of
from headway.store.subjects import PullRow


def request_review(
    tx: Transaction, config: OperatorConfig, actor: Actor, pull: PullRow, *, rerun: bool = False
) -> None:
    require_maintainer(actor)
    if not pull.is_open:
        raise Refused("This pull request is closed. Reopen it to have it reviewed.")
    decision = decide_request(reviewers_of(pull), current_passes_of(tx, pull), rerun)
    if pull.problem:  # the check names it, and the request stands until it is mended
        pull.asked_head, pull.waiting_request = pull.head, actor.login
        show_standing(tx, pull)
    elif decision.start:
        if rerun:
            cancel_passes(tx, pull, f"Started again by {actor.login}.")
        start_passes(tx, config, pull, decision.start, origin=Origin.PERSON, requested_by=actor.login, rerun=rerun)
    elif (standing := standing_of(tx, pull)).problem and not decision.running:
        announce(tx, pull)  # the pass is done, but GitHub refused its review
        show_standing(tx, pull)
    else:
        raise Refused(replies.not_reviewed_again(standing, pull.head, bool(decision.running)))
    pull.rounds, pull.is_paused = 0, False
    audit(tx, actor.login, "review", pull.id, f"{pull.head} again" if rerun else pull.head)


def put_label_on(tx: Transaction, config: OperatorConfig, actor: Actor, pull: PullRow) -> None:
    """A request for this head, and for each later one while the label stays."""
    pull.labelled_by = None
    require_maintainer(actor)
    pull.labelled_by, pull.rounds, pull.is_paused = actor.login, 0, False
    audit(tx, actor.login, "label", pull.id)
    if pull.is_open:
        request_review(tx, config, actor, pull)
        pull.rounds = 1


def cancel_review(tx: Transaction, actor: Actor, pull: PullRow) -> None:
    require_maintainer(actor)
    if not cancel_passes(tx, pull, f"Cancelled by {actor.login}.") and not pull.waiting_request:
        raise Refused("No review is running, so there is nothing to cancel.")
    pull.waiting_request = None
    audit(tx, actor.login, "cancel", pull.id, pull.head)


def review_if_due(tx: Transaction, config: OperatorConfig, pull: PullRow) -> None:
    """For the label, `auto_review` and a request that had to wait. A failed pass is not tried again."""
    current = current_passes_of(tx, pull)
    untried = [name for name in reviewers_of(pull) if name not in current]
    if not pull.is_open:
        return
    if pull.waiting_request and not pull.problem:
        names = decide_request(reviewers_of(pull), current, rerun=False).start
        start_passes(tx, config, pull, names, origin=Origin.PERSON, requested_by=pull.waiting_request)
        return
    decision = decide_automatic(
        Circumstances(
            is_draft=pull.is_draft,
            is_labelled=pull.labelled_by is not None,
            auto_review=pull.policy.auto_review,
            author_is_trusted=pull.author_is_trusted,
            rounds=pull.rounds,
            max_rounds=pull.policy.max_rounds,
        )
    )
    if decision is Automatic.NO or not untried:
        return
    if decision is Automatic.START and not pull.problem:
        pull.rounds, pull.is_paused = pull.rounds + 1, False
        start_passes(tx, config, pull, untried, origin=Origin.AUTO, requested_by=pull.labelled_by)
        return
    if decision is Automatic.PAUSE and not pull.is_paused:
        pull.is_paused = True
        owe_post(tx, pull.id, f"paused:{pull.epoch}", Reply(replies.paused(pull.policy.max_rounds)))
    pull.asked_head = pull.head
    show_standing(tx, pull)
