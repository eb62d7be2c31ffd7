import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from headway.render.markdown import clean, clean_line, clean_within, code
from headway.rules.commands import split_commands

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *["`", "``", "```", "~~~", "\n", "\n\n", "\r", " ", "    ", "\\", "*", "**", "_", "|", "-", "- ", "1. ", "> ", "#"],
    *["!", "[", "]", "(", ")", "](http://x/y)", "![a](b)", "[a]: b", "<", ">", "<img src=x>", "<!--", "-->", ":-:"],
    *["<http://x/`>", "&lt;", "&#64;", "&#10;", "@", "@someone", "someone", "/headway review", "\u202e", "suggestion"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@settings(max_examples=1000)
@given(hostile, st.sampled_from([clean, clean_line, lambda text: code(f"x{text}")]))
def test_nothing_live_survives_cleaning_or_swallows_what_follows(text, cleaner):
    posted = f"{cleaner(text)}\n\nThe end."
    tree = SyntaxTreeNode(GITHUB.parse(posted))
    for node in tree.walk(include_self=False):
        assert node.type not in ("image", "link", "html_inline", "html_block", "table")
        assert node.type != "fence" or node.info != "suggestion"
        assert node.type != "text" or not re.search(r"(?<![A-Za-z0-9])@[A-Za-z0-9]", node.content)
    assert tree.children[-1].type == "paragraph"
    assert split_commands(posted, "headway")[0] == []
    assert "\u202e" not in posted


@pytest.mark.parametrize(
    "text",
    [
        "Use `a < b` rather than **this**, in snake_case.",
        "First:\n\n```python\n@cache\ndef f() -> list[int]: ...\n```\n\n- one\n\n- two",
        "Write to me@example.com or see https://example.com/a_b.",
    ],
)
def test_ordinary_text_stays_as_it_is(text):
    assert clean(text) == text


def test_a_title_keeps_its_code_and_stays_on_one_line():
    assert clean_line("# Undefined\n`name` ![a](b)") == "\\# Undefined `name` (image left out)"


def test_a_cut_inside_a_code_block_closes_it():
    cut = clean_within("```\n" + "<img src=x>é\n" * 1000, 500)
    assert len(cut.encode()) < 600
    assert cut.endswith("```\n\n_Cut to fit GitHub's limit._")
