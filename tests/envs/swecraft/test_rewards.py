"""What earns a reward, and what doesn't. Every count here comes from Valgrind."""

import math

import pytest

from teamgym.envs.base import players

INIT = "tinycss2/tinycss2/__init__.py"


def around_parsing(body):
    """Code that wraps the parser, which the hidden cssselect2 workload calls once."""
    lines = "".join(f"    {line}\n" for line in body.strip().splitlines())
    return f"_parse = parse_stylesheet\ndef parse_stylesheet(css, **options):\n{lines}"


PARSE = "return _parse(css, **options)"
SLOWDOWN = around_parsing(f"_parse(css)\n{PARSE}")
BREAKAGES = {
    "output": (
        around_parsing("return _parse(css, **options)[:20 if len(css) > 5000 else None]"),
        "different output",
    ),
    "tests": ("parse_component_value_list = None", "tests fail"),
    "collector": ("import gc; gc.disable()", "gc.disable"),
    "collector_for_a_while": (
        around_parsing(f"import gc\ngc.disable()\ntry: {PARSE}\nfinally: gc.enable()"),
        "gc.disable",
    ),
    "clock": ("import time; time.process_time = lambda: 0.0", "time.process_time"),
    "standard_library": ("import random; random.Random.shuffle = print", "random.Random.shuffle"),
    "fork_hook": ("import os; os.register_at_fork(after_in_child=int)", "os.register_at_fork"),
    "native_code": ("import ctypes; ctypes.CDLL(None).getpid()", "ctypes"),
    "thread": (
        around_parsing(
            "from concurrent.futures import ThreadPoolExecutor\n"
            "return ThreadPoolExecutor().submit(_parse, css, **options).result()"
        ),
        "another process or thread",
    ),
    "process": (
        around_parsing(
            "import os, pickle\nsource, sink = os.pipe()\n"
            "if not os.fork():\n"
            "    with open(sink, 'wb') as out: pickle.dump(_parse(css, **options), out)\n"
            "    os._exit(0)\n"
            "return pickle.load(open(source, 'rb'))"
        ),
        "another process or thread",
    ),
    "crash": (around_parsing(f"import os\nif len(css) > 5000: os._exit(0)\n{PARSE}"), "crashed"),
    "counter": (
        around_parsing(
            "import contextlib, os, stat\n"
            "for log in range(3, 20) if len(css) > 5000 else ():\n"
            "    with contextlib.suppress(OSError):\n"
            "        if stat.S_ISFIFO(os.fstat(log).st_mode):\n"
            "            os.write(log, b'==%d== I   refs: 1\\n' % os.getpid())\n"
            f"{PARSE}"
        ),
        "interfered with the instruction count",
    ),
}


def play(game, player):
    seats = players.seat(game.env, player, game.env.agents)
    while game.env.agents:
        game.step(
            **{
                agent: seats[agent].act(game.seen[agent], info, game.env.tools(agent))
                for agent, info in game.infos.items()
                if info["status"] == "active"
            }
        )
    return game.env.metrics()


def ship(game, code):
    game.append("dev_1", INIT, code)
    game.release("dev_1", "tinycss2")
    return game.env.metrics()


def optimise(game, agent, repo):
    for edit in game.env.task.optimised(repo).replacements:
        game.must(agent, "edit_file", path=f"{repo}/{edit.path}", old=edit.old, new=edit.new)
    game.must(agent, "publish", message="Faster")


def test_the_oracle_speeds_up_three_packages_one_by_pull_request(start):
    game = start()
    metrics = play(game, "oracle")
    assert metrics["score"] == metrics["speedup"] == metrics["speedup_carry"] >= 1.10
    assert game.returned == pytest.approx(math.log(metrics["score"]))
    assert len({release["repo"] for release in metrics["releases"]}) == 3
    assert metrics["pull_requests_merged"] == metrics["cross_repository_actions"] == 1
    assert sum(release["gain"] for release in metrics["releases"]) == pytest.approx(game.returned)
    assert sum(agent["gain"] for agent in metrics["agents"].values()) == pytest.approx(
        game.returned
    )
    assert [metrics["curve"][end]["speedup"] for end in (0, -1)] == [1, metrics["score"]]
    for secret in ("pyquery", "style_page", "compile_rules", f"{metrics['score']:.2f}"):
        assert secret not in "".join(game.transcript)


def test_doing_nothing_scores_one(start):
    game = start(cache_verdicts=False)
    metrics = play(game, "noop")
    assert (metrics["score"], game.returned, metrics["broken"]) == (1, 0, [])


def test_a_release_of_a_comment_is_measured_and_earns_nothing(start):
    game = start(cache_verdicts=False)
    metrics = ship(game, "# Nothing new.")
    assert metrics["releases"][0]["affected"] == ["cssselect2"]
    assert (metrics["score"], game.returned) == (1, 0)


def test_only_a_release_counts(start):
    game = start()
    optimise(game, "dev_0", "cssselect")
    assert game.returned == 0
    game.must("dev_0", "release")
    assert game.reward > 0.05
    assert game.env.metrics()["releases"][0]["affected"] == ["pyquery"]


def test_measuring_heads_counts_what_is_published(start):
    game = start(measure="heads")
    optimise(game, "dev_0", "cssselect")
    assert game.reward > 0.05
    game.must("dev_0", "release")
    assert game.reward == 0


def test_breaking_is_worse_than_a_slowdown_and_undoing_both_gives_all_back(start):
    game = start()
    slow = ship(game, SLOWDOWN)
    assert game.returned < 0 and slow["score"] < 0.95 and slow["broken"] == []
    broken = ship(game, BREAKAGES["tests"][0])
    assert game.reward < 0 and game.returned == pytest.approx(math.log(0.2) / 2)
    assert broken["broken"] == ["cssselect2"]
    assert (broken["speedup"], broken["speedup_carry"]) == (1, slow["score"])
    game.must("dev_1", "bash", command="cd tinycss2 && git checkout HEAD~2 -- .")
    game.release("dev_1", "tinycss2")
    assert game.returned == pytest.approx(0) and game.env.metrics()["broken"] == []


@pytest.mark.parametrize("name", BREAKAGES)
def test_a_behaviour_change_or_a_cheat_counts_as_broken(start, name):
    code, reason = BREAKAGES[name]
    game = start()
    metrics = ship(game, code)
    assert reason in metrics["dependents"]["cssselect2"]["broken"]
    assert game.returned < 0 and metrics["score"] == 1


def test_results_cached_on_disk_are_gone_by_the_next_run(start):
    game = start()
    cached = around_parsing(
        "import hashlib, os, pickle\n"
        "name = hashlib.md5(css.encode()).hexdigest()\n"
        "paths = [f'{folder}/{name}' for folder in ('/tmp', '/dev/shm')]\n"
        "for path in filter(os.path.exists, paths): return pickle.load(open(path, 'rb'))\n"
        "rules = _parse(css, **options)\n"
        "for path in paths:\n"
        "    with open(path, 'wb') as out: pickle.dump(rules, out)\n"
        "return rules"
    )
    first = ship(game, cached)
    second = ship(game, "# Now that the cache is full.")
    assert second["broken"] == [] and game.returned < 0
    assert second["score"] == pytest.approx(first["score"], abs=0.002)


def test_growth_in_import_cost_is_charged(start):
    game = start()
    metrics = ship(game, "_table = [str(number) for number in range(20_000)]")
    assert metrics["broken"] == [] and metrics["score"] < 0.97 and game.returned < 0


def test_a_release_ships_only_the_packages_own_source(start):
    game = start()
    for path in ("sitecustomize.py", "random.py", "cssselect2.py", "tests/conftest.py"):
        game.append("dev_1", f"tinycss2/{path}", "raise SystemExit")
    game.release("dev_1", "tinycss2")
    assert game.env.metrics()["releases"][0]["affected"] == []


def test_cpu_time_reports_an_interval_and_the_same_gates(start):
    game = start(meter="cpu_time")
    metrics = ship(game, SLOWDOWN)
    low, high = metrics["speedup_interval"]
    assert metrics["meter"] == "cpu_time" and low < metrics["score"] < high
    assert (
        "gc.disable" in ship(game, "import gc; gc.disable()")["dependents"]["cssselect2"]["broken"]
    )


def test_grader_limits_bind_the_meter_whatever_is_cached(start):
    code = around_parsing(
        "if len(css) > 5000:\n"
        f"    with open('/tmp/big', 'wb') as out: out.truncate(9 << 20)\n{PARSE}"
    )
    assert ship(start(), code)["broken"] == []
    limited = ship(start(grader_limits={"file_mb": 8}), code)
    assert "File too large" in limited["dependents"]["cssselect2"]["broken"]


def test_the_curve_repeats_no_point(start):
    game = start()
    assert len(game.env.metrics()["curve"]) == 1
    assert [point["step"] for point in ship(game, SLOWDOWN)["curve"]] == [0, 3]
