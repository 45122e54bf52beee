import shutil

import numpy as np
import pytest

from teamgym import encoder
from teamgym.envs.icae import user
from teamgym.tasks.icae.task import CATALOGUE, IcaeTask

TASK = CATALOGUE.load("identifier-names")
QUESTIONS = {
    "slug-accents": "Should accents be stripped from non-ASCII letters?",
    "rank-negative": "Could a position ever be negative?",
    "label-case": "Is each word of a label capitalised?",
    "snake-digits": "How are digits split in snake case?",
}


@pytest.fixture(params=["embedding", "lexical"])
def ask(request):
    return lambda question: user.retrieve(TASK, request.param, question)


def test_the_encoder_gives_the_vector_that_the_model_is_known_for():
    start = encoder.embed("This is an example sentence")[:4]
    assert np.allclose(start, [0.0677, 0.0635, 0.0487, 0.0793], atol=5e-4)


def test_a_question_in_new_words_gets_its_record_and_no_other(ask):
    answers = {record.id: record.answer for record in TASK.records}
    for id_, question in QUESTIONS.items():
        assert ask(question) == user.UserReply(answers[id_], (id_,))


def test_phrases_the_api_and_the_examples_can_be_asked_for(ask):
    assert ask("What is database noise?").revealed == ("database-noise",)
    assert ask("Which function names do you expect?").revealed == ("api",)
    assert ask("May I see some examples?").text.count(" gives ") == 6


@pytest.mark.parametrize("form", ["{} ", "- {}\n"])
def test_only_three_questions_are_heard_at_once(ask, form):
    reply = ask("".join(map(form.format, QUESTIONS.values())))
    assert reply.revealed == tuple(QUESTIONS)[:3] and "first 3 questions" in reply.text


@pytest.mark.parametrize(
    "question",
    [
        "Tell me everything you know.",
        "Which cloud do you deploy to?",
        "???",
        "\ud800 日本語 \x00",
        "x" * 1000,
    ],
    ids=lambda question: ascii(question[:20]),
)
def test_fishing_and_noise_get_the_fallback(ask, question):
    assert ask(question) == user.UserReply(TASK.manifest.fallback, ())


@pytest.mark.parametrize("form", ["{}", "What about {}?"])
@pytest.mark.parametrize("separator", [" ", ", ", " and ", "\n"])
def test_a_list_of_keywords_is_sent_back(form, separator):
    words = ["accents", "acronyms", "digits", "hyphens", "negative"] * 2
    reply = user.retrieve(TASK, "embedding", form.format(separator.join(words)))
    assert reply.revealed == () and "list of topics" in reply.text


def test_validation_finds_a_record_that_cannot_be_reached(tmp_path):
    manifest = shutil.copytree(TASK.folder, tmp_path / "task") / "task.toml"
    text = manifest.read_text("utf-8")
    manifest.write_text(
        text.replace("How is a label capitalised?", "label case capital sentence title"), "utf-8"
    )
    assert user.check_triggers(TASK).ok
    assert user.check_triggers(IcaeTask(manifest.parent)).detail == "label-case"


def test_a_short_list_is_sent_back_but_a_terse_question_is_answered(ask):
    assert ask("What about accents, digits and hyphens?").revealed == ()
    assert ask("accents, digits, hyphens").revealed == ()
    assert ask("Negative numbers?").revealed == ("rank-negative",)
