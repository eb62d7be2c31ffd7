import pytest

from headway.rules.commands import Command, parse_command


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
        ("> quoted\n/headway review", None),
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
    assert parse_command(body, "my-app") == command


def test_a_phones_dash_is_two_hyphens():
    assert parse_command("/headway review \u2014rerun", "app").words == ["--rerun"]
