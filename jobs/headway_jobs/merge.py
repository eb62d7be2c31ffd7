"""Sends a merge that has been decided, and follows the merge queue."""

from sqlalchemy import delete

from headway.actions.merge import conclude
from headway.github.errors import Rejected
from headway.github.repository import RepositoryClient
from headway.model.merging import MergeState
from headway.model.snapshot import Snapshot
from headway.model.tasks import Task
from headway.store.merges import GroupMemberRow, MergeRow
from headway.store.subjects import lock_pull, open_pulls
from headway_jobs.job import Job, PutOff

_WAIT_FOR_SYNC = 0.5


def send_merge(job: Job, github: RepositoryClient, snapshot: Snapshot, decided: MergeRow) -> None:
    """The head is pinned, so a repeat is harmless. Whatever happens, the next sync reads what became of it."""
    commit = rejection = None
    try:
        if decided.method == "queue":
            github.enqueue(snapshot.node_id, decided.head)
        else:
            commit = github.merge(snapshot.glance.number, decided.head, decided.method or "")
    except Rejected as error:
        rejection = str(error)
    with job.write() as tx:
        pull, row = lock_pull(tx, decided.subject_id), tx.get_one(MergeRow, decided.id)
        row.rejection, row.merge_commit = rejection, commit
        if rejection is None:
            conclude(tx, pull, row, MergeState.MERGED if commit else MergeState.QUEUED)
        tx.owe(Task.SYNC, pull.repository_id, pull.number)


def follow_queue(job: Job, repository_id: int, branch: str) -> None:
    """A group holds its own pull request and all those before it."""
    with job.read() as session:
        repository = job.repository(session, repository_id)
    entries = job.runtime.github(repository).queue(branch)
    with job.write() as tx:
        pulls = {pull.number: pull for pull in open_pulls(tx, repository_id)}
        unknown = [entry.number for entry in entries if entry.number not in pulls]
        for number in unknown:
            tx.owe(Task.SYNC, repository_id, number)
        if not unknown:
            ours = GroupMemberRow.subject_id.in_([pull.id for pull in pulls.values()])
            tx.execute(delete(GroupMemberRow).where(ours, GroupMemberRow.base_branch == branch))
            for position, entry in enumerate(entries, 1):
                if entry.group_sha:
                    tx.add_all(
                        GroupMemberRow(
                            group_sha=entry.group_sha,
                            subject_id=pulls[one.number].id,
                            head=one.head,
                            base_branch=branch,
                        )
                        for one in entries[:position]
                    )
                    tx.owe(Task.CHECK, repository_id, entry.group_sha)
    if unknown:
        raise PutOff(_WAIT_FOR_SYNC)
