"""The rules on a branch, as classic protection or as a ruleset."""

from dataclasses import dataclass

from headway_simulator.model.accounts import App

MERGE_METHODS = ("merge", "squash", "rebase")


@dataclass(frozen=True)
class RequiredCheck:
    name: str
    app_id: int | None = None  # None: any source will do

    def accepts(self, app: App | None) -> bool:
        return self.app_id is None or (app is not None and app.id == self.app_id)


@dataclass(frozen=True, kw_only=True)
class Protection:
    branch: str
    ruleset: bool
    required_checks: tuple[RequiredCheck, ...]
    required_approvals: int
    up_to_date: bool
    resolve_conversations: bool
    merge_queue: bool
    merge_methods: tuple[str, ...]
    bypass_apps: tuple[App | int | str, ...]

    def binds(self, app: App | None) -> bool:
        return app is None or not {app, app.id, app.slug} & set(self.bypass_apps)
