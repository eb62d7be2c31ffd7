"""A stateful GitHub over HTTP and real git repositories, for tests, benchmarks and the demo."""

from headway_simulator.model.accounts import Account, App, Installation
from headway_simulator.model.repositories import Repository
from headway_simulator.simulator import Simulator
from headway_simulator.traffic import RequestRecord
from headway_simulator.webhooks import Delivery

__all__ = ["Account", "App", "Delivery", "Installation", "Repository", "RequestRecord", "Simulator"]
