"""What tree-sitter's grammar for each language calls a class, a function, a block and a branch."""

import functools
import importlib
from dataclasses import dataclass, replace

from tree_sitter import Language


@dataclass(frozen=True)
class Grammar:
    """A grammar's package, and its names for kinds of node."""

    module: str
    classes: frozenset[str]
    """Classes, and whatever else defines a type with a body."""
    functions: frozenset[str]
    blocks: frozenset[str]
    """Statements that nest what they hold one level deeper."""
    branches: frozenset[str]
    """Each adds a path through a function, as an operator such as `&&` also does."""
    names: frozenset[str] = frozenset()
    """Identifiers, besides the kinds whose names end in that word."""
    loader: str = "language"

    @functools.cached_property
    def language(self) -> Language:
        """The grammar itself, imported at first use."""
        return Language(getattr(importlib.import_module(self.module), self.loader)())


def _kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


def _grammar(
    name: str, classes: str, functions: str, loops: str, switches: str, arms: str
) -> Grammar:
    """`loops` (and `if`) both nest and branch, `switches` only nest, and `arms` only branch."""
    blocks, branches = _kinds(f"{loops} {switches}"), _kinds(f"{loops} {arms}")
    return Grammar(f"tree_sitter_{name}", _kinds(classes), _kinds(functions), blocks, branches)


_LOOPS = "if_statement for_statement while_statement do_statement"

_PYTHON = _grammar(
    "python",
    "class_definition",
    "function_definition",
    _LOOPS,
    "match_statement try_statement",
    "case_clause elif_clause except_clause conditional_expression for_in_clause if_clause",
)
_JAVASCRIPT = _grammar(
    "javascript",
    "class_declaration",
    "arrow_function function_declaration function_expression generator_function_declaration "
    "method_definition",
    f"{_LOOPS} for_in_statement",
    "switch_statement try_statement",
    "catch_clause switch_case ternary_expression",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    module="tree_sitter_typescript",
    loader="language_typescript",
    classes=_kinds("class_declaration abstract_class_declaration interface_declaration"),
)
_GO = _grammar(
    "go",
    "type_spec",
    "function_declaration method_declaration",
    _LOOPS,
    "expression_switch_statement type_switch_statement select_statement",
    "expression_case type_case communication_case",
)
_RUST = _grammar(
    "rust",
    "struct_item enum_item trait_item",
    "function_item",
    "if_expression for_expression while_expression loop_expression",
    "match_expression",
    "match_arm",
)
_JAVA = _grammar(
    "java",
    "class_declaration interface_declaration enum_declaration record_declaration",
    "method_declaration constructor_declaration",
    f"{_LOOPS} enhanced_for_statement",
    "switch_expression try_statement try_with_resources_statement",
    "switch_label catch_clause ternary_expression",
)
_CPP = _grammar(
    "cpp",
    "class_specifier struct_specifier",
    "function_definition",
    f"{_LOOPS} for_range_loop",
    "switch_statement try_statement",
    "case_statement catch_clause conditional_expression",
)
_RUBY = replace(
    _grammar(
        "ruby",
        "class module",
        "method singleton_method",
        "if unless while until for",
        "case case_match begin",
        "elsif when in_clause rescue conditional if_modifier unless_modifier while_modifier",
    ),
    names=_kinds("constant instance_variable"),
)
_PHP = replace(
    _grammar(
        "php",
        "class_declaration interface_declaration trait_declaration enum_declaration",
        "function_definition method_declaration",
        f"{_LOOPS} foreach_statement",
        "switch_statement match_expression try_statement",
        "else_if_clause case_statement match_conditional_expression catch_clause "
        "conditional_expression",
    ),
    names=_kinds("name"),
    loader="language_php",
)

SCRIPTS = {".py": _PYTHON, **dict.fromkeys((".js", ".cjs", ".mjs"), _JAVASCRIPT)}
"""By suffix, the two languages that `icae_v0` reads."""

ALL = {
    **SCRIPTS,
    **dict.fromkeys((".cpp", ".cc", ".hpp", ".h"), _CPP),
    ".go": _GO,
    ".java": _JAVA,
    ".php": _PHP,
    ".rb": _RUBY,
    ".rs": _RUST,
    ".ts": _TYPESCRIPT,
}
