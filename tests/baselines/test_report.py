import csv
import itertools
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, baselines, call
from teamgym.baselines import LLM, read_results, report
from teamgym.baselines.report import page as pages
from teamgym.baselines.report.estimates import Estimate, estimate
from teamgym.envs.base.panels import Cell, Chart, Edge, Graph, Pictures, Table, Text
from teamgym.scripts.report import report as report_command
from tests.baselines.scenes import GREET, script, shell_run, turn_of
from tests.model_server import ModelServer, completion
from tests.playing import command

NASTY = "</script><img src=x onerror=document.title=1><b id=own>[red]\x1b[2J&amp;"
SAMPLE = Path(__file__).with_name("sample_run")


class Panelled(ShellEnv):
    @staticmethod
    def report_panels(episode):
        return [
            Table(NASTY, [NASTY], [[Cell(NASTY, "good", NASTY)], [float("nan")]]),
            Chart(NASTY, {NASTY: [(0, 1)], "none": []}, NASTY, NASTY, (0, 1, NASTY)),
            Graph(NASTY, {NASTY: NASTY}, [Edge(NASTY, "constructor", NASTY)], {"good": NASTY}),
            Text(NASTY, NASTY),
            Pictures(NASTY, {NASTY: "javascript:document.title=1"}),
        ]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser):
    """Opens the report of some runs. It must raise no error, and ask for no other file."""
    page, faults = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.endswith("report.html") or faults.append(r.url))

    def show(*folders):
        page.goto(report.write_page(report.compare(folders), folders[0] / "report.html").as_uri())
        page.wait_for_selector("#episode h2")
        return page

    yield show
    page.close()
    assert not faults


def rewrite(folder, changes):
    """Replace a run's results by altered copies of its first."""
    line = json.loads((folder / "results.jsonl").read_text().split("\n")[0])
    lines = (json.dumps(line | {"id": str(n)} | change) for n, change in enumerate(changes))
    (folder / "results.jsonl").write_text("\n".join(lines))


def chats(folder):
    report.export(report.compare([folder]), folder)
    return list(map(json.loads, (folder / "transcripts.jsonl").read_text().splitlines()))


def test_intervals_cover_the_true_mean_and_seeds_do_not_pass_for_tasks():
    random, covered = np.random.default_rng(1), 0
    for _ in range(100):
        values = random.normal(size=(15, 1)) + random.normal(size=(15, 3))
        found = estimate((str(task), v) for task, seeds in enumerate(values) for v in seeds)
        covered += found.low <= 0 <= found.high
    assert 88 <= covered < 100
    assert estimate([("a", 0.0)] * 50 + [("b", 1.0)]) == Estimate(0.5, 0, 1)
    assert estimate([("a", 0.25)]) == Estimate(0.25)


def test_errors_are_counted_but_not_averaged_and_differences_are_paired(tmp_path):
    shell_run(tmp_path)
    scored = [("a", 0, 0.0), ("a", 1, 0.5), ("=b", 0, 0.25), ("=b", 1, 0.75)]
    lines = [{"policy": p, "seed": seed, "metrics": {"score": s}} for p, seed, s in scored]
    rewrite(tmp_path, [*lines, {"policy": "a", "seed": 2, "status": "error", "metrics": {}}])
    comparisons = report.compare([tmp_path, tmp_path / "."])
    first, second = comparisons[0].groups
    assert (first.figures["score"], first.errors) == (Estimate(0.25, 0, 0.5), 1)
    assert second.difference == Estimate(0.25, 0.25, 0.25)
    report.export(comparisons, tmp_path)
    rows = csv.DictReader((tmp_path / "table.csv").read_text().splitlines())
    cells = [(row["policy"], row["score"], row["errors"]) for row in rows]
    assert cells == [("a", "0.25", "1"), ("'=b", "0.5", "0")]


def test_runs_on_two_images_are_kept_apart(tmp_path):
    options = shell_run(tmp_path).results[0].options
    rewrite(tmp_path, [{"options": options | {"image": image}} for image in ("a:1", "b:2")])
    assert [row.setting for row in report.compare([tmp_path])[0].groups] == [
        "image=a:1",
        "image=b:2",
    ]


def test_the_terminal_compares_folders_and_keeps_text_as_text(tmp_path):
    shell_run(tmp_path / "a")
    shell_run(tmp_path / "b", max_turns=7)
    rewrite(tmp_path / "b", [{"policy": NASTY}])
    printed = command("report", tmp_path / "a", tmp_path / "b").stdout
    assert NASTY.replace("\x1b", "\\x1b") in printed and "\x1b" not in printed
    assert "max_turns=7" in printed and "max_cycles" not in printed
    assert [path.parent.name for path in tmp_path.glob("*/report.html")] == ["a"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (None, "not a run's folder"),
        ("", "No episode has finished"),
        ("{\n{}\n", "line 1 is not JSON"),
        ('{"format": 99}\n', "upgrade teamgym"),
    ],
)
def test_a_bad_folder_is_named(tmp_path, text, said):
    if text is not None:
        (tmp_path / "results.jsonl").write_text(text)
    with pytest.raises(TaskError, match=said):
        report.compare([tmp_path])


def test_the_page_shows_a_team_at_any_step(tmp_path, show):
    sweep = {"policy": ["noop", "oracle"]}
    baselines.run("asyncode", "cachetools", sweep=sweep, protocol="async_manager", out=tmp_path)
    page, metrics = show(tmp_path), read_results(tmp_path)[1].metrics
    expect(page.locator(".results tbody tr").nth(1)).to_contain_text("1.00")
    expect(page.get_by_label("ADPR against Pass rate").locator(".dot")).to_have_count(2)
    page.locator(".episodes tbody tr").nth(1).click()
    expect(page.locator(".swimlane .turn")).to_have_count(sum(metrics["turns"].values()))
    expect(page.locator(".swimlane .message")).to_have_count(2)
    expect(page.locator(".swimlane .merge")).to_have_count(2)
    expect(page.locator(".band")).to_have_count(1)
    for step in range(metrics["steps"] + 1):
        page.get_by_role("slider").fill(str(step))
        resolved = sum(since <= step for since in metrics["drs_step"].values())
        assert page.locator(".edge[data-tone=good]").count() == resolved
    page.get_by_role("slider").fill(str(max(metrics["drs_step"].values())))
    expect(page.locator("#step .removed").first).to_contain_text("NotImplementedError")
    page.get_by_text("Transcript of manager_0").click()
    expect(page.locator("details .call").first).to_contain_text("Implement your files.")


def test_the_page_says_why_checks_failed_and_where_each_amendment_went(tmp_path, show):
    baselines.run("asyncode_v1", "cachetools", policy="silent", removed=0.1, out=tmp_path)
    page, metrics = show(tmp_path), read_results(tmp_path)[0].metrics
    for heading in ("DRS", "Messages"):
        expect(page.locator(".results thead").first).to_contain_text(heading)
    rows, parts = (
        page.locator("#episode tr"),
        [p for a in metrics["amendments"] for p in a["parts"]],
    )
    assert metrics["failures"] and parts
    for check, cause in metrics["failures"].items():
        expect(rows.filter(has_text=check).filter(has_text=cause)).not_to_have_count(0)
    for part in parts:
        row = rows.filter(has_text=part["request"]).first
        expect(row).to_contain_text(", ".join(part["holders"]) + part["owner"])
    for each in metrics["amendments"]:
        row = rows.filter(has_text=each["parts"][0]["request"]).first
        expect(row).to_contain_text(", ".join(each["dependencies"]))


def test_the_page_gives_a_cause_for_more_checks_than_the_metrics_keep(tmp_path, show):
    baselines.run("asyncode_v1", "cachetools", policy="noop", checks="final", out=tmp_path)
    page, metrics = show(tmp_path), read_results(tmp_path)[0].metrics
    assert metrics["failed_checks"] > len(metrics["failures"])
    rows = page.locator("#episode .card", has_text="Failed checks").locator("tbody tr")
    expect(rows).to_have_count(metrics["failed_checks"])


def test_the_page_keeps_everyones_text_as_text(tmp_path, show):
    calls = [
        call("write_file", path="<i>.txt", content=NASTY),
        call("message", to="all", text=NASTY),
        call("publish", message=NASTY),
        call(NASTY, **{NASTY: NASTY}),
    ]
    policy = script({"content": NASTY, "tool_calls": calls}, NASTY)
    baselines.run(f"{__name__}:Panelled", policy=policy, out=tmp_path)
    rewrite(tmp_path, [{"policy": NASTY, "task": NASTY, "error": NASTY}])
    page = show(tmp_path)
    page.get_by_role("slider").fill("1")
    page.get_by_text("Transcript of dev_0").click()
    for place in (".results", "#error", ".words", ".event", ".call", ".diff", ".wide td", ".edge"):
        expect(page.locator(place).filter(has_text=NASTY).first).to_be_attached()
    assert page.locator("#own, img").count() == 0 and page.title() == "teamgym report"


def test_a_thousand_episodes_fit_the_pages_budget_and_any_one_opens(tmp_path, show, monkeypatch):
    noise = np.random.default_rng(0).bytes(4000).hex()
    shell_run(tmp_path, policy=script(call("write_file", path="noise", content=noise)))
    outside = {"trajectory": "../elsewhere/trajectory.jsonl", "task": "outside"}
    rewrite(tmp_path, [*({"seed": seed} for seed in range(999)), outside])
    monkeypatch.setattr(pages, "BUDGET", 3 * 2**20)
    page = show(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 3.2 * 2**20
    page.get_by_role("searchbox").fill("998")
    page.locator(".episodes a").click()
    expect(page.locator("#episode")).to_contain_text("seed 998")
    expect(page.locator("#episode")).to_contain_text("are cut here")
    page.get_by_role("searchbox").fill("outside")
    page.locator(".episodes a").click()
    expect(page.locator("#error")).to_contain_text("is missing")


def test_the_export_gives_each_turns_exact_prompt_tokens_and_reward(tmp_path):
    long = [call("bash", command="seq 1000")]
    steps = [long, long, [GREET, call("publish", message="Greet")], long, [call("finish")]]

    def answer(request):
        n = len(server.requests)
        body = completion(None, steps[n - 1], usage=None, token_ids=[n])
        body["choices"][0]["logprobs"] = {"content": [{"logprob": -n}]}
        return body | {"prompt_token_ids": [1, 2, 10 + n]}

    with ModelServer(answer) as server:
        model = LLM(name="m", base_url=server.url, context_window=3500, max_tokens=100)
        shell_run(tmp_path, policy={"dev_0": model, "*": "noop"})
    parts = [chat for chat in chats(tmp_path) if chat["agent"] == "dev_0"]
    turns = [turn | {"chat": chat} for chat in parts for turn in chat["turns"]]
    assert 1 < len(parts) < 5 and all(chat["exact"] for chat in parts)
    for n, (turn, request) in enumerate(zip(turns, server.requests, strict=True), 1):
        assert turn["chat"]["messages"][: turn["message"]] == request["messages"]
        assert turn["chat"]["tools"] == request["tools"]
        assert (turn["prompt_token_ids"], turn["token_ids"]) == ([1, 2, 10 + n], [n])
        assert (turn["step"], turn["logprobs"], turn["reward"]) == (n, [-n], 0.5 * (n == 3))


def test_a_scripted_policy_exports_as_chats_whose_rewards_sum_to_its_return(tmp_path):
    shell_run(tmp_path, policy={"dev_0": script(), "dev_1": "oracle"})
    early, oracle = chats(tmp_path)
    assert [turn["reward"] for turn in early["turns"]] == [early["return"]] == [0.5]
    assert turn_of(oracle) == 2 and not oracle["exact"]
    said, result = oracle["messages"][2:4]
    assert "Goodbye" in said["tool_calls"][0]["function"]["arguments"]
    assert result["tool_call_id"] == said["tool_calls"][0]["id"]


def test_a_stored_run_of_format_1_is_still_read(tmp_path, show):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    expect(show(tmp_path).locator(".results")).to_contain_text("0.50")
    assert [chat["exact"] for chat in chats(tmp_path)] == [True, False]
    assert chats(tmp_path)[0] == json.loads((SAMPLE / "transcripts.jsonl").open().readline())


def test_an_unfinished_run_is_flagged(tmp_path):
    shell_run(tmp_path, seeds=2, sweep={"max_turns": [5, 6]})
    assert "unfinished" not in " ".join(report.compare([tmp_path])[0].notes)
    rewrite(tmp_path, [{}])
    assert f"{tmp_path} is unfinished: 1 of 4 episodes" in command("report", tmp_path).stdout


def test_any_metric_can_be_a_column_and_tasks_can_be_rows(tmp_path):
    shell_run(tmp_path)
    shared = {"turns": {"dev_0": 2, "dev_1": 3}, "steps": 1, "unmeasured": None}
    first = {"task": "a", "metrics": shared | {"score": 1, "lag": {"x": 1, "y": 3, "z": None}}}
    rewrite(tmp_path, [first, {"task": "b", "metrics": shared | {"score": 0, "lag": {"x": 6}}}])
    (comparison,) = report.compare([tmp_path], metrics=["lag=Lag", "lag.x", "turns", "return"])
    means = {key: each.mean for key, each in comparison.groups[0].figures.items()}
    assert means == {"score": 0.5, "lag": 4, "lag.x": 3.5, "turns": 5, "return": 1}
    printed = command("report", tmp_path, "--metric", "lag=Lag", "--by-task", "--export").stdout
    assert re.search(r"\nb +oracle +1 +0.00 +6.00", printed)
    rows = csv.DictReader((tmp_path / "tasks.csv").read_text().splitlines())
    assert [(row["task"], row["lag"]) for row in rows] == [("a", "2.0"), ("b", "6.0")]
    assert "\nb & oracle & 1 & 0.00 & 6.00" in (tmp_path / "tasks.tex").read_text()
    assert report.compare([tmp_path], metrics=["score"])[0].columns["score"] == "Score"
    with pytest.raises(TaskError, match="No episode has a number for the metric 'unmeasured'"):
        report.compare([tmp_path], metrics=["unmeasured"])
    with pytest.raises(TaskError, match="Did you mean 'lag'"):
        report.compare([tmp_path], metrics=["lags"])


def test_the_latex_table_keeps_text_as_text(tmp_path):
    shell_run(tmp_path)
    rewrite(tmp_path, [{"policy": "[a_b] & 5%\n\\input{x}"}, {"policy": "other"}])
    lines = report.write_latex(report.compare([tmp_path]), tmp_path / "t.tex").read_text()
    rows = [line for line in lines.splitlines() if line.endswith(r"\\")]
    assert rows[1].startswith(r"{[}a\_b] \& 5\% \textbackslash{}input\{x\} & 1 & ")
    assert len({row.count(" & ") for row in rows}) == 1 and r"$\Delta$ Score" in rows[0]


def test_variants_are_named_no_mark_hides_another_and_figures_save(tmp_path, show):
    shell_run(tmp_path)
    config = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(config | {"columns": {"other": "Other"}}))
    values = [(1, 1)] * 5 + np.random.default_rng(0).random((200, 2)).tolist()
    policies = ["first", "second", NASTY]
    rewrite(
        tmp_path,
        [
            {"policy": policy, "seed": seed, "metrics": {"score": score, "other": other}}
            for policy in policies
            for seed, (score, other) in enumerate(values)
        ],
    )
    page = show(tmp_path)
    expect(page.locator(".episodes .variant").first).to_have_text("Afirst")
    boxes = page.locator(".dot rect, .mean rect").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().toJSON())"
    )
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])
    labels = page.locator(".dot text").all_text_contents()
    assert sum(int(label[2:] or 1) for label in labels) == 3 * len(values)
    with page.expect_download() as download:
        page.get_by_text("Save as SVG").first.click()
    saved = ElementTree.parse(download.value.path()).getroot()
    assert {"A: first", "B: second", *labels} <= set(saved.itertext())
    assert "var(" not in ElementTree.tostring(saved).decode()
    page.get_by_text("By task", exact=True).click()
    expect(page.locator(".by-task tbody tr")).to_have_count(3)


def test_a_full_disk_names_the_file(tmp_path):
    shell_run(tmp_path)
    (tmp_path / "table.tex").symlink_to("/dev/full")
    with pytest.raises(InfrastructureError, match=r"table\.tex: No space left.*teamgym report"):
        report_command([tmp_path], export=True)


def test_clocks_get_tables_of_their_own_and_export_the_same_chats(tmp_path, show):
    team = {"dev_0": script(call("bash", command="echo one"), GREET), "*": "oracle"}
    folders = [tmp_path / clock for clock in ("steps", "wall", "tokens")]
    for folder in folders:
        shell_run(folder, policy=team, clock=folder.name)
    titles = ["shell_v0", "shell_v0, clock wall", "shell_v0, clock tokens"]
    expect(show(*folders).locator("main > h2")).to_have_text(titles)
    for folder in folders:
        chat = chats(folder)[0]
        results = [m["content"] for m in chat["messages"] if m["role"] == "tool"]
        assert chat["messages"][1]["content"].startswith("You are dev_0")
        assert [text[:3] for text in results] == ["one", "Wro"]
        assert sum(turn["reward"] for turn in chat["turns"]) == chat["return"] == 1
