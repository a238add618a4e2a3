import logging

import pytest
from builders import dialogue
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st

from fewturn import FewturnError, Schema
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.comprehension import from_comprehension, to_comprehension
from fewturn.dialogues.contexts import context_digest, read_context, write_context
from fewturn.dialogues.rows import COMPREHENSION_FEATURES, iter_dialogues, to_dataset

SCHEMA = Schema.from_dict({"inn": {"day": {"questions": ["Which day?"]}, "nights": None, "people": None}})
BOOKING = dialogue(
    "d1",
    ("", "A room on Monday.", {"inn-day": "monday"}),
    ("Monday is full. Tuesday is not.", "Tuesday, then.", {"inn-day": "tuesday"}),
    ("Tuesday it is.", "2 nights for 2 people.", {"inn-day": "tuesday", "inn-people": "2", "inn-nights": "2"}),
)


def marked(row):
    [text], [start] = row["answers"]["text"], row["answers"]["answer_start"]
    assert row["context"].startswith(text, start)
    return f"{row['context'][:start]}[{text}]{row['context'][start + len(text) :]}"


def test_each_final_value_points_at_the_mention_that_set_it():
    made = to_comprehension(to_dataset([BOOKING], Metadata(SCHEMA, license="mit")))
    rows = {row["slot"]: row for row in made}
    assert made.features == COMPREHENSION_FEATURES
    assert about(made) == Metadata(SCHEMA, license="mit")
    assert rows["inn-day"]["question"] == "Which day?"
    assert marked(rows["inn-day"]) == (
        "User: A room on Monday.\nSystem: Monday is full. Tuesday is not.\nUser: [Tuesday], then.\n"
        "System: Tuesday it is.\nUser: 2 nights for 2 people."
    )
    assert marked(rows["inn-nights"]).endswith("[2] nights for 2 people.")
    assert marked(rows["inn-people"]).endswith("2 nights for [2] people.")
    assert context_digest(rows["inn-day"]["context"]) == BOOKING.digest()


def test_an_answer_is_the_value_without_its_ending():
    [row] = to_comprehension(to_dataset([dialogue("d", ("", "Moderately priced.", {"inn-price": "moderate"}))]))
    assert marked(row) == "User: [Moderate]ly priced."


def test_values_with_no_span_are_reported_and_withdrawn_ones_are_not_asked(caplog):
    final = {"inn-area": "east", "inn-wifi": "yes", "inn-people": "1"}
    talk = dialogue("d", ("", "East, on Monday.", {"inn-area": "east", "inn-day": "monday"}), ("", "Just me.", final))
    with caplog.at_level(logging.WARNING):
        assert to_comprehension(to_dataset([talk]))["slot"] == ["inn-area"]
    assert "2 of 3 final values have no span" in caplog.text
    assert "'d' never says '1' (inn-people)" in caplog.text


def test_unlabelled_dialogues_are_refused():
    with pytest.raises(FewturnError, match="has no state"):
        to_comprehension(to_dataset([dialogue("d", ("", "Hello.", None))]))


def test_rows_become_dialogues_again_with_their_questions_and_provenance():
    source = dialogue("d", ("Hello.", "Room for 3.", {"inn-people": "3"}), ("Booked for 3.", "", {"inn-people": "3"}))
    source.method, source.sources, source.source_digests = "values", ("real",), ("abc",)
    rows = to_comprehension(to_dataset([source]), Schema.from_dict({"inn": {"people": {"questions": "How many?"}}}))
    back = from_comprehension(rows)
    assert list(iter_dialogues(back)) == [source]
    assert about(back).schema["inn-people"].questions == ("How many?",)
    assert to_comprehension(back).to_list() == rows.to_list()


def test_plain_squad_rows_get_slots_and_an_echo_counts_from_the_users_mention():
    context = "USERTURN Thai food. USERTURN SYSTEMTURN Where? SYSTEMTURN USERTURN Any Thai place. USERTURN"
    answers = {"text": ["Thai"], "answer_start": [context.rindex("Thai")]}
    rows = Dataset.from_list([{"id": "1", "context": context, "question": "What food?", "answers": answers}])
    [found] = iter_dialogues(from_comprehension(rows))
    state = {"dialogue-what food": "Thai"}
    assert found == dialogue("dialogue-1", ("", "Thai food.", state), ("Where?", "Any Thai place.", state))


@given(st.lists(st.tuples(st.sampled_from(["user", "system"]), st.text("ab é😀:\n", max_size=8))))
def test_a_context_gives_back_its_utterances(said):
    context, starts = write_context(said)
    assert all(context.startswith(text, at) for (_, text), at in zip(said, starts, strict=True) if text.strip())
    read = [(speaker, context[start:end]) for speaker, start, end in read_context(context)]
    assert read == [(speaker, text.strip()) for speaker, text in said if text.strip()]
