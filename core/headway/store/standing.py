"""Gathers what the verdict rule needs."""

from sqlalchemy.orm import Session

from headway.model.posts import ReviewPost
from headway.model.review import ReviewPass, Standing
from headway.rules.verdicts import current_passes, judge
from headway.store.findings import findings_of
from headway.store.passes import passes_of
from headway.store.posts import PostState, review_posts
from headway.store.subjects import SubjectRow


def current_passes_of(session: Session, subject: SubjectRow) -> dict[str, ReviewPass]:
    return current_passes(passes_of(session, subject.id), subject.change, subject.epoch, subject.policy.filters)


def standing_of(session: Session, subject: SubjectRow, *, as_if_posted: bool = False) -> Standing:
    """A verdict counts only once the review that goes with it is on GitHub."""
    posts = [] if as_if_posted else review_posts(session, subject.id)
    latest = next(
        (row for row in reversed(posts) if isinstance(row.post, ReviewPost) and row.post.commit == subject.head),
        None,
    )
    return judge(
        current_passes_of(session, subject),
        findings_of(session, subject.id),
        required=subject.policy.reviewers,
        problem=subject.problem or (latest.refusal if latest else None),
        is_posting=latest is not None and latest.state is PostState.OWED,
        is_paused=subject.is_paused,
    )
