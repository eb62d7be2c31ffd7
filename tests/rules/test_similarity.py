import json
import random
import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.rules.similarity import same_issue_pairs

LEAK = "File handle leaks in `load_invoice`\nThe file is opened but never closed when parsing raises."
LEAK_REWORDED = "`load_invoice` does not close the file\nIf parsing fails, the opened handle is leaked."
ROUNDING = "`load_invoice` rounds totals wrongly\nAmounts are converted to float, so cents are lost."
ROUNDING_REWORDED = "Float conversion loses cents\nUse Decimal for amounts, or the totals are rounded."

SAME = {
    "reworded": (LEAK, LEAK_REWORDED),
    "only one names the function": (ROUNDING, ROUNDING_REWORDED),
    "terse and detailed": (
        "SQL injection in search_orders",
        "`search_orders` builds its SQL by string formatting\n"
        "The `term` argument goes into the query unescaped, which allows injection. Bind it as a parameter.",
    ),
    "a name and its words": (
        "`retryCount` is never incremented, so the loop spins forever",
        "Infinite loop: nothing increments the count of retries",
    ),
    "another severity and line": (
        "**Major:** Division by zero on line 12 when `items` is empty",
        "[minor] An empty items list makes line 40 divide by zero",
    ),
    "a linter's message, repeated": ("F401 `os` imported but unused", "F401 `os` imported but unused"),
    "nothing but code": ("```\ntotal = price * count\n```", "```\ntotal = price * count\n```"),
    "russian": ("Файл не закрывается при ошибке разбора", "При ошибке разбора файл остаётся открытым"),
    "chinese": ("解析失败时文件句柄没有关闭", "文件句柄在解析失败后泄漏"),
}

FOOTER = (
    "\n<details><summary>Prompt for agents</summary>Verify this finding against the branch, apply the "
    "smallest patch, keep formatting, and run the whole test suite.</details>\n<!-- review-bot comment v2 -->"
)
QUOTE = "\n```python\nwith lock:\n    balance = accounts[sender].balance - amount\n    ledger.append(entry)\n```"

DIFFERENT = {
    "two bugs in one function": (LEAK, ROUNDING),
    "two bugs in a function with a long name": (
        "`syncCustomerBillingAddress` swallows timeouts\nA slow gateway is reported as success.",
        "`syncCustomerBillingAddress` logs personal data\nThe street and postcode are written to the log.",
    ),
    "two terse bugs in one function": (
        "`parse_header` ignores the charset",
        "`parse_header` is quadratic",
    ),
    "two bugs about one variable": (
        "`token` is compared with ==\nThe comparison of `token` is not constant-time, which leaks timing.",
        "`token` never expires\nOnce issued, a stolen `token` stays valid for good.",
    ),
    "one sentence about two variables": (
        "`customer` may be None\n`render_receipt` dereferences `customer` without a check.",
        "`coupon` may be None\n`render_receipt` dereferences `coupon` without a check.",
    ),
    "one kind of bug about two variables": (
        "Missing None check on `customer`\n`customer` is None for guests, so this raises AttributeError.",
        "`coupon` can be None\nWithout a discount, reading `coupon.rate` raises AttributeError.",
    ),
    "one kind of bug in two functions": (
        "SQL injection in `search_orders`\nThe search term is formatted into the query.",
        "SQL injection in `delete_user`\nThe id is concatenated into the query string.",
    ),
    "a linter's message about two imports": (
        "F401 `os` imported but unused",
        "F401 `re` imported but unused",
    ),
    "one-letter names": ("Undefined name `x`", "Undefined name `y`"),
    "names without backticks": ("max_width is never validated", "max_height is never validated"),
    "a shared footer": ("The cache never expires" + FOOTER, "Passwords are logged" + FOOTER),
    "a shared quotation": ("Overdrafts are accepted" + QUOTE, "The lock is held too long" + QUOTE),
    "a shared label": (
        "**Potential issue** | Critical\nDeadlock",
        "**Potential issue** | Critical\nOverflow",
    ),
    "no words": ("", " \n"),
}


@pytest.mark.parametrize("texts", SAME.values(), ids=SAME)
def test_two_comments_on_one_problem_match(texts: tuple[str, str]) -> None:
    assert set(same_issue_pairs(texts)) == {(0, 1)}


@pytest.mark.parametrize("texts", DIFFERENT.values(), ids=DIFFERENT)
def test_near_misses_do_not_match(texts: tuple[str, str]) -> None:
    assert same_issue_pairs(texts) == {}


def test_each_problem_keeps_its_own_comments() -> None:
    assert set(same_issue_pairs([LEAK, ROUNDING, LEAK_REWORDED, ROUNDING_REWORDED])) == {(0, 2), (1, 3)}


def test_a_comment_on_two_problems_does_not_join_them() -> None:
    both = "`load_invoice` leaks the opened file handle, and its float amounts lose cents from the totals"
    pairs = same_issue_pairs([LEAK, LEAK_REWORDED, ROUNDING, ROUNDING_REWORDED, both])
    assert {pair for pair in pairs if 4 not in pair} == {(0, 1), (2, 3)}


def test_a_vague_comment_does_not_join_two_variables() -> None:
    pairs = same_issue_pairs(["`os` imported but unused", "`re` imported but unused", "Unused import"])
    assert pairs
    assert (0, 1) not in pairs


def test_a_repeat_is_closer_than_a_rewording() -> None:
    pairs = same_issue_pairs([LEAK, LEAK_REWORDED, LEAK])
    assert pairs[0, 2] == pytest.approx(1)
    assert pairs[0, 1] < pairs[0, 2]


@given(st.lists(st.text() | st.sampled_from([LEAK, LEAK_REWORDED, ROUNDING, QUOTE]), max_size=6))
def test_any_texts_give_ordered_pairs_with_bounded_scores(texts: list[str]) -> None:
    pairs = same_issue_pairs(texts)
    assert set(pairs) <= set(combinations(range(len(texts)), 2))
    assert all(0 < score <= 1 for score in pairs.values())


def test_three_hundred_findings_take_under_a_second() -> None:
    sampler = random.Random(0)
    vocabulary = ["".join(sampler.choices("bcdfgklmnp", k=6)) for _ in range(2000)]
    problems = [" ".join(sampler.sample(vocabulary, 40)) for _ in range(150)]
    started = time.process_time()
    pairs = same_issue_pairs(problems * 2)
    assert time.process_time() - started < 1
    assert set(pairs) == {(i, i + 150) for i in range(150)}


@pytest.mark.parametrize("filler", ["word ", "a", "A", "aB", "a.", "`", "'", "<!--", "![", "*", "\n", "漢"])
def test_a_huge_text_is_matched_by_its_start(filler: str) -> None:
    huge = f"{LEAK}\n{filler * 60_000}"
    started = time.process_time()
    assert set(same_issue_pairs([huge, huge, ROUNDING])) == {(0, 1)}
    assert time.process_time() - started < 0.5


def test_the_benchmark_scores_pairs_from_different_tools(tmp_path: Path) -> None:
    comments = [
        {"tool": "a", "text": LEAK, "issues": [0]},
        {"tool": "a", "text": LEAK, "issues": [1]},
        {"tool": "b", "text": LEAK_REWORDED, "issues": [0]},
        {"tool": "c", "text": ROUNDING, "issues": [0]},
    ]
    file = tmp_path / "comments.json"
    file.write_text(json.dumps([{"pull_request": "https://github.com/acme/shop/pull/1", "comments": comments}]))
    script = Path(__file__).parents[2] / "benchmarks" / "same_issue.py"
    output = subprocess.run([sys.executable, script, file], capture_output=True, text=True, check=True).stdout
    # One right, one wrong and two missed; the two comments by tool "a" are no pair.
    assert json.loads(output.splitlines()[-1]) == {"precision": 0.5, "recall": 0.3333, "f1": 0.4}
