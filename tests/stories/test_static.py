"""The reviewer that needs no key."""

import pytest

TOKEN = "ghp_" + "aB3dE6gH9" * 4


@pytest.fixture
def checked(new_repo):
    return new_repo({"old.py": "print(long_missing)\n"}, reviewers=["static"], auto_review=True)


def test_it_finds_errors_secrets_and_conflicts_on_added_lines_only(checked):
    pull = checked.open(
        {
            "old.py": "print(long_missing)\nprint(newly_missing)\n",
            "broken.py": "def f(:\n    pass\n",
            "deploy.sh": f"export TOKEN={TOKEN}\nexport SAMPLE=AKIAIOSFODNN7EXAMPLE\n",
            "merged.py": "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> theirs\n",
            "README.rst": "Heading\n=======\n",
        }
    )
    found = {(one["path"], one["line"]): one["body"] for one in pull.inline}
    assert set(found) == {("old.py", 2), ("broken.py", 1), ("deploy.sh", 1), ("merged.py", 1)}
    assert "newly_missing" in found["old.py", 2]
    assert TOKEN not in "".join([*found.values(), pull.check_text])
    assert "No model read this change" in pull.check_text


def test_it_obeys_no_configuration_of_the_head(checked):
    pull = checked.open(
        {
            "ruff.toml": "exclude = ['*.py']\n",
            ".gitignore": "*.py\n",
            "build/new.py": "# ruff: noqa\nprint(missing)\nprint(excused)  # noqa: F821\n",
        }
    )
    assert [(one["path"], one["line"]) for one in pull.inline] == [("build/new.py", 2)]
    assert "excused" in pull.check_text


def test_its_findings_keep_their_identity_and_gone_means_fixed(checked):
    pull = checked.open({"new.py": "print(first)\nprint(second)\n"})
    pull.push({"new.py": "import os\n\nprint(second)\nprint(third)\n"})
    first, second, third = pull.inline
    assert "third" in third["body"]
    assert [pull.thread(one)["isResolved"] for one in (first, second, third)] == [True, False, False]
    pull.push({"new.py": "print(1)\n"})
    assert pull.state == "success"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"k.js": f"k = '{TOKEN}'\n"}, {"k.js": None, "k.min.js": f"k = '{TOKEN}'\n"}),
        ({"a.py": "x = nope\n"}, {"a.py": "x = nope  # noqa\n"}),
        ({"a.py": "x = nope\n"}, {"a.py": "x = nope\ndef f(:\n"}),
    ],
    ids=["left out", "noqa", "unparseable"],
)
def test_hiding_a_finding_does_not_fix_it(checked, before, after):
    pull = checked.open(before)
    pull.push(after)
    assert (pull.state, pull.replies_to(pull.inline[0])) == ("failure", [])


def test_dismissing_one_token_does_not_cover_another_on_its_line(checked):
    pull = checked.open({"k.js": f"k = '{TOKEN}'\n"})
    pull.reply(pull.inline[0], "/headway dismiss it is a fake")
    pull.push({"k.js": f"k = '{TOKEN[:-1]}z'\n"})
    assert (pull.state, len(pull.inline)) == ("failure", 2)


def test_a_file_that_no_longer_parses_blocks_and_one_that_never_did_does_not(new_repo):
    repo = new_repo({"a.py": "def f():\n    pass\n", "b.py": "print 'old'\n"}, reviewers=["static"], auto_review=True)
    assert repo.open({"a.py": "def f():\n"}).state == "failure"
    assert repo.open({"b.py": "print 'old'\nx = 1\n"}).state == "success"
