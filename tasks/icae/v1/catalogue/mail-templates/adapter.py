import functools
import math
import operator
import re
from decimal import Decimal

import jinja2
from jinja2 import Undefined, filters, nodes
from jinja2.visitor import NodeTransformer

REFERENCES = (nodes.Include, nodes.Extends)
ORDERINGS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}


class Missing(Undefined):
    def __str__(self):
        return outcome(RULES.missing, RULES.missing)


def outcome(rule, otherwise=None):
    if rule == "error":
        raise ValueError("refused by a rule")
    return {"missing": Missing(), "none": None, "zero": 0, "empty": ""}.get(rule, otherwise)


@jinja2.pass_context
def printed(_, value):
    if value is None:
        return RULES.none_text
    if isinstance(value, bool):
        return RULES.booleans.split()[not value]
    if isinstance(value, int):
        return f"{value:,}".replace(",", RULES.integers)
    if isinstance(value, float) and RULES.decimals.isdigit():
        return f"{value:.{RULES.decimals}f}"
    if isinstance(value, float) and RULES.decimals == "bare":
        return str(value).removesuffix(".0")
    if isinstance(value, list) and RULES.lists != "brackets":
        words = outcome(RULES.lists, list(map(str, value)))
        if RULES.lists == "prose" and len(words) > 1:
            return f"{', '.join(words[:-1])} and {words[-1]}"
        return ", ".join(words)
    return value


def truth(value):
    if value is None or value is False or isinstance(value, Undefined):
        return False
    if RULES.falsy == "nothing" or (RULES.falsy == "not_zero" and value == 0):
        return True
    return bool(value) and not (RULES.falsy == "words" and value in ("0", "no"))


def divide(left, sign, right):
    if right == 0:
        return outcome(RULES.by_zero)
    if sign == "/":
        return left / right
    quotient = left // right
    upwards = {"floor": False, "zero": quotient < 0, "euclid": right < 0}[RULES.quotient]
    if left % right and upwards:
        quotient += 1
    return quotient if sign == "//" else left - quotient * right


def add(left, right):
    if isinstance(left, str) == isinstance(right, str) or RULES.mixed_plus == "error":
        return left + right
    return f"{left}{right}" if RULES.mixed_plus == "text" else int(left) + int(right)


def folded(value):
    if isinstance(value, list):
        return list(map(folded, value))
    return value.lower() if isinstance(value, str) and RULES.compare_case == "folded" else value


def compare(left, sign, right):
    left, right = folded(left), folded(right)
    if sign in ("in", "notin"):
        return (left in right) == (sign == "in")
    if isinstance(left, str) != isinstance(right, str):
        if RULES.compare_mixed == "number":
            left, right = (int(x) if str(x).isdigit() else x for x in (left, right))
        elif RULES.compare_mixed == "false" and sign in ORDERINGS:
            return False
    return ORDERINGS[sign](left, right) if sign in ORDERINGS else (left == right) == (sign == "eq")


def passes(value):
    if isinstance(value, dict):
        keys = list(value) if RULES.object_loop == "keys" else sorted(value)
        return [value[key] for key in keys] if RULES.object_loop == "values" else keys
    if isinstance(value, str) and RULES.string_loop != "characters":
        return outcome(RULES.string_loop, [value])
    return value


def title(text):
    start = f"(?:^|(?<=[{re.escape(RULES.title_breaks)}]))."
    text = text.lower() if RULES.title_rest == "lower" else text
    return re.sub(start, lambda letter: letter[0].upper(), text)


def default(value, fallback):
    replaced = {
        "missing": False,
        "none": value is None,
        "blank": value is None or value == "",
        "false": not truth(value),
    }
    return fallback if replaced[RULES.defaulted] else filters.do_default(value, fallback)


def integer(value):
    number = filters.do_float(value, None)
    if number is None:
        return outcome(RULES.not_a_number)
    return {"cut": int, "floor": math.floor, "ceil": math.ceil}[RULES.to_integer](number)


def rounded(value, places=None):
    unit = Decimal(1).scaleb(-(RULES.round_places if places is None else places))
    return float(Decimal(value).quantize(unit, RULES.tie))


def applied(name, node, *arguments):
    given = [each if isinstance(each, nodes.Node) else nodes.Const(each) for each in arguments]
    return nodes.Filter(node, name, given, [], None, None, lineno=node.lineno)


class Rewriter(NodeTransformer):
    """Routes the parts of a parsed template that the rules bear on through the functions above."""

    def generic_visit(self, node):
        node = super().generic_visit(node)
        match node:
            case nodes.If() | nodes.CondExpr():
                node.test = applied("_truth", node.test)
            case nodes.Not():
                node.node = applied("_truth", node.node)
            case nodes.And() | nodes.Or():
                sides = (
                    [node.right, node.left] if node.operator == "and" else [node.left, node.right]
                )
                chosen = nodes.CondExpr(applied("_truth", node.left), *sides, lineno=node.lineno)
                return applied("_truth", chosen) if RULES.logic == "boolean" else chosen
            case nodes.Div() | nodes.FloorDiv() | nodes.Mod():
                return applied("_divide", node.left, node.operator, node.right)
            case nodes.Add():
                return applied("_add", node.left, node.right)
            case nodes.Compare():
                return applied("_compare", node.expr, node.ops[0].op, node.ops[0].expr)
            case nodes.For():
                node.iter = applied("_passes", node.iter)
                node.test = node.test and applied("_truth", node.test)
            case nodes.Getattr(node=nodes.Name(name="loop"), attr="index"):
                node.attr = RULES.loop_index
            case nodes.Include():
                call = applied("_include", nodes.DerivedContextReference(), node.template)
                return nodes.Output([call], lineno=node.lineno)
            case nodes.Macro():
                omitted = applied("_outcome", nodes.Const(RULES.omitted))
                node.defaults = [omitted] * (len(node.args) - len(node.defaults)) + node.defaults
        return node


parsed = functools.cache(jinja2.Environment().parse)
compiled = {}


class Engine(jinja2.Environment):
    def compile(self, source, name, filename):
        key = (source, escapes(name))
        if key not in compiled:
            compiled[key] = super().compile(source, name, filename)
        return compiled[key]

    def _parse(self, source, name, filename):
        tree = Rewriter().visit(super()._parse(source, name, filename))
        return tree.set_lineno(1).set_environment(self)

    def getattr(self, value, key):
        return self.getitem(value, key)

    def getitem(self, value, key):
        if isinstance(value, Undefined):
            return outcome(RULES.chain)
        if isinstance(value, list) and key < 0 and RULES.negative_position != "end":
            return outcome(RULES.negative_position)
        if isinstance(value, list) and key >= 0:
            key = key - RULES.first_position if key >= RULES.first_position else len(value)
        return super().getitem(value, key)


def escapes(name):
    by_name = {"html": name.endswith(".html"), "not_text": not name.endswith(".txt")}
    return by_name.get(RULES.autoescape, RULES.autoescape == "always")


class Session:
    def __init__(self):
        self.sources, self.shared, self.data = {}, {}, {}
        self.engine = engine = Engine(
            loader=jinja2.FunctionLoader(self.sources.get),
            autoescape=lambda name: escapes(name or ""),
            undefined=Missing,
            finalize=printed,
            optimized=False,
            trim_blocks=RULES.tag_lines != "kept",
            lstrip_blocks=RULES.tag_lines == "both",
            keep_trailing_newline=RULES.ending != "dropped",
        )
        anywhere = RULES.cut == "anywhere"
        engine.filters.update(
            _truth=truth,
            _divide=divide,
            _add=add,
            _compare=compare,
            _passes=passes,
            _outcome=outcome,
            _include=self._include,
            title=title,
            default=default,
            int=integer,
            round=rounded,
            truncate=lambda text, n: filters.do_truncate(
                engine, text, n, anywhere, RULES.ellipsis, RULES.leeway
            ),
            join=lambda items, between=RULES.joiner: between.join(map(str, items)),
            sort=lambda items: filters.do_sort(engine, items, False, RULES.sort_case == "neither"),
            unique=lambda items: list(filters.do_unique(engine, items, RULES.sort_case != "both")),
            first=lambda items: items[0] if items else outcome(RULES.empty_end),
            last=lambda items: items[-1] if items else outcome(RULES.empty_end),
        )

    def define(self, name, source):
        name = self._named(name)
        tree = parsed(source)
        if any(each.name not in self.engine.filters for each in tree.find_all(nodes.Filter)):
            raise ValueError("an unknown filter")
        if name not in self.sources or outcome(RULES.redefine, RULES.redefine) == "replaces":
            self.sources[name] = source
            self.engine.cache.clear()

    def remove(self, name):
        name = self._named(name)
        if name not in self.sources:
            return outcome(RULES.remove_unknown)
        users = [other for other in self.sources if name in self._references(other)]
        if users:
            outcome(RULES.remove_used)
        del self.sources[name]
        self.engine.cache.clear()
        for user in users:
            if RULES.remove_used == "cascade" and user in self.sources:
                self.remove(user)
        return None

    def names(self):
        names = list(self.sources)
        return {"sorted": sorted(names), "oldest": names, "newest": names[::-1]}[RULES.name_order]

    def share(self, name, value):
        self.shared[name] = value

    def render(self, name, data=None):
        name, data = self._named(name), data or {}
        if data.keys() & self.shared.keys():
            outcome(RULES.clash)
        self.data = self.shared | data if RULES.clash == "data" else data | self.shared
        template = self.engine.get_template(name)
        if RULES.stray_block == "error":
            self._blocks(name)
        text = template.render(self.data)
        return text.rstrip() if RULES.ending == "stripped" else text

    def _named(self, name):
        if name == name.lower() or RULES.name_case == "kept":
            return name
        return outcome(RULES.name_case, name.lower())

    def _references(self, name):
        return {tag.template.value for tag in parsed(self.sources[name]).find_all(REFERENCES)}

    def _blocks(self, name):
        own = set(self.engine.get_template(name).blocks)
        extends = parsed(self.sources[name]).find(nodes.Extends)
        inherited = self._blocks(extends.template.value) if extends else own
        return inherited if own <= inherited else outcome("error")

    def _include(self, context, name):
        if name not in self.sources:
            return outcome(RULES.lost_include, f"[{name}]" if RULES.lost_include == "name" else "")
        visible = {"all": context.get_all(), "shared": self.shared, "data": self.data}
        return filters.do_mark_safe(
            self.engine.get_template(name).render(visible[RULES.include_scope])
        )
