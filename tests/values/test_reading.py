import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fewturn.dialogues.mentions import find
from fewturn.dialogues.normalize import normalize
from fewturn.dialogues.schema import Slot
from fewturn.dialogues.spellings.types import READERS
from fewturn.errors import FewturnError
from fewturn.values import Money, Reading, checked_value, join_items, read_value, split_items

NOW = datetime(2026, 6, 10, 11)  # a Wednesday
UNSURE, REFUSED = "unsure", "refused"


def read(kind, text, asked="", name="", **fields):
    """The reading of the words in brackets, or of the whole text."""
    before, words, after = re.split(r"[\[\]]", text) if "[" in text else ("", text, "")
    return read_value(Slot(type=kind, **fields), words, before=before, after=after, asked=asked, name=name, now=NOW)


def typed(kind, text, **options):
    reading = read(kind, text, **options)
    return REFUSED if reading is None else UNSURE if reading.ambiguous else reading.typed


def cases(table):
    return pytest.mark.parametrize(
        ("text", "value"), [(t, v) for texts, v in table.items() for t in texts.split(" | ")]
    )


@cases({
    "47 | forty seven | Forty-Seven | [forty] seven chairs | forty [seven] chairs | 47ish | 47th": 47,
    "a dozen | twelve | twelfth": 12,
    "half a dozen": 6,
    "a couple | couple | for [2] 4 star hotels | [two] to four | [2], 3 nights": 2,
    "1,500 | fifteen hundred | 1.5k | 15 hundred | one thousand five hundred | [1],500": 1500,
    "a hundred and six | one oh six": 106,
    "three and a half | 3.5 | 3½ | 3,5 | 3 1/2 | three point five": Decimal("3.5"),
    "[2] 100 watt bulbs | [2] half portions | [2] m of rope | [2] grand pianos": 2,
    "[twenty] one-way tickets": 20,
    "2 million": 2_000_000,
    "minus four | -4": -4,
    "nineteen eighty four": 1984,
    "none | zero": 0,
    "a few | 3-4 | five or six": UNSURE,
    "4 chairs | about 4 | 4 5 | a | k | 17:30 | - | 1e9 | nan": REFUSED,
})  # fmt: skip
def test_numbers(text, value):
    assert typed("number", text) == value


@cases({
    "20:45 | 8:45pm | 8.45 P.M. | 2045 | 20h45 | quarter to nine at night | eight forty five pm | 845pm": time(20, 45),
    "[8:45] tonight | dinner at [8:45] | [8:45] pm | this evening, say [8:45] | [8]:45 in the evening": time(20, 45),
    "08:45 | 8:45 am | 0845 | tomorrow morning at [8:45] | breakfast at [a quarter to 9]": time(8, 45),
    "noon | midday | 12 noon | twelve | 12pm | 12 o'clock": time(12),
    "11:15 tonight | 11:15 this evening | 2315 hours": time(23, 15),
    "I can't do the morning, so [7] | mornings are bad, [7] then | the night shift ends at [6]": UNSURE,
    "midnight | 12am | [12] tonight | 24:00": time(0),
    "[one] in the morning | [1] at night | 1 am": time(1),
    "from [3] to 5pm | 10am till [3] | 3ish pm | [three] this afternoon": time(15),
    "[half three] in the afternoon | half past 3 pm | three thirty pm": time(15, 30),
    "8:45 | 10:15 | half six | seven | ten to six | 6 o'clock | lunchtime | early evening": UNSURE,
    "Good evening, is [8:45] free? | Morning! [8:45] please | I rang this morning, can you do [8:45]?": UNSURE,
    "out at 7 in the morning and back at [6] | [8:45] for one night": UNSURE,
    "25:99 | 12:75 | 45 | 14am | at 5pm | 5pm Friday | Good [evening] | banana": REFUSED,
})  # fmt: skip
def test_times(text, value):
    assert typed("time", text) == value


def test_bounds_and_questions_settle_the_half_of_the_day():
    assert read("time", "4:15", min="08:00", max="18:00") == Reading("16:15", time(16, 15))
    assert typed("time", "2", min="22:00", max="05:00") == time(2)
    assert typed("time", "7", asked="What time in the evening?") == time(19)
    assert typed("time", "3", asked="I have 10am or 3pm.") == time(15)
    assert typed("time", "7", min="08:00", max="18:00") == typed("time", "9pm", max="18:00") == REFUSED
    assert read("time", "7:15") == Reading("7:15", None, True)


@cases({
    "today | this afternoon | tonight | later today | this Wednesday | June 10": date(2026, 6, 10),
    "yesterday | last night | it broke on [Tuesday] | it came on [the 9th] | yesterday morning": date(2026, 6, 9),
    "Friday | Fri | this Friday | in two days | the day after [tomorrow] | the twelfth | Fri 12th": date(2026, 6, 12),
    "2026-06-24 | 24/6 | 6/24/26 | 24.06.2026 | June 24th, 2026 | 24-Jun-26 | twenty-fourth of June": date(2026, 6, 24),
    "in a fortnight | in [two weeks] | two weeks from today": date(2026, 6, 24),
    "Wednesday, June 24 | [24 June], 26 June": date(2026, 6, 24),
    "[24 June], 14:00 | [24 June] 10 am | [June 24] twelve guests | we moved it to [24 June]": date(2026, 6, 24),
    "next Tuesday | Tuesday next week | [Tuesday] next week | next week on Tuesday": date(2026, 6, 16),
    "a week on Friday | Friday week | Friday of next week": date(2026, 6, 19),
    "last Friday | last [Friday] | five days ago | I slipped on [Friday] | 5 June": date(2026, 6, 5),
    "3 Feb 1991 | February third nineteen ninety one | 3 Feb '91 | [3 Feb] 1991": date(1991, 2, 3),
    "for three days from [12 June] | at 3:45 on [the 12th] | for 1 day on [Friday]": date(2026, 6, 12),
    "from [the 4th] to the 9th of August": date(2026, 8, 4),
    "2 August is out, make it [the 4th]": UNSURE,
    "it happened on [Monday] | the dog bit me on [Monday]": date(2026, 6, 8),
    "make [Monday] the last day | I'd like it delivered [Monday]": date(2026, 6, 15),
    "Christmas Eve | 24 Dec": date(2026, 12, 24),
    "the 2nd of next month": date(2026, 7, 2),
    "07/08 | 07/08/2026 | Wednesday | next Friday | Monday 24 June | can you do [1 June]?": UNSURE,
    "mid August | next week | the weekend | the Monday after Easter | two months ago | end of the month": UNSURE,
    "Good afternoon | 31 June | 30/02/2026 | May 45 | 12 | on Friday | Friday at 3pm | 3 days | soon please": REFUSED,
})  # fmt: skip
def test_dates(text, value):
    assert typed("date", text) == value


def test_the_slot_and_the_question_tell_past_from_future():
    last_monday = date(2026, 6, 8)
    assert typed("date", "Monday") == typed("date", "Monday", description="day it is fitted") == date(2026, 6, 15)
    assert typed("date", "Monday", max="today") == typed("date", "Monday", name="claim-date") == last_monday
    assert typed("date", "Monday", description="when it was bought") == last_monday
    assert typed("date", "Monday", asked="Oh dear. When did it happen?") == last_monday
    assert typed("date", "1 June", min="today") == date(2027, 6, 1)
    assert typed("date", "04/09/2026", max="today") == date(2026, 4, 9)
    assert typed("date", "tomorrow", max="today") == typed("date", "1 May 2028", max="in 6 months") == REFUSED
    assert typed("date", "4 July", description="date of birth") == UNSURE
    assert read("date", "Thurs").text == "Thurs"


def test_a_part_of_a_value_grows_only_where_that_changes_its_meaning():
    assert read("date", "last [Friday]").text == "last Friday"
    assert read("date", "on the 3rd of [July]").text == "3rd of July"
    assert read("date", "the [3rd of July]").text == "3rd of July"
    assert read("date", "[tomorrow] morning").text == "tomorrow"


@cases({
    "90 minutes | an hour and a half | 1.5 hrs | 1h30 | 1 hour 30 mins | 1:30": timedelta(hours=1.5),
    "two and a half hours | 2 hours and a half": timedelta(hours=2.5),
    "half an hour | 30min | 30-minute | half hour": timedelta(minutes=30),
    "a quarter of an hour": timedelta(minutes=15),
    "three quarters of an hour": timedelta(minutes=45),
    "a fortnight | two weeks | 14 nights | a couple of weeks": timedelta(14),
    "a year | twelve months": timedelta(365),
    "3 months": timedelta(90),
    "a few days | 2-3 hours | 4 | all day | five working days": UNSURE,
    "for 2 hours | 2 hours please | hello | s | 5 miles | 3 days ago": REFUSED,
})  # fmt: skip
def test_durations(text, value):
    assert typed("duration", text) == value


def test_a_bare_count_takes_its_unit_from_the_question():
    assert typed("duration", "four", asked="How many nights?") == timedelta(4)
    assert typed("duration", "3 hours", max="2 hours") == REFUSED


@cases({
    "$75 | 75 dollars | seventy-five bucks | USD 75 | 75usd | $[75] | [75] dollars | US$75.00": Money(75, "USD"),
    "£2,500 | 2.5k quid | two and a half thousand pounds | £2.5k | 2500 GBP": Money(2500, "GBP"),
    "1.250,50 € | €1,250.50 | 1 250,50 euros": Money(Decimal("1250.5"), "EUR"),
    "four pounds twenty | £4.20 | 4 pounds and 20 pence": Money(Decimal("4.2"), "GBP"),
    "80p": Money(Decimal("0.8"), "GBP"),
    "$1.5 million | 1.5m dollars": Money(1_500_000, "USD"),
    "a tenner": Money(10, "GBP"),
    "A$60 | 60 aud | $60 AUD": Money(60, "AUD"),
    "300 NOK": Money(300, "NOK"),
    "three grand | 3000 | 3000 pesos": Money(3000),
    "six fifty | $3.459 | $50-60 | a few hundred": UNSURE,
    "dollars | $ | about $5 | $5 each | 5 cat | third | single | $5 £6": REFUSED,
})  # fmt: skip
def test_amounts(text, value):
    assert typed("money", text) == value


@cases({
    "020 7946 0321 | (020) 7946-0321 | oh two oh seven nine four six oh three two one": "02079460321",
    "+44 (0)20 7946 0321 | +442079460321": "+442079460321",
    "five five five, oh one double nine | 555.0199": "5550199",
    "202-555-0117 ext. 12": "2025550117x12",
    "42 | 2026-06-10 | 10/06/2026 | +44 20 | call 555 0199 | AB-555-0199 | 020 7946 0321, 020 7946 0322": REFUSED,
})  # fmt: skip
def test_phone_numbers(text, value):
    assert typed("phone", text) == value


@cases({
    "li.wu7@example.org | li.wu7@Example.ORG | li dot wu seven at example dot org": "li.wu7@example.org",
    "li @ example.org": "li@example.org",
    "li.wu7 | li@example | it's li@example.org | li@example.org thanks | me at home": REFUSED,
})  # fmt: skip
def test_email_addresses(text, value):
    assert typed("email", text) == value


def test_days_choices_and_booleans_are_spelt_as_the_schema_spells_them():
    assert [read("day", words).text for words in ("Sat", "Thurs.", "MONDAYS")] == ["saturday", "thursday", "monday"]
    choices = {"values": ["store_credit", "Refund", "none"], "synonyms": {"Refund": ["money back"]}}
    said = ("Store credit", "refunds", "Money back", "None", "a refund today", "swap")
    assert [typed("categorical", words, **choices) for words in said] == [
        *("store_credit", "Refund", "Refund", "none"),
        *[REFUSED] * 2,
    ]
    assert read("boolean", "Yep") == Reading("yes", True)
    assert read("categorical", "no", values=["True", "False"]) == Reading("False", False)
    assert read("day", "someday") is read("boolean", "banana") is None


def test_a_pattern_takes_the_whole_value_in_any_case_and_spacing():
    pattern = r"[A-Z]{2}-\d{4}"
    assert read("open", "qk 5521", pattern=pattern) == Reading("qk 5521", "QK-5521")
    assert typed("open", "Q K dash five five two one", pattern=pattern) == "QK-5521"
    assert typed("open", "Ana Reis, QK-5521", pattern=pattern) == typed("number", "2.5", pattern=r"\d+") == REFUSED


def test_a_correction_is_read_as_tracking_reads_it():
    assert checked_value(Slot(type="time"), "6 pm", NOW) == Reading("18:00", time(18))
    assert checked_value(Slot(type="time"), "10:15", NOW) == Reading("10:15", time(10, 15))
    assert checked_value(Slot(type="date"), "on Friday", NOW) == Reading("Friday", date(2026, 6, 12))
    assert checked_value(Slot(type="number", min=1), "any", NOW) == Reading("dontcare")
    assert checked_value(Slot(type="day", many=True), "Mon;tue; monday", NOW) == Reading(
        "monday; tuesday", ["monday", "tuesday"]
    )


@pytest.mark.parametrize(
    ("slot", "text", "message"),
    [
        (Slot(type="boolean"), "banana", "yes or no"),
        (Slot(type="time"), "25:99", "a time, such as"),
        (Slot(type="number", min=1, max=8), "9", "at least 1 and at most 8"),
        (Slot(type="categorical", values=["red", "blue"], many=True), "red; teal", "'teal'.*one of: red, blue"),
    ],
)
def test_a_bad_correction_names_what_is_expected(slot, text, message):
    with pytest.raises(FewturnError, match=message):
        checked_value(slot, text, NOW)


def test_lists_are_equal_as_sets():
    assert normalize("Wing mirror; two") == normalize("2;wing mirror; 2") != normalize("wing mirror")
    assert normalize("door; door") == "door"
    assert split_items(join_items(["a; b", " c "])) == ["a, b", "c"]


def test_keeping_the_users_words_costs_no_score():
    assert normalize(read("time", "9:30").text) == normalize("09:30")
    assert normalize("Thurs") == "thursday"
    assert normalize("two hundred and six") == "206"
    assert normalize("1,200") == "1200"


def test_short_weekdays_and_long_numbers_are_found_in_text():
    assert find("thursday", "Is Thurs free?") == [(3, 8)]
    assert find("saturday", "I sat down") == []
    assert find("206", "two hundred and six seats") == [(0, 19)]
    assert find("2", "two hundred and six seats") == []


_WORDS = "0 1 12 31 99 2026 99999999999 : . / - , ; $ £ k a the of in ago and half to past one oh hundred am may friday next last week years th ½ ٣ ² @ + İ \n"  # noqa: E501


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*_WORDS.split(" "), *" " * 20]), max_size=7).map("".join), min_size=3, max_size=3
    )
)
def test_any_words_give_a_reading_or_none(parts):
    before, words, after = parts
    for kind in READERS:
        reading = read_value(Slot(type=kind), words, before=before, after=after, now=NOW)
        assert reading is None or (reading.text and reading.ambiguous == (reading.typed is None))
