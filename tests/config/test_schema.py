"""The published JSON Schema says what the code does."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from headway.config.policy import Policy
from headway.config.yaml_file import ConfigError, parse

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/headway.schema.json").read_text())


def test_the_published_schema_is_the_one_that_the_code_gives(headway):
    Draft202012Validator.check_schema(SCHEMA)
    assert json.loads(headway("config", "schema")[1]) == SCHEMA, "run: headway config schema > docs/headway.schema.json"


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("", True),
        ("exclude:", True),
        (Policy().model_dump_json(), True),
        ("path_instructions: [{paths: [src/], instructions: Mind the locks.}]", True),
        ("exlude:", False),
        ("reviewers: main", False),
        ("max_rounds: 0", False),
        ("auto_review: often", False),
        ("exclude: ['']", False),
        ("path_instructions: [{paths: [], instructions: x}]", False),
        ("path_instructions: [{paths: [src/], instructions: }]", False),
        ("[]", False),
    ],
)
def test_schema_and_parser_give_the_same_verdict(text, is_valid):
    try:
        parsed = bool(parse(Policy, text.encode(), "headway.yml"))
    except ConfigError:
        parsed = False
    assert (parsed, Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(text))) == (is_valid, is_valid)
