import gc
import tracemalloc

import pytest

from teamgym.envs.icae import grammars, proxies
from teamgym.envs.icae.outline import FunctionShape, outline
from teamgym.folders import File

PYTHON = '''
class Parser:
    def read_line(self, text, *, strict=False):
        """Two lines
        of prose."""
        # A comment.
        for word in text:
            if word and strict:
                return word
            elif word:
                return None
'''
JAVASCRIPT = """
class Parser {
  // Reads a line.
  readLine(text, strict) {
    for (const word of text) {
      if (word && strict) return word;
      else if (word) return null;
    }
  }
}
"""


def read(**files):
    return outline({name.replace("_", "."): File(text.encode()) for name, text in files.items()})


def test_both_languages_give_the_same_shape():
    python, javascript = read(a_py=PYTHON), read(a_js=JAVASCRIPT)
    assert python.functions == [FunctionShape("read_line", 2, 6, 4, 2, True)]
    assert javascript.functions == [FunctionShape("readLine", 2, 6, 4, 2, True)]
    assert len(python.lines) == 7
    assert proxies.similarity(javascript, python)["api"] == 1
    assert proxies.structure(javascript, python)["class_names"] == 1


def test_functions_are_named_by_what_they_are_assigned_to():
    code = "exports.a = (x) => x; const b = function () {}; o = {'c': y => y}; [1].map(z => z)"
    found = [(f.name, f.parameters) for f in read(a_js=code).functions]
    assert found == [("a", 1), ("b", 0), ("c", 1)]


def test_names_in_comments_strings_and_tests_count_for_nothing():
    files = {
        "a.py": File(b"# def read_line\nx = 'class Parser'"),
        "tests/b.py": File(PYTHON.encode()),
    }
    solution, reference = outline(files), read(a_py=PYTHON)
    assert proxies.similarity(solution, reference) == {"semantic": 0, "api": 0}
    assert proxies.structure(solution, reference)["file_ratio"] == 1


def test_another_number_of_parameters_counts_as_half():
    ours, theirs = read(a_py="def f(a): ..."), read(a_py="def f(a, b): ...\ndef _hidden(): ...")
    assert proxies.similarity(ours, theirs)["api"] == 0.5


def test_design_falls_with_tangled_repeated_or_broken_code():
    nested = "".join(" " * n + f"if x{n} or y or z:\n" for n in range(1, 6)) + " " * 6 + "pass\n"
    tangled = proxies.design(read(a_py="def f(a, b, c, d, e, g):\n" + nested * 8))
    assert proxies.design(read(a_py=PYTHON))["quality"] == 1
    assert (
        tangled["quality"] == pytest.approx(tangled["unrepeated"] / 6)
        and tangled["unrepeated"] < 0.2
    )
    assert proxies.design(read(a_py=PYTHON, b_py="def (:"))["parses"] == 0.5


def test_binary_and_very_deep_files_are_read_without_harm():
    deep = b"function f() { return " + b"[" * 20_000 + b"]" * 20_000 + b" }"
    code = outline(
        {"a.js": File(deep), "b.py": File(b"\xff\x00\xfe"), "c.py": File(b"x\n" * 10**6)}
    )
    assert (code.files, code.broken_files) == (2, 1)


@pytest.mark.parametrize("line", [b"# a comment\n", b"#\n"])
def test_a_long_run_of_comments_is_scanned_only_so_far(line):
    code = outline({"a.py": File(b"def f():\n    pass\n" + line * (160_000 // len(line)))})
    assert (code.files, code.broken_files) == (1, 1)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        (
            "a.ts",
            "class Parser {\n// Reads.\nreadLine(a: string, b: number) { if (a && b) return; } }",
        ),
        (
            "a.go",
            "package p\ntype Parser struct{}\n"
            "// Reads.\nfunc (p Parser) ReadLine(a, b bool) { if a && b { return } }",
        ),
        (
            "a.rs",
            "struct Parser;\nimpl Parser {\n"
            "/// Reads.\nfn read_line(&self, a: bool, b: bool) { if a && b { return; } } }",
        ),
        (
            "a.java",
            "class Parser {\n"
            "/** Reads. */\nvoid readLine(boolean a, boolean b) { if (a && b) return; } }",
        ),
        (
            "a.cpp",
            "struct Parser {};\n"
            "// Reads.\nint *Parser::readLine(bool a, bool b) { if (a && b) return 0; }",
        ),
        ("a.rb", "class Parser\n# Reads.\ndef read_line(a, b)\nif a && b\nreturn\nend\nend\nend"),
        (
            "a.php",
            "<?php class Parser {\n"
            "// Reads.\nfunction readLine($a, $b) { if ($a && $b) return; } }",
        ),
    ],
)
def test_each_language_is_read_into_the_same_shape(name, code):
    found = outline({name: File(code.encode())}, grammars.ALL)
    (function,) = found.functions
    assert (function.parameters, function.branches, function.depth) == (2, 2, 1)
    assert function.documented and not found.broken_files
    assert proxies.similarity(found, read(a_py=PYTHON))["api"] == 1


def test_outlining_a_project_keeps_none_of_its_syntax_trees():
    files = {"a.py": File(PYTHON.encode() * 50)}
    outline(files)
    tracemalloc.start()
    try:
        outline(files)
        gc.collect()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < peak / 20
