import graphql
import pytest

from headway_simulator import Simulator
from headway_simulator.graph.execution import SCHEMA
from tests.simulator.stage import REPO, Client
from tests.support import octokit


def signatures(schema, names):
    """Each field, argument, enum value and union member of the named types, as a line of text."""
    for name in names:
        kind = schema.type_map[name]
        yield from (f"{name}.{value}" for value in getattr(kind, "values", ()))
        yield from (f"{name} = {member}" for member in getattr(kind, "types", ()))
        yield from (f"{name} is {interface}" for interface in getattr(kind, "interfaces", ()))
        for field_name, field in getattr(kind, "fields", {}).items():
            yield f"{name}.{field_name}: {field.type}".replace("WideInt", "Int")
            for argument_name, argument in getattr(field, "args", {}).items():
                yield f"{name}.{field_name}({argument_name}: {argument.type})"


def test_the_graphql_schema_is_part_of_githubs():
    names = [name for name, kind in SCHEMA.type_map.items() if not graphql.is_introspection_type(kind)]
    names.remove("WideInt")
    assert set(signatures(SCHEMA, names)) - set(signatures(octokit.graphql_schema(), names)) == set()


def test_the_traffic_check_names_each_disagreement(tmp_path):
    with Simulator(tmp_path) as github:
        github.create_repository("acme/shop", collaborators={"maintainer": "write"})
        github.install(github.register_app("headway", webhook_url="https://headway.example.com"), ["acme/shop"])
        maintainer = Client(github, github.add_user("maintainer").token)
        maintainer.get(REPO)
        github.webhooks.wait_idle()
        octokit.check_traffic(github)
        del github.requests[0].response_body["owner"]["login"]
        del github.webhooks.sent[0].payload["sender"]
        maintainer.post(f"{REPO}/labels", 422, name=1)
        maintainer.get(f"{REPO}/labels?colour=red")
        maintainer.get(f"{REPO}/nothing", 404)
        maintainer.graphql("{viewer{nickname}}")
    with pytest.raises(AssertionError) as failure:
        octokit.check_traffic(github)
    for part in (
        "reply $.owner",
        "'sender' is a required",
        "request $.name",
        "'colour'",
        "no such route",
        "nickname",
    ):
        assert part in str(failure.value)


def test_all_example_payloads_are_offered():
    events = [event for event, _ in octokit.example_payloads()]
    assert (len(events), len(set(events))) == (329, 58)
