from headway_simulator.model import nodes
from tests.simulator.stage import REPO, numbered

PULL = f"{REPO}/pulls/1"


def files(stage):
    return {file["filename"]: file for file in stage.bot.get(f"{PULL}/files")}


def test_opening_editing_closing_and_reopening(stage):
    stage.seed()
    stage.checkout.git("push", stage.checkout.remote, f"{stage.base}:refs/heads/release")
    stage.listen()
    opened = stage.open_pull(draft=True)
    assert (opened["draft"], opened["commits"], opened["additions"], opened["changed_files"]) == (
        True,
        1,
        2,
        1,
    )
    stage.outsider.patch(PULL, 403, title="Mine")
    stage.maintainer.patch(PULL, base="release", title="Better", body="Why")
    changes = stage.last("pull_request.edited")["changes"]
    assert (changes["base"]["ref"], changes["title"]) == ({"from": "main"}, {"from": "Change"})
    stage.maintainer.patch(PULL, state="closed")
    stage.maintainer.patch(PULL, 422, base="main")
    sha = stage.checkout.push("topic", {"late.py": "late\n"})
    assert stage.bot.get(PULL)["head"]["sha"] == stage.head
    assert stage.maintainer.patch(PULL, state="open")["head"]["sha"] == sha
    actions = [name.partition(".")[2] for name in stage.heard() if name.startswith("pull_request")]
    assert actions == ["opened", "edited", "closed", "reopened"]


def test_pull_requests_that_cannot_be_opened(stage, pull):
    for head, base in (
        ("topic", "main"),
        ("main", "topic"),
        ("gone", "main"),
        ("topic", "gone"),
        ("x:y", "main"),
    ):
        stage.maintainer.post(f"{REPO}/pulls", 422, title="Change", head=head, base=base)
    assert stage.maintainer.send("POST", f"{REPO}/pulls", data="{").status_code == 400
    stage.bot.get(f"{REPO}/pulls/2", 404)


def test_the_listing_sorts_pages_and_answers_304(stage, pull, monkeypatch):
    stage.checkout.push("second", {"second.py": "second\n"})
    stage.open_pull(head="second")
    first = stage.bot.send("GET", f"{REPO}/pulls?per_page=1")
    second = stage.bot.send("GET", first.links["next"]["url"])
    assert [page.json()[0]["number"] for page in (first, second)] == [2, 1]
    assert "next" not in second.links
    unchanged = {"If-None-Match": second.headers["ETag"]}
    assert stage.bot.send("GET", second.url, headers=unchanged).status_code == 304
    later = nodes.timestamp(4_000_000_000)
    monkeypatch.setattr(nodes, "timestamp", lambda: later)
    stage.maintainer.patch(PULL, title="Renamed")
    assert stage.bot.send("GET", second.url, headers=unchanged).status_code == 200
    assert [each["number"] for each in stage.bot.get(f"{REPO}/pulls?sort=updated&direction=desc")] == [1, 2]
    assert stage.bot.get(f"{REPO}/pulls?state=closed") == []


def test_the_newer_api_version_drops_two_fields(stage, pull):
    newer = stage.bot.send("GET", PULL, headers={"X-GitHub-Api-Version": "2026-03-10"}).json()
    assert stage.bot.get(PULL).keys() - newer.keys() == {"merge_commit_sha", "assignee"}


def test_the_diff_is_three_dot_and_the_base_sha_stays_behind(stage, pull):
    stage.checkout.git("reset", "--hard", stage.base)
    tip = stage.checkout.push("main", {"other.py": "moved on\n"})
    assert list(files(stage)) == ["app.py"]
    shown = stage.bot.pull_fields("baseRefOid baseRef{target{oid}}")
    assert (shown["baseRefOid"], shown["baseRef"]["target"]["oid"]) == (stage.base, tip)


def test_mergeability_follows_the_base(stage, pull):
    def state():
        return tuple(stage.bot.pull_fields("mergeable mergeStateStatus").values())

    stage.checkout.git("reset", "--hard", stage.base)
    stage.checkout.push("main", {"other.py": "moved on\n"})
    assert state() == ("MERGEABLE", "CLEAN")
    stage.repository.protect("main", up_to_date=True)
    assert state() == ("MERGEABLE", "BEHIND")
    stage.checkout.push("main", {"app.py": numbered(line5="conflict")})
    assert state() == ("CONFLICTING", "DIRTY")
    assert stage.bot.get(PULL)["mergeable"] is False
    stage.repository.mergeability_known = False
    assert state() == ("UNKNOWN", "UNKNOWN")


def test_awkward_files_are_listed_and_take_comments(stage):
    odd = '-a "b"\té.py'
    base = {
        "old.py": numbered(),
        "same.py": "same\n",
        "link": "file\n",
        "gone.py": "gone\n",
        "run.sh": "run\n",
    }
    stage.seed(base, {"old.py": None, "new.py": numbered(line5="five"), "same.py": None, "moved.py": "same\n"})
    root = stage.checkout.path
    (root / "link").unlink()
    (root / "link").symlink_to("new.py")
    (root / "run.sh").chmod(0o755)
    (root / "module").mkdir()
    stage.checkout.git("update-index", "--add", "--cacheinfo", f"160000,{stage.base},module")
    latin = b"caf\xe9\r\n\x0c\xe2\x80\xa8\ndiff --git a b\nlast"
    stage.checkout.push("topic", {odd: "odd\n", "nul.c": b"a\0b\n", "latin.txt": latin, "gone.py": None, "empty": ""})
    stage.open_pull()
    listed = files(stage)
    assert {name for name, file in listed.items() if "patch" not in file} == {
        "nul.c",
        "moved.py",
        "run.sh",
        "empty",
    }
    assert (listed["new.py"]["status"], listed["new.py"]["previous_filename"]) == ("renamed", "old.py")
    assert listed["module"]["patch"] == f"@@ -0,0 +1 @@\n+Subproject commit {stage.base}"
    assert listed["latin.txt"]["additions"] == 4
    spots = [(odd, 1, "RIGHT"), ("latin.txt", 4, "RIGHT"), ("new.py", 5, "RIGHT"), ("link", 1, "RIGHT")]
    comments = [{"path": p, "line": n, "side": s, "body": "Here"} for p, n, s in [*spots, ("gone.py", 1, "LEFT")]]
    stage.bot.post(f"{PULL}/reviews", 200, event="COMMENT", body="Review", comments=comments)
    for path, line in (("nul.c", 1), ("latin.txt", 5), ("old.py", 5), ("moved.py", 1)):
        comment = {"path": path, "line": line, "body": "Here"}
        stage.bot.post(f"{PULL}/reviews", 422, event="COMMENT", body="Review", comments=[comment])


def test_hunks_one_hidden_line_apart_are_joined(stage):
    stage.seed(head={"app.py": numbered(line5="a", line13="b", line22="c")})
    stage.open_pull()
    assert files(stage)["app.py"]["patch"].count("@@ -") == 2
    diff = stage.bot.send("GET", PULL, headers={"Accept": "application/vnd.github.diff"})
    assert diff.text.startswith("diff --git a/app.py b/app.py\n")


def test_an_oversized_file_has_no_patch_and_takes_no_comment(stage):
    stage.seed(head={"huge.txt": numbered(20_001)})
    stage.open_pull()
    assert "patch" not in files(stage)["huge.txt"]
    comment = {"path": "huge.txt", "line": 1, "body": "Here"}
    refusal = stage.bot.post(f"{PULL}/reviews", 422, event="COMMENT", body="Review", comments=[comment])
    assert "diff too large" in refusal["errors"][0]
    diff = stage.bot.send("GET", PULL, headers={"Accept": "application/vnd.github.diff"})
    assert (diff.status_code, diff.json()["errors"][0]["code"]) == (406, "too_large")
