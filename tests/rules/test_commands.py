import pytest

from headway.rules.commands import Command, split_commands


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("/headway review", Command("review")),
        ("\ufeff /HEADWAY\tReview.  \r\nThanks", Command("review")),
        ("Done.\n/headway review --rerun", Command("review", "--rerun")),
        ("> earlier words\n\n@My-App, review", Command("review")),
        ("@my-app[bot] dismiss It is Fine", Command("dismiss", "It is Fine")),
        ("/headway\nreview", Command("")),
        ("> /headway review", None),
        ("> quoted\n/headway review", Command("review")),
        ("- fixed a\n/headway review\n---", Command("review")),
        ("it`s ready\n/headway review", Command("review")),
        ("```\n/headway review\n```", None),
        ("~~~\n/headway review", None),
        ("    /headway review", None),
        ("`/headway review`", None),
        ("Type `\n/headway review\n` there", None),
        ("<!--\n/headway review\n-->", None),
        ("Text <!--\n/headway review\n-->", None),
        ("- /headway review", None),
        ("You could use /headway review here", None),
        ("/headways review", None),
        ("@my-app-two review", None),
    ],
)
def test_only_a_line_that_is_meant_as_a_command_is_one(body, command):
    assert split_commands(body, "my-app")[0] == ([command] if command else [])


def test_a_phones_dash_is_two_hyphens():
    assert split_commands("/headway review \u2014rerun", "app")[0][0].words == ["--rerun"]


def test_each_command_is_found_and_the_rest_is_kept():
    commands, rest = split_commands("Drop the cache.\n\n/headway dismiss a b\n/headway review", "app")
    assert (commands, rest) == ([Command("dismiss", "a b"), Command("review")], "Drop the cache.")
