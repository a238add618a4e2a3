import pytest
from builders import dialogue

from fewturn import FewturnError, Tracker, train
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Slot
from fewturn.tracker.generative.answers import interpret
from fewturn.tracker.generative.model import Generation
from fewturn.tracker.generative.queries import QueryUtterance

SAID = [QueryUtterance("user", "Two of us, Friday at 5 pm, at Café Zoë on the Kingsbridge Road, or tomorrow.", False)]
SIZES = Slot(type="categorical", values=("small", "extra large"))


@pytest.mark.parametrize(
    ("answer", "slot", "value"),
    [
        ("", SIZES, None),
        ("Extra-large", SIZES, "extra large"),
        ("a small one", SIZES, "small"),
        ("purple", SIZES, None),
        ("any", SIZES, "dontcare"),
        ("removed", SIZES, ""),
        ("yes", Slot(type="categorical", values=("True", "False")), "True"),
        ("5 pm", Slot(type="time"), "17:00"),
        ("5", Slot(type="time"), "17:00"),
        ("Friday", Slot(type="time"), None),
        ("11:00", Slot(type="time"), None),
        ("two", Slot(type="number"), "2"),
        ("Friday", Slot(type="day"), "friday"),
        ("tomorrow", Slot(type="day"), None),
        ("cafe zoe", Slot(type="open"), "Café Zoë"),
        ("Kingbridge Road", Slot(type="open"), "Kingsbridge Road"),
        ("Otter Lodge", Slot(type="open"), None),
    ],
)
def test_answers_are_held_to_the_slots_type(answer, slot, value):
    assert interpret(answer, slot, SAID) == value


def test_a_time_that_could_be_either_half_of_the_day_stays_as_said():
    assert (
        interpret("half past five", Slot(type="time"), [QueryUtterance("user", "At half past five.", False)])
        == "half past five"
    )


@pytest.mark.parametrize(
    "value", ["Иван Петров", "山田太郎", "Ζωή", "Łukasz Żak", "Nguyễn Văn", "राहुल", "🍕", "❤️", "محمد"]
)
@pytest.mark.parametrize("kind", ["open", "categorical"])
def test_a_value_that_the_tokenizer_cannot_spell_comes_back_as_written(flan, value, kind):
    tokens = flan.tokens(value)
    assert flan.tokenizer.unk_token_id not in tokens
    said = [QueryUtterance("user", f"Put it under {value}, please.", False)]
    assert interpret(flan.tokenizer.decode(tokens), Slot(type=kind, values=(value, "other")), said) == value


@pytest.mark.parametrize(
    ("text", "answer", "value"),
    [
        ("Around £25.", "59", "25"),
        ("Up to $1,250.50, by 17:30.", "120", "1250.50"),
        ("£25 or £30.", "59", None),
        ("A dozen.", "12", "12"),
        ("My wife and I, table 14.", "2", "2"),
    ],
)
def test_a_miscopied_number_gives_way_to_the_users_own(text, answer, value):
    assert interpret(answer, Slot(type="number"), [QueryUtterance("user", text, False)]) == value


def test_an_inferred_type_does_not_hide_what_was_said():
    assert interpret("tomorrow", Slot(type="day"), SAID, declared=False) == "tomorrow"


@pytest.fixture
def scripted(shots, tiny, monkeypatch):
    """A tracker whose model gives the day as the user's last word, or when asked to recall, the first word shown."""
    tracker = train(shots, base=tiny, steps=0)

    def reply(query):
        last = query.window[-1].text.split()[-1] if query.window else ""
        if query.slot == "bikeshop-":
            return Generation("", float("train" in query.window[-1].text) if query.window else 1)
        if query.slot == "bikeshop-day":
            return Generation(query.window[0].text.split()[0] if len(query.window) > 2 else last, 0.9)
        return Generation("Robin" * (last == "Robin"), 0.8 if query.slot == "bikeshop-customer" else 0.7)

    def answer(queries, threshold):
        return [reply(query) for query in queries]

    monkeypatch.setattr(tracker.adapters[0].model, "answer", answer)
    return tracker


def test_states_accumulate_from_changes(scripted):
    turns = [
        ("Yes?" * bool(i), user, None) for i, user in enumerate(["Monday", "hm", "Friday", "any", "removed", "same"])
    ]
    [tracked] = iter_dialogues(scripted.track_dataset(to_dataset([dialogue("d", *turns)])))
    days = [turn.state.get("bikeshop-day") for turn in tracked.turns]
    assert days == [("monday",), ("monday",), ("friday",), ("dontcare",), None, ("monday",)]


def test_a_turn_about_something_else_changes_nothing(scripted):
    assert scripted.track(["Monday", "Done.", "Now a train on Friday"]) == {"bikeshop-day": "monday"}


def test_one_mention_fills_the_surest_slot_alone(scripted):
    assert scripted.track(["I am Robin"]) == {"bikeshop-customer": "Robin"}


def test_a_slot_labelled_with_dates_is_kept_to_the_date(tiny, tmp_path, monkeypatch):
    labels = [("March 3rd", "Ely"), ("next Friday", "Hull")]
    rows = [dialogue(town, ("", f"{town} on {date}", {"cab-date": date, "cab-to": town})) for date, town in labels]
    train(to_dataset(rows), base=tiny, steps=0).save_pretrained(tmp_path / "out")
    tracker = Tracker.from_pretrained(tmp_path / "out")
    assert tracker.schema["cab-date"].type == "date"
    for copy, date in {"May 4th at": "May 4th", "May": "May 4th", "any": "dontcare", "5 pm": None}.items():
        replies = {"cab-": Generation("", 0), "cab-date": Generation(copy, 0.9), "cab-to": Generation("York on", 0.8)}
        monkeypatch.setattr(tracker.adapters[0].model, "answer", lambda asked, _, r=replies: [r[q.slot] for q in asked])
        state = tracker.track(["York on May 4th at 5 pm."])
        assert (state.get("cab-date"), state["cab-to"]) == (date, "York on")


def test_a_conversation_may_be_strings_turns_or_messages(scripted):
    messages = [
        ("system", "Be kind."),
        ("assistant", "Hello"),
        ("user", "Well"),
        ("user", "Friday"),
        ("assistant", "Monday"),
    ]
    for conversation in (
        ["Hi", "When?", "Friday"],
        [{"system": "When?", "user": "Friday"}],
        [{"role": role, "content": text} for role, text in messages],
    ):
        assert scripted.track(conversation) == {"bikeshop-day": "friday"}
    assert scripted.track([]) == scripted.track([""]) == {}


def test_a_dialogue_may_have_any_number_of_turns(scripted):
    assert scripted.track(["Sunday", *["Yes?", "hm"] * 600]) == {"bikeshop-day": "sunday"}


def test_an_overlong_utterance_is_refused(scripted):
    with pytest.raises(FewturnError, match="turn 1 has an utterance of 25,000 characters; the limit is 20,000"):
        scripted.track(["word " * 4999 + "words"])


def test_several_adapters_share_one_t5(saved, tiny, tmp_path):
    train(to_dataset([dialogue("d", ("", "Tea", {"cafe-drink": "tea"}))]), base=tiny, steps=0).save_pretrained(
        tmp_path / "cafe"
    )
    both = Tracker.from_pretrained([saved, tmp_path / "cafe"])
    assert both.domains == ("bikeshop", "cafe")
    assert both.adapters[0].model.backbone.model is both.adapters[1].model.backbone.model
    with pytest.raises(FewturnError, match="Two adapters track the domain 'bikeshop'"):
        Tracker.from_pretrained([saved, saved])


def test_the_real_model_reads_a_value_and_keeps_domains_apart(shots, flan):
    cab = to_dataset([dialogue("d", ("", "To Leeds", {"cab-town": "leeds"}))])
    trackers = [train(rows, base=flan, steps=0) for rows in (shots, cab)]
    talk = ["I will bring the bike on Friday."]
    assert trackers[0].track(talk)["bikeshop-day"] == "friday"
    assert Tracker([t.adapters[0] for t in trackers]).track(talk) == trackers[0].track(talk) | trackers[1].track(talk)
