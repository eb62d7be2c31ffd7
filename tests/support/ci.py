"""Another App that reports checks."""

import itertools

from headway_cli.demo.person import Person

_numbers = itertools.count(1)


class CI:
    def __init__(self, repo):
        github = repo.stage.github
        self.repo = repo
        self.app = github.register_app(f"ci{next(_numbers)}", {"checks": "write", "statuses": "write"})
        token = github.installation_token(github.install(self.app, [repo.full_name]))
        self._bot = Person(f"{self.app.slug}[bot]", token, github.api_url)

    def reports(self, sha, conclusion, name="tests", log=None, settle=True, **output):
        """A conclusion of None leaves the run in progress."""
        run = self._bot.call("POST", f"{self.repo.root}/check-runs", name=name, head_sha=sha, status="queued")
        if log:
            self.repo.stage.github.attach_log(run["id"], log, workflow="CI")
        self.finishes(run, conclusion, settle, **output)
        return run

    def finishes(self, run, conclusion, settle=True, **output):
        state = {"conclusion": conclusion} if conclusion else {"status": "in_progress"}
        output = {"title": run["name"], "summary": "The run is over.", **output}
        self._bot.call("PATCH", f"{self.repo.root}/check-runs/{run['id']}", output=output, **state)
        if settle:
            self.repo.settle()

    def sets_status(self, sha, state, context="build"):
        self._bot.call("POST", f"{self.repo.root}/statuses/{sha}", state=state, context=context)
        self.repo.settle()
