import http.server
import threading

import pytest

from teamgym.errors import InfrastructureError
from teamgym.sandbox import backend
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.builder import BuildError, build
from teamgym.tasks.asuka.moves import Move, describe, make

REACT = {
    "index.html": b"<div id=root></div><script type=module src=/src/main.jsx></script>",
    "start.json": b"41",
    "src/main.jsx": b"""
        import { useState } from "react";
        import { createRoot } from "react-dom/client";
        import start from "../start.json";
        function App() {
          const [count, setCount] = useState(start);
          return <button onClick={() => setCount(count + 1)}>Count {count}</button>;
        }
        createRoot(document.getElementById("root")).render(<App />);
    """,
}


def test_each_visit_starts_from_clean_storage_and_a_reload_keeps_it(judge):
    page = """<body><script>
    const found = [localStorage.k, sessionStorage.k, document.cookie, window.name].filter(Boolean);
    localStorage.k = sessionStorage.k = window.name = "x"; document.cookie = "k=x";
    onpagehide = () => (localStorage.k = "late");
    const request = indexedDB.open("store");
    let kept = 1;
    request.onupgradeneeded = () => (kept = 0);
    request.onsuccess = () => document.body.append(`Kept ${found.length + kept}`);
    </script>"""
    for _ in range(2):
        assert judge(page, "> Clean. => number Kept 0\nreload\n> Kept. => number Kept 5").passed


def test_the_clock_moves_only_with_the_script_and_across_reloads(judge):
    page = """<p id=p></p><script>let ticks = 0;
    setInterval(() => (p.textContent = `Ticks: ${++ticks}, ${new Date().toISOString()}`), 1000);
    </script>"""
    script = "wait 599\n> A. => number Ticks 600\nreload\n> B. => see 2025-03-12T09:10:01.000Z"
    assert judge(page, script).passed


def test_randomness_follows_the_seed(browser):
    browser.load(
        {"index.html": b"<script>document.write(Math.random(), crypto.randomUUID())</script>"}
    )
    pages = []
    for seed in (1, 1, 2):
        browser.open(seed)
        pages.append(browser.ask("text"))
    assert pages[0] == pages[1] != pages[2]


@pytest.mark.parametrize(
    ("page", "trouble"),
    [
        ("<button onclick='for (;;);'>Go</button>", "froze"),
        ("<button onclick='for (;;) alert(1)'>Go</button>", "kept opening pop-up dialogs"),
        ("<button>Go</button><script>alert(1)</script>", "opened a pop-up dialog"),
        ("<script>location.reload()</script>", "kept reloading"),
        ("<script>setTimeout(() => location.reload())</script>", "kept reloading"),
        ("<a href='http://localhost:9/'>Go</a>", "left the app"),
        ("<button onclick='for (a = []; ; ) a.push(Array(1e7).fill(0.5))'>Go</button>", ""),
    ],
    ids=["loop", "dialogs", "greeting", "reloads", "late reloads", "leaves", "memory"],
)
def test_a_broken_page_fails_its_criterion_and_nothing_else(judge, page, trouble):
    [finding] = judge(page, "click Go\n> Still there. => see Go").findings
    assert not finding.passed
    assert finding.trouble.startswith(f"The page {trouble}")
    assert judge("<p>Fine", "> Fine. => see Fine").passed


def test_a_page_that_loops_on_its_way_out_does_not_fail_the_next_visit(judge):
    page = """<p>Fine<script>new Worker(URL.createObjectURL(new Blob([""])));
    onbeforeunload = () => { for (;;) alert(1) }; onpagehide = () => { for (;;); }</script>"""
    judge(page, "> Fine. => see Fine")
    assert judge("<p>Fine", "> Fine. => see Fine").passed


def test_a_page_reaches_neither_the_network_nor_files(judge, tmp_path):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    secret = tmp_path / "secret.txt"
    secret.write_text("Secret")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        page = f"""<body><script>new WebSocket("ws://{address}");
        for (const url of ["http://{address}/", "{secret.as_uri()}"])
          fetch(url, {{mode: "no-cors"}}).catch(() => document.body.append("Refused "));</script>"""
        assert judge(page, '> Both. => see "Refused Refused"').passed
        server.shutdown()
    assert not requests


def test_a_missing_chromium_is_named_with_the_fix(tmp_path):
    with pytest.raises(InfrastructureError, match=r"No Chromium is at.*TEAMGYM_CHROMIUM"):
        Browser(backend(), str(tmp_path / "chromium"))


def test_react_is_built_and_can_be_operated(browser):
    browser.load(build(backend(), REACT))
    browser.open(0)
    assert make(browser, Move(action="click", target="Count")) == ""
    assert 'button "Count 42"' in describe(browser)


def test_a_failed_build_names_the_file():
    with pytest.raises(BuildError, match=r"src/main\.jsx"):
        build(backend(), REACT | {"src/main.jsx": b"<App"})


@pytest.mark.parametrize(
    ("move", "trouble"),
    [
        (Move(action="click", target="{1/0}|x"), "I couldn't find anything like “{1/0}|x”"),
        (Move(action="press", value="Shout"), "I couldn't find a key"),
        (Move(action="wait", value="nan"), "wait needs a value"),
        (Move(action="resize", value="5"), "resize needs a value"),
    ],
)
def test_a_bad_move_says_why(browser, move, trouble):
    browser.load({"index.html": b"<p>Hello"})
    browser.open(0)
    assert make(browser, move).startswith(trouble)
