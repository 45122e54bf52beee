"""Seeded property tests of the two parsers that read whatever a model writes."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgym import call
from teamgym.baselines.llm import text_calls
from teamgym.envs.base import actions
from teamgym.sandbox import Limits

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

PROPERTIES = {"path": {"type": "string"}, "text": {"type": "string"}, "line": {"type": "integer"}}
TOOLS = [{"function": {"name": name, "parameters": {"properties": PROPERTIES}}} for name in "ab"]
TAGS = ["<function=a>", "<parameter=text>", "</parameter>", "</function>", "</think>"]
PIECES = ["\n", " ", "x", "<", ">", "12", '"', "é", "\\", "</", "{}"]
INNER_CALL = "<function=b><parameter=path>x</parameter></function>"


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=6).map("".join)


def call_lists(values):
    arguments = st.fixed_dictionaries(
        {}, optional={"path": values, "text": values, "line": st.integers()}
    )
    one = st.builds(lambda name, given: call(name, **given), st.sampled_from("ab"), arguments)
    return st.lists(one, min_size=1, max_size=3)


def written(calls):
    return "\nThen:\n".join(
        f"<function={each['name']}>\n"
        + "".join(f"<parameter={k}>\n{v}\n</parameter>" for k, v in each["arguments"].items())
        + "</function>"
        for each in calls
    )


@seeded
@given(call_lists(texts(PIECES)))
def test_text_calls_are_read_as_written_even_without_their_last_closing_tag(calls):
    text = written(calls)
    assert text_calls.parse(text, TOOLS) == calls
    assert text_calls.parse(text.replace("</parameter></function>", "</function>"), TOOLS) == calls


@seeded
@given(call_lists(texts(PIECES)), st.data())
def test_a_reply_that_is_cut_off_runs_only_its_whole_calls(calls, data):
    text = written(calls)
    text = text[: data.draw(st.integers(0, len(text)))]
    assert text_calls.parse(text, TOOLS) == calls[: text.count("</function>")]
    assert text_calls.parse("<think>" + text, TOOLS) == []


@seeded
@given(call_lists(texts(PIECES)), st.data())
def test_a_lost_closing_tag_gives_the_calls_meant_or_fewer_and_never_another(calls, data):
    text = written(calls)
    tag = data.draw(st.sampled_from([tag for tag in TAGS[2:4] if tag in text]))
    pieces = text.split(tag)
    lost = data.draw(st.integers(1, len(pieces) - 1))
    found = text_calls.parse(tag.join(pieces[:lost]) + tag.join(pieces[lost:]), TOOLS)
    assert found == calls[: len(found)]


@pytest.mark.parametrize("tag", [*TAGS, INNER_CALL, f"</function>{INNER_CALL}"])
def test_a_value_that_holds_tags_runs_nothing(tag):
    assert text_calls.parse(written([call("a", text=f"one {tag} two")]), TOOLS) == []


@seeded
@given(texts(TAGS + PIECES) | st.text())
def test_any_text_gives_only_calls_that_it_opens_and_closes(text):
    found = text_calls.parse(text, TOOLS)
    assert len(found) <= min(text.count("<function="), text.count("</function>"))


KEYS = st.sampled_from(["name", "arguments", "function", "tool_calls", "id", "input", "x"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@seeded
@given(JSON)
def test_any_action_is_read_as_its_json_text_is_and_each_call_runs_or_says_why(action):
    calls = actions.parse(action, Limits())
    assert calls and all(isinstance(each.arguments, dict) for each in calls)
    assert all(not (each.problem and each.name) for each in calls)
    assert repr(calls) == repr(actions.parse(actions.as_text(action), Limits()))


@seeded
@given(call_lists(st.text()))
def test_every_providers_form_of_an_action_means_the_same_calls(calls):
    def as_openai(each):
        return {"function": each | {"arguments": json.dumps(each["arguments"])}}

    forms = [
        calls,
        json.dumps(calls),
        {"content": "", "tool_calls": list(map(as_openai, calls))},
        [{"type": "tool_use", "name": c["name"], "input": c["arguments"]} for c in calls],
        [{"name": c["name"], "args": c["arguments"]} for c in calls],
    ]
    for form in forms:
        assert [call(c.name, **c.arguments) for c in actions.parse(form, Limits())] == calls
