import os

import pytest

from headway_cli.failure import Failure
from headway_cli.main import app


@pytest.fixture
def headway(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, and returns its exit status and what it said."""
    for name in [name for name in os.environ if name.startswith("HEADWAY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HEADWAY_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            return app(list(arguments)) or 0, capsys.readouterr().out
        except Failure as failure:
            return failure.status, str(failure)

    return run
