"""Files as people save them are read, and a mistake is named with its line."""

import pytest

from headway.config.operator import OperatorConfig
from headway.config.policy import Policy
from headway.config.yaml_file import MAX_BYTES, ConfigError, parse

TEXT = "auto_review: true\nexclude:\n  - docs/**\n  - résumé.md\n"


def read(content, model=Policy):
    return parse(model, content if isinstance(content, bytes) else content.encode(), "headway.yml").value


def mistakes(content, model=Policy):
    with pytest.raises(ConfigError) as raised:
        read(content, model)
    return [(mistake.line, mistake.message) for mistake in raised.value.mistakes]


SAVED = {
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "comments": "# Ours\n" + TEXT.replace("\n", "  # why\n"),
    "document marker": f"---\n{TEXT}...\n",
    "no last line end": TEXT.strip(),
    "another word for true": TEXT.replace("true", "Yes"),
    "entries commented out": f"{TEXT}include:\n#  - src/\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_means_the_same_however_it_was_saved(content):
    assert read(content) == Policy(auto_review=True, exclude=("docs/**", "résumé.md"))


@pytest.mark.parametrize("content", ["", "\ufeff", "\r\n", "# nothing yet\n", "---\n"])
def test_an_empty_file_sets_nothing(content):
    assert read(content).model_fields_set == set()


def test_a_value_is_read_as_it_was_typed():
    policy = read("trusted_authors: [no, 1234]\nexclude: [2024-01-01]\nmax_rounds: 010")
    assert (policy.trusted_authors, policy.exclude, policy.max_rounds) == (("no", "1234"), ("2024-01-01",), 10)
    lint = read("reviewers: {lint: {harness: command, argv: [x, 1.10], env: {CI: true}}}", OperatorConfig)
    assert (lint.reviewers["lint"].argv, lint.reviewers["lint"].env) == (("x", "1.10"), {"CI": "true"})


def test_anchors_and_merges_spare_repetition():
    text = "reviewers:\n  a: &a {harness: builtin, model: 'x:y'}\n  b: {<<: *a, effort: low}\n"
    second = read(text, OperatorConfig).reviewers["b"]
    assert (second.model, second.effort) == ("x:y", "low")


MISTAKES = {
    "duplicate key": ("no_ci: true\n\nno_ci: false", 3, "`no_ci` is given twice, first on line 1"),
    "misspelt key": ("# Ours\r\nno_ci: true\r\nauto-reveiw: true", 3, "did you mean `auto_review`?"),
    "misspelt blank key": ("exlude:\n", 1, "`exlude` is not a key; did you mean `exclude`?"),
    "misspelt inner key": ("path_instructions:\n- paths: [a]\n  instructions: b\n  pahts: [c]", 4, "mean `paths`?"),
    "a workflow": ("on: push", 1, "`on` is not a key"),
    "no mapping": ("false", 1, "should hold lines of the form `key: value`"),
    "no list": ("reviewers: main", 1, "should be a list"),
    "no boolean": ("auto_review: ture", 1, "should be `true` or `false`"),
    "no number": ("max_rounds: true", 1, "should be a valid integer"),
    "blank entry": ("exclude:\n  - a\n  -\n", 3, "has an entry with no value"),
    "bare star": ("exclude:\n  - *.lock", 2, "in quotes"),
    "bare negation": ("exclude:\n  - !uv.lock", 2, "in quotes"),
    "negation that YAML would drop": ("exclude:\n  - ! uv.lock", 2, "in quotes"),
    "bare mention": ("trusted_authors: [@bot]", 1, "in quotes"),
    "bare bot": ("trusted_authors: [dependabot[bot]]", 1, "in quotes"),
    "tag": ("no_ci: !!bool maybe", 1, "begins a tag"),
    "open quote": ('exclude: ["a]\nno_ci: true\n', 1, "quoted scalar"),
    "missing colon": ("no_ci: true\nauto_review true\nmax_rounds: 3", 2, "could not find expected ':'"),
    "tab": ("exclude:\n\t- a", 2, "indent with spaces"),
    "no-break space": ("no_ci: true\nauto_review:\xa0true\nmax_rounds: 3", 2, "no-break space"),
    "code fence": ("```yaml\nno_ci: true\n```", 1, "code fence"),
    "second document": ("no_ci: true\n---\n", 2, "take out this `---`"),
    "Latin-1": (TEXT.encode("latin-1"), 4, "save the file as UTF-8"),
    "bad escape": ('exclude: ["\\UFFFFFFFF"]', 1, "not valid YAML"),
    "deep nesting": ("exclude: " + "[" * 30 + "]" * 30, 1, "nested more than 20 deep"),
    "nesting beyond the stack": ("exclude:\n" + "- " * 5000 + "a", 1, "nested more than 20 deep"),
    "alias loop": ("exclude: &a [*a]", 1, "nested more than 20 deep"),
    "too large": ("#" * (MAX_BYTES + 1), 1, "over the limit of 256 KB"),
}


@pytest.mark.parametrize(("content", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_named_with_its_line(content, line, words):
    ((found_line, message),) = mistakes(content)
    assert words in message
    assert found_line == line


@pytest.mark.parametrize("level", ["[{aliases}]", "{{<<: [{aliases}]}}"], ids=["lists", "merges"])
def test_an_alias_bomb_is_refused_before_it_is_written_out(level):
    lines = ["l0: &l0 {a: b}"]
    lines += [f"l{n}: &l{n} " + level.format(aliases=", ".join([f"*l{n - 1}"] * 30)) for n in range(1, 9)]
    assert mistakes("\n".join(lines)) == [(1, "it holds more than 20,000 values")]


@pytest.mark.parametrize(
    ("reviewer", "words"),
    [
        ("", "`reviewers.main` should hold lines"),
        ("{harness: }", "`reviewers.main` needs `harness`"),
        ("{harness: BUILTIN}", "did you mean `builtin`?"),
        ("{harness: command, argv: [x], sandbx: none}", "did you mean `sandbox`?"),
    ],
)
def test_a_reviewer_is_never_dropped_in_silence(reviewer, words):
    ((line, message),) = mistakes(f"reviewers:\n  main: {reviewer}\n", OperatorConfig)
    assert line == 2
    assert words in message
