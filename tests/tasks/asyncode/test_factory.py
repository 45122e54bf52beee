import json
import re
import textwrap
from pathlib import Path

import pytest
from typer.testing import CliRunner

from teamgym import TaskError, sandbox
from teamgym.envs import asyncode_v0
from teamgym.folders import File
from teamgym.policy import call
from teamgym.scripts.main import app
from teamgym.tasks.asyncode import CATALOGUE, Dependency
from teamgym.tasks.asyncode.factory import locking, project, requirements
from teamgym.tasks.asyncode.factory.dependencies import order
from teamgym.tasks.asyncode.factory.recipes import TaskRecipe
from teamgym.tasks.asyncode.factory.study import study


def test_only_repeatable_tests_are_used(shop):
    manifest = CATALOGUE.load(shop).manifest
    names = {test.partition("::")[2] for test in manifest.tests}
    concurrent = {"test_listens", "test_thread", "test_process"}
    assert names == {"test_price", "test_greeting", "test_total", "test_label", *concurrent}
    assert {"sleeps", "crashes or hangs", "depends on order or timing"} <= manifest.left_out.keys()


def test_each_dropped_test_is_named_with_its_cause(shop):
    causes = json.loads((shop / "left-out.json").read_bytes())
    assert causes["tests/test_till.py::test_sleeps"] == "sleeps"
    assert causes["tests/test_till.py::test_scales"] == "depends on order or timing"
    assert "No module named 'no_such_module'" in causes["tests/test_broken.py"]


def test_an_agents_own_pytest_hides_the_tests_that_cannot_pass(shop):
    with asyncode_v0.parallel_env(str(shop)) as env:
        env.reset(seed=0)
        listed = env.step({"dev_0": call("bash", command="pytest -q --collect-only")})[0]["dev_0"]
    assert "test_label" in listed and "test_needs_a_missing_file" not in listed


def test_the_dependency_follows_the_calls(shop):
    manifest = CATALOGUE.load(shop).manifest
    (dependency,) = manifest.dependencies
    assert manifest.agents[dependency.producer].files == ("src/shop/prices.py",)
    assert manifest.order == (dependency.producer, dependency.consumer)
    assert dependency.upstream == ("tests/test_prices.py::test_price",)
    assert [test.partition("::")[2] for test in dependency.integrated] == [
        "test_label",
        "test_total",
    ]
    assert "`price_of`" in dependency.contract and "`total`" in dependency.contract


def test_a_decorator_stays_but_its_wrapper_goes(shop):
    start = CATALOGUE.load(shop).start["src/shop/prices.py"].data
    assert b"return wrapper" in start and b"The price in coins." in start
    assert b"an empty basket" not in start and b"PRICES[item]" not in start


def test_copies_of_the_code_and_hidden_files_are_left_out(shop):
    start = CATALOGUE.load(shop).start
    assert "docs/index.rst" in start
    assert not {"docs/tour.rst", "build/lib/shop/till.py", ".env"} & start.keys()
    assert not (shop / "source/.env").exists()


def test_an_agents_own_pytest_collects_the_start_state(shop):
    with asyncode_v0.parallel_env(str(shop)) as env:
        observations, _ = env.reset(seed=0)
        infos = env.step({"dev_0": call("bash", command="pytest -q --collect-only")})[4]
    assert "A café's till" in observations["dev_0"]
    assert infos["dev_0"]["results"][0]["exit_code"] == 0


ALONE = {
    "one.py": "def one():\n    return 1",
    "two.py": "def two():\n    return 2",
    "test_both.py": "import one, two\ndef test_sum():\n    assert one.one() + two.two() == 3",
}
COMPILED = {
    "fast/__init__.py": "from fast._core import add",
    "fast/_core.c": "int add(int a, int b) { return a + b; }",
    "tests/test_add.py": "import fast\ndef test_add():\n    assert fast.add(1, 2) == 3",
}


@pytest.mark.parametrize(
    ("files", "options", "reason"),
    [
        ({"one.py": ALONE["one.py"]}, [], "no tests in the folder"),
        ({"index.js": "", "test/index.test.js": ""}, [], "Only Python projects"),
        ({**ALONE, "three.py": b"NAME = 'caf\xe9'"}, [], "can't decode three.py"),
        (COMPILED, [], "compiled core"),
        (ALONE, [], "nothing crosses modules"),
        ({**ALONE, "test_more.py": "import data\ndef test_it(): pass"}, [], "named 'data' (1)"),
        (ALONE, ["--agents", "9"], "agents"),
        (ALONE, ["--from", "1.0"], "needs name==version"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(make_task, files, options, reason):
    result, folder = make_task(files, *options)
    assert isinstance(result.exception, TaskError) and reason in str(result.exception)
    assert not folder.exists()


def test_a_projects_code_runs_only_in_a_sandbox(make_task, tmp_path):
    mark = f"import os\nos.system('touch {tmp_path}/ran')"
    result, _ = make_task({**ALONE, "setup.py": mark, "conftest.py": mark})
    assert "tested: one.py, two.py" in str(result.exception)
    assert not (tmp_path / "ran").exists()


def test_an_existing_folder_is_never_overwritten(shop):
    before = (shop / "task.json").read_bytes()
    arguments = ["tasks", "make", "asyncode", "tinydb==4.8.0", "--out", str(shop)]
    assert "not an empty folder" in str(CliRunner().invoke(app, arguments).exception)
    assert (shop / "task.json").read_bytes() == before


def test_an_import_alone_never_installs_a_package():
    texts = {
        "lib.py": "",
        "setup.py": "setup(install_requires=['idna>=3'], tests_require=['declared'])",
        "tests/test_lib.py": "import declared, undeclared, yaml, json, lib",
    }
    files = {path: File(text.encode()) for path, text in texts.items()}
    found = requirements.needed(files, project.read(files, "lib"))
    assert list(map(requirements.name_of, found)) == ["declared", "idna", "pytest", "pyyaml"]


def test_an_optional_package_is_installed_if_a_test_cannot_import_without_it():
    texts = {
        "lib/__init__.py": "try:\n    import quick\nexcept ImportError:\n    pass",
        "lib/tokens/__init__.py": "from . import jwt",
        "lib/tokens/jwt.py": "import jwt, undeclared\nfrom zope.event import notify",
        "lib/untested.py": "import plots",
        "setup.py": "setup(extras_require={'all': ['quick', 'PyJWT', 'plots', 'zope.event']})",
        "tests/conftest.py": "from lib.tokens import Token",
    }
    files = {path: File(text.encode()) for path, text in texts.items()}
    found = requirements.needed(files, project.read(files, "lib"))
    assert list(map(requirements.name_of, found)) == ["pyjwt", "pytest", "zope-event"]


def test_a_package_that_has_no_wheel_costs_the_tests_no_other():
    texts = {
        "lib.py": "",
        "requirements-dev.txt": "docopt\nidna",
        "tests/test_lib.py": "import docopt, idna",
    }
    files = {path: File(text.encode()) for path, text in texts.items()}
    lock = locking.choose_lock(files, project.read(files, "lib"), (), "trimmed")
    assert {"docopt", "idna"}.intersection(map(requirements.name_of, lock)) == {"idna"}


def test_a_project_that_wants_another_python_is_warned_of(make_task, caplog):
    make_task({**ALONE, "pyproject.toml": "[project]\nrequires-python = '>=4'"})
    assert "asks for Python >=4, and sandboxes have 3." in caplog.text


def test_a_step_from_a_release_for_python_2_is_refused(pair):
    files = {path: File(textwrap.dedent(text).encode()) for path, text in pair.items()}
    old = files | {"pair/low.py": File(b"print 'one'")}
    layout, recipe = project.read(files, "pair"), TaskRecipe(source="pair==2")
    lock = locking.choose_lock(files, layout, (), "trimmed")
    with pytest.raises(TaskError, match=r"older release's pair/low\.py is not Python 3"):
        study(sandbox.backend("auto"), files, layout, lock, old, recipe, "trimmed")


@pytest.mark.parametrize(
    "setup",
    ["setup(install_requires='idna>=3')", "wanted = ['idna>=3']\nsetup(install_requires=wanted)"],
)
def test_setup_may_give_its_requirements_as_text_or_by_a_name(setup):
    found = requirements.required({"setup.py": File(setup.encode())})
    assert list(map(requirements.name_of, found)) == ["idna", "pytest"]


@pytest.mark.parametrize(
    ("edges", "expected"), [("20 01", "201"), ("01 10 20", "201"), ("12 21 20", "120")]
)
def test_the_order_is_topological_with_cycles_broken_by_id(edges, expected):
    dependencies = [Dependency.model_construct(producer=a, consumer=b) for a, b in edges.split()]
    assert "".join(order("012", dependencies)) == expected


def test_the_smallest_project_in_the_manual_makes_a_task(make_task):
    page = (Path(__file__).parents[3] / "docs/asyncode-tasks.md").read_text(encoding="utf-8")
    files = dict(re.findall(r"(?s)# my-project/(\S+)\n(.*?)(?=# my-project/|```)", page))
    result, _ = make_task(files)
    assert result.exit_code == 0, (result.output, result.exception)
    assert "2 agents, 1 dependency, 2 tests" in result.output
