import pytest

from headway_simulator import Simulator
from tests.simulator.stage import Stage, receiving
from tests.support import octokit


@pytest.fixture
def stage(request, tmp_path):
    """An empty repository with the App installed. All traffic is held against GitHub's schemas afterwards."""
    enterprise = getattr(request, "param", None) == "enterprise"
    with receiving() as receiver, Simulator(tmp_path / "github", enterprise) as github:
        yield Stage(github, tmp_path, receiver)
        github.webhooks.wait_idle()
    octokit.check_traffic(github, bad_requests=True)


@pytest.fixture
def pull(stage):
    """Pull request 1, which changes lines 5 and 30 of `app.py`. Webhooks are sent from here on."""
    stage.seed()
    opened = stage.open_pull()
    stage.listen()
    return opened
