"""Runs one pass."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import structlog

from headway.actions.passes import begin_pass, fail_pass, finish_pass, lock_active_pass, reviewers_of
from headway.actions.publish import show_standing
from headway.config.policy import Policy
from headway.config.reviewers import Reviewer
from headway.git.mirror import Mirror
from headway.git.repository import GitError
from headway.github.errors import GitHubError
from headway.harnesses.external import AnswerNeeded
from headway.harnesses.registry import make_harness
from headway.model.events import RepositoryRef
from headway.model.finding import Finding, FindingStatus
from headway.model.review import PassState, ReviewFailed, ReviewPass
from headway.process import Cancelled, DeadlinePassed, Leash
from headway.review.answer import Answer
from headway.review.engine import Brief, carry_over, review
from headway.rules.secrets import redact
from headway.store.findings import findings_of, findings_on_same_commits
from headway.store.passes import PassRow, passes_of, state_of
from headway.store.subjects import PullRow
from headway_jobs.job import Job, PutOff
from headway_jobs.outside import hand_over

_PROGRESS_INTERVAL = 15
_MAX_ATTEMPTS = 4

log = structlog.get_logger()


def run_pass(job: Job, pass_id: int) -> None:
    with job.write() as tx:
        if not (active := lock_active_pass(tx, pass_id)):
            return
        pull, row = active
        repository = job.repository(tx, pull.repository_id)
        reviewer = job.runtime.config.realise(row.variant)
        if reviewer is None:
            fail_pass(tx, pull, row, "This runner's configuration has no such reviewer. Give all the same file.")
            return
        if job.lease.attempt > _MAX_ATTEMPTS:  # each attempt may have cost money
            fail_pass(tx, pull, row, f"The pass broke off {_MAX_ATTEMPTS} times. Headway's log has the cause.")
            return
        begin_pass(tx, row, reviewer.deadline_minutes * 60)
    try:
        brief, inherited = _brief(job, repository, pull, row, reviewer)
        leash = Leash(row.deadline_at or 0, partial(_is_called_off, job, pass_id))
        leash.check()
        if row.carried_from and brief.earlier:
            outcome = carry_over(brief, brief.earlier)
        else:
            outcome = review(brief, make_harness, leash, _progress_reporter(job, pass_id))
    except Cancelled:
        if job.runtime.stopping.is_set():
            raise PutOff(0) from None
    except AnswerNeeded as needed:
        hand_over(job, pass_id, reviewer, needed.prompt)
    except DeadlinePassed:
        expire_pass(job, pass_id)
    except ReviewFailed as failure:
        _fail(job, pass_id, str(failure))
    except (GitError, GitHubError):
        raise  # these pass, so the task is tried again
    except Exception as error:
        log.exception("the reviewer crashed")
        _fail(
            job,
            pass_id,
            f"Headway ran into an error of its own (`{type(error).__name__}`). Its log has the details.",
        )
    else:
        with job.write() as tx:
            if active := lock_active_pass(tx, pass_id):
                finish_pass(tx, *active, outcome, inherited)


def expire_pass(job: Job, pass_id: int) -> None:
    """Also a task of its own, due at the deadline, in case the pass's runner is gone."""
    _fail(
        job,
        pass_id,
        "The reviewer returned nothing by its deadline. Comment `/headway review` to try again, "
        "or have Headway's operator raise `deadline_minutes`.",
    )


def _fail(job: Job, pass_id: int, cause: str) -> None:
    with job.write() as tx:
        if active := lock_active_pass(tx, pass_id):
            fail_pass(tx, *active, redact(cause, job.runtime.secrets))


def _brief(
    job: Job, repository: RepositoryRef, pull: PullRow, row: PassRow, reviewer: Reviewer
) -> tuple[Brief, list[Finding]]:
    """And the findings that the pull request takes over from others with the same commits."""
    runtime, change = job.runtime, row.change
    mirror = runtime.mirror(repository)
    trusted = pull.trusted_commit or change.merge_base
    mirror.require({"default": trusted, f"pull/{pull.number}": change.head})
    commits = mirror.commits(change)
    with job.read() as session:
        known = findings_of(session, pull.id)
        others = findings_on_same_commits(session, pull, commits, change.code)
        earlier = _pass_to_build_on(passes_of(session, pull.id), row, pull.policy)
    known_ids = {finding.id for finding in known}
    inherited = [
        replace(finding, status=FindingStatus.OPEN, recurrences=0)
        for finding in {one.id: one for one in others if one.id not in known_ids}.values()
    ]
    _recover_history(mirror, pull, earlier)
    mirror.keep(f"reviewed/{pull.number}", change.head)
    brief = Brief(
        repository=mirror,
        change=change,
        name=row.reviewer,
        reviewer=reviewer,
        policy=pull.policy,
        trusted_commit=trusted,
        purpose=pull.purpose,
        known=[*known, *inherited],
        colleagues=[name for name in reviewers_of(pull) if name != row.reviewer],
        earlier=earlier,
        read_policy=partial(runtime.config.policy_for, repository.full_name),
        secrets=runtime.secrets,
        hidden=runtime.settings.secret_paths(),
        outside_answer=Answer.model_validate_json(row.answer) if row.answer else None,
    )
    return brief, inherited


def _pass_to_build_on(passes: list[ReviewPass], row: PassRow, policy: Policy) -> ReviewPass | None:
    """The reviewer's latest pass that left nothing unread. None has the whole change read."""
    own = [one for one in reversed(passes) if one.reviewer == row.reviewer and one.state is PassState.FINISHED]
    if row.carried_from:
        return own[0]
    earlier = next((one for one in own if one.harness == row.harness and not one.coverage.unread), None)
    # Where a rebase carries no verdict, it is this review that must catch a clash with the new base.
    is_rebased = earlier and earlier.change.base_tree != row.change.base_tree
    return None if row.rerun or (is_rebased and not policy.carries_verdicts) else earlier


def _recover_history(mirror: Mirror, pull: PullRow, earlier: ReviewPass | None) -> None:
    """Another runner may have done the last round. If its head is gone, everything is reviewed."""
    if earlier:
        with suppress(GitError):
            mirror.require({f"earlier/{pull.number}": earlier.change.head})


def _is_called_off(job: Job, pass_id: int) -> bool:
    if job.runtime.stopping.is_set():
        return True
    with job.read() as session:
        return not state_of(session, pass_id).is_active


def _progress_reporter(job: Job, pass_id: int) -> Callable[[int, int], None]:
    """Seldom enough that a quick review costs no extra request."""
    reported_at = time.monotonic()

    def report(done: int, parts: int) -> None:
        nonlocal reported_at
        if done < parts and time.monotonic() - reported_at >= _PROGRESS_INTERVAL:
            reported_at = time.monotonic()
            with job.write() as tx:
                if active := lock_active_pass(tx, pass_id):
                    active[1].note = f"{done} of {parts} parts read"
                    show_standing(tx, active[0])

    return report
