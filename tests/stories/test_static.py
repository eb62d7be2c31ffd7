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
