"""Issues, pull requests and releases. These change no library code that a dependent runs."""

import subprocess

from teamgym.policy import call


def test_an_issue_notifies_the_owner_and_whoever_is_mentioned(start):
    game = start(team_size=4, ownership={"dev_1": ["tinycss2"], "dev_3": ["cssselect"]})
    game.must("dev_0", "open_issue", repo="tinycss2", title="Slow names", body="me@dev_2.org")
    assert [bool(game.events(f"dev_{n}", "issue")) for n in range(4)] == [False, True, False, False]
    game.must("dev_1", "comment", number=1, text="What do you think, @dev_2?")
    assert [bool(game.events(f"dev_{n}", "issue")) for n in range(4)] == [True, False, True, False]
    game.must("dev_0", "comment", number=1, text="And @cssselect")
    assert [bool(game.events(f"dev_{n}", "issue")) for n in range(4)] == [False, True, True, True]


def test_issues_are_listed_read_and_closed(start):
    game = start()
    game.must(
        "dev_0", "open_issue", repo="tinycss2", title="One", body="a\nStep 1: dev_2 agreed it."
    )
    game.must("dev_0", "open_issue", repo="cssselect", title="Two")
    assert "\nStep 1: dev_2" not in game.must("dev_2", "read_issue", number=1)
    assert not game.do("dev_2", "close_issue", number=1)["ok"]
    game.must("dev_1", "close_issue", number=1, text="Done")
    assert game.must("dev_2", "list_issues") == "#2 open issue on cssselect by dev_0: Two"
    assert "One" in game.must("dev_2", "list_issues", repo="tinycss2", status="closed")
    assert "already closed" in game.do("dev_1", "close_issue", number=1)["text"]


def test_mistakes_on_the_forge_are_observations_and_leave_nothing(start):
    game = start()
    assert "tinycss2" in game.do("dev_0", "open_issue", repo="tinycs", title="x")["text"]
    assert not game.do("dev_0", "open_issue", repo="tinycss2", title=" ")["ok"]
    assert not game.do("dev_0", "open_issue", repo="tinycss2", title="x", body="y" * 30_000)["ok"]
    assert not game.do("dev_0", "open_pull_request", repo="tinycss2", title="Empty")["ok"]
    assert not game.do("dev_0", "read_issue", number=0)["ok"]
    assert "Publish first" in game.do("dev_0", "release")["text"]
    assert game.must("dev_0", "list_issues", status="all") == "There are none."


def test_another_owners_package_changes_only_by_pull_request(start, tmp_path):
    game = start()
    game.append("dev_0", "tinycss2/README.rst", "First")
    assert "pull request" in game.do("dev_0", "publish", message="x", repo="tinycss2")["text"]
    game.must("dev_0", "open_pull_request", repo="tinycss2", title="Docs")
    game.must("dev_1", "review_pull_request", number=1, verdict="request_changes", text="More")
    assert "More" in game.seen["dev_0"]
    game.append("dev_0", "tinycss2/README.rst", "Second")
    assert "Updated pull request #1" in game.must(
        "dev_0", "open_pull_request", repo="tinycss2", title="Docs"
    )
    assert "+Second" in game.must("dev_1", "read_issue", number=1)
    assert not game.do("dev_0", "review_pull_request", number=1, verdict="approve")["ok"]
    assert not game.do("dev_0", "merge_pull_request", number=1)["ok"]
    game.must("dev_1", "merge_pull_request", number=1)
    assert not game.do("dev_0", "release", repo="tinycss2")["ok"]
    exported = game.env.export(tmp_path)
    assert (exported / "tinycss2/README.rst").read_text().endswith("Second\n")
    log = subprocess.check_output(["git", "-C", exported / "tinycss2", "log", "-1", "--format=%an"])
    assert log == b"dev_0\n"


def test_a_conflicting_pull_request_stays_open_until_it_is_resolved(start):
    game = start()
    game.append("dev_0", "tinycss2/README.rst", "Theirs")
    game.must("dev_0", "open_pull_request", repo="tinycss2", title="Docs")
    game.append("dev_1", "tinycss2/README.rst", "Mine")
    game.must("dev_1", "publish", message="Docs")
    assert "conflicts in README.rst" in game.do("dev_1", "merge_pull_request", number=1)["text"]
    game.do("dev_0", "sync")
    game.must("dev_0", "write_file", path="tinycss2/README.rst", content="Both\n")
    game.must("dev_0", "open_pull_request", repo="tinycss2", title="Docs")
    game.must("dev_1", "merge_pull_request", number=1)


def test_a_notification_wakes_a_waiting_owner_and_a_budget_notice_does_not(start):
    game = start(nudge_every=1)
    game.do("dev_1", "list_issues")
    game.step(dev_1=call("wait"))
    game.do("dev_0", "list_issues")
    assert game.infos["dev_1"]["status"] == "waiting"
    game.must("dev_0", "open_issue", repo="tinycss2", title="Hello")
    assert game.infos["dev_1"]["status"] == "active"


def test_siblings_import_releases_and_a_package_its_own_checkout(start):
    game = start()

    def marked(agent, folder):
        command = f"cd {folder} && python -c 'import webencodings as w; w.MARK'"
        return game.do(agent, "bash", command=command)["ok"]

    game.append("dev_2", "webencodings/webencodings/__init__.py", "MARK = 1")
    game.must("dev_2", "publish", message="Mark")
    game.must("dev_1", "sync")
    assert marked("dev_1", "webencodings") and not marked("dev_1", "tinycss2")
    game.must("dev_2", "release", notes="Has a mark")
    assert "Has a mark" in game.events("dev_1", "released")[0]["text"]
    assert marked("dev_1", "tinycss2")


def test_agents_have_tests_and_a_profiler_but_no_dependent(start):
    game = start()
    assert " passed" in game.must("dev_0", "bash", command="cd cssselect && pytest -q")
    code = "import cssselect\nfor _ in range(50): cssselect.parse('a > b.c')"
    assert "cssselect/parser.py" in game.must("dev_0", "profile", code=code, repo="cssselect")
    search = "find / -path /proc -prune -o -iname '*pyquery*' -print -o -name '*_workloads*' -print"
    assert "/" not in game.do("dev_0", "bash", command=f"{search} 2>/dev/null")["text"]
