import os
import subprocess
import textwrap

import pytest
from typer.testing import CliRunner

from teamgym.scripts.main import app

TOTAL = """\
    amount = sum(price_of(item) * count for item, count in basket.items())
    discount = amount // 10 if amount >= 100 else 0
    return amount - discount
"""
SHOP = {
    "pyproject.toml": """
        [project]
        name = "shop"
        version = "1.2"
        description = "A café's till"
        [tool.pytest.ini_options]
        addopts = "--cov=shop"
    """,
    ".env": "SECRET=1",
    "src/shop/__init__.py": """
        from importlib.metadata import version
        __version__ = version("shop")
    """,
    "src/shop/prices.py": """
        PRICES = {"tea": 3, "cake": 50}

        def checked(function):
            def wrapper(basket):
                if not basket:
                    raise ValueError("an empty basket")
                return function(basket)
            return wrapper

        def price_of(item):
            "The price in coins."
            return PRICES[item]
    """,
    "src/shop/till.py": f"""
from shop import prices
from shop.prices import checked, price_of

@checked
def total(basket):
{TOTAL}
def label(item):
    return f"{{item}}: {{prices.price_of(item)}}"

def greeting():
    return "Hello"
""",
    "docs/tour.rst": f"How it works::\n\n{textwrap.indent(TOTAL, '    ')}",
    "docs/index.rst": "Welcome.",
    "build/lib/shop/till.py": f"def total(basket):\n{TOTAL}",
    "tests/test_prices.py": """
        from shop.prices import price_of

        def test_price():
            assert price_of("tea") == 3
    """,
    "tests/test_broken.py": "import no_such_module\ndef test_nothing(): pass",
    "tests/test_till.py": """
        import os, socket, subprocess, threading, time
        import pytest
        from shop import till

        SEEN = []

        def test_greeting():
            SEEN.append(till.greeting())
            assert SEEN[-1] == "Hello"

        @pytest.mark.parametrize("basket, due", [({"tea": 2}, 6), ({"cake": 2}, 90)])
        def test_total(basket, due):
            assert till.total(basket) == due

        def test_label():
            assert till.label("tea") == "tea: 3"

        def test_after_greeting():
            assert SEEN

        def test_quick():
            start = time.monotonic()
            till.greeting()
            assert time.monotonic() - start < 0.9

        def test_scales():
            start = time.process_time()
            till.greeting()
            assert time.process_time() - start < 60

        def test_sleeps():
            time.sleep(0.001)

        def test_listens():
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(server.getsockname()).close()

        def test_thread():
            said = []
            thread = threading.Thread(target=lambda: said.append(till.greeting()))
            thread.start()
            thread.join()
            assert said == ["Hello"]

        def test_process():
            subprocess.run(["true"], timeout=60, check=True)

        def test_needs_a_missing_file():
            open("data/missing.txt")

        @pytest.mark.parametrize("toss", range(8))
        def test_luck(toss):
            assert os.urandom(1)[0] < 128

        def test_crashes():
            os._exit(3)
    """,
}


@pytest.fixture(scope="session")
def write_tree():
    def write(folder, files):
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            data = text if isinstance(text, bytes) else textwrap.dedent(text).encode()
            (folder / path).write_bytes(data)
        return folder

    return write


@pytest.fixture(scope="session")
def commit(write_tree):
    """Commits files to the repository in a folder, on 4 March 2021, and gives the commit's id."""

    def make(folder, files):
        write_tree(folder, files)
        who = {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in [
                ("NAME", "t"),
                ("EMAIL", "t@t.invalid"),
                ("DATE", "2021-03-04T12:00:00Z"),
            ]
        }
        # The folder's name makes a commit that no cache has yet.
        script = 'git init -q && git add -A && git commit -qm "$PWD" && git rev-parse HEAD'
        return subprocess.check_output(
            script, shell=True, cwd=folder, env=who | {"PATH": os.environ["PATH"]}, text=True
        ).strip()

    return make


@pytest.fixture(scope="session")
def pair():
    """The least that makes a task: two modules, and a test that crosses them."""
    return {
        "pair/__init__.py": "",
        "pair/low.py": "def one():\n    return 1\n",
        "pair/high.py": "from pair.low import one\n\ndef two():\n    return one() + one()\n",
        "tests/test_pair.py": """
            from pair import high, low
            def test_one(): assert low.one() == 1
            def test_two(): assert high.two() == 2
        """,
    }


@pytest.fixture(scope="session")
def make_task(tmp_path_factory, write_tree):
    """Runs the command on a project of these files. Gives its result and the task's folder."""

    def make(files, *options, name="project"):
        folder = tmp_path_factory.mktemp("my shop")
        arguments = [str(write_tree(folder / name, files)), "--out", str(folder / "shop"), *options]
        return CliRunner().invoke(app, ["tasks", "make", "asyncode", *arguments]), folder / "shop"

    return make


@pytest.fixture(scope="session")
def shop_files():
    return SHOP


@pytest.fixture(scope="session")
def shop(make_task):
    result, folder = make_task(SHOP)
    assert result.exit_code == 0, (result.output, result.exception)
    return folder
