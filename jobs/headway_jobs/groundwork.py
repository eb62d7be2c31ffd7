"""Reads a pull request's policy and change from the mirror."""

from headway.actions.track import Groundwork
from headway.config.operator import OperatorConfig
from headway.config.policy import POLICY_FILES
from headway.config.yaml_file import ConfigError
from headway.git.mirror import Mirror
from headway.git.repository import UnrelatedHistories
from headway.model.snapshot import Branch, Snapshot
from headway.render.markdown import fenced


def base_ref(base: Branch) -> dict[str, str]:
    """In hex, since branches `a` and `a/b` can follow one another, and two such refs cannot coexist."""
    return {f"base/{base.name.encode().hex()[:200]}": base.tip}


def lay_groundwork(mirror: Mirror, config: OperatorConfig, snapshot: Snapshot, is_wanted: bool) -> Groundwork:
    """A pull request's own commits are fetched only if a review of it may be wanted."""
    glance, default = snapshot.glance, snapshot.default_branch
    commits = {**base_ref(glance.base), f"pull/{glance.number}": glance.head}
    mirror.require({"default": default.tip, **(commits if is_wanted else {})})
    problem = None
    try:
        policy = config.policy_for(snapshot.full_name, mirror.files(default.tip, POLICY_FILES))
    except ConfigError as error:
        policy = config.policy_for(snapshot.full_name, {})
        problem = (
            "The configuration on the default branch has a mistake. Mend it there, and the review goes ahead; "
            f"`headway config check` tests the file.\n\n{fenced(str(error))}"
        )
    if not is_wanted:
        if not policy.auto_review:
            return Groundwork(policy, None, problem)
        mirror.require(commits)
    try:
        return Groundwork(policy, mirror.change(glance.head, glance.base.tip), problem)
    except UnrelatedHistories:
        return Groundwork(
            policy, None, "The head and the base have no commit in common. Rebase the branch on its base."
        )
