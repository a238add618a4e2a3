import csv
import logging
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from builders import dialogue

from fewturn.dialogues.model import Turn
from fewturn.dialogues.rows import iter_dialogues
from fewturn.errors import FewturnError
from fewturn.formats.displayed import displayed
from fewturn.formats.read import read_file

HEADER = "id,system,user,clinic-doctor,clinic-day\n"
BODY = "d1,,Dr Lind on Monday,Dr Lind,monday\n,She is away.,Anyone then,-,\nd2,,Hello\nd2,Yes?,Friday,,friday\n"
SHEET = HEADER + BODY
EXPECTED = [
    dialogue(
        "d1",
        ("", "Dr Lind on Monday", {"clinic-doctor": "Dr Lind", "clinic-day": "monday"}),
        ("She is away.", "Anyone then", {"clinic-day": "monday"}),
    ),
    dialogue("d2", ("", "Hello", {}), ("Yes?", "Friday", {"clinic-day": "friday"})),
]


@pytest.fixture
def read(tmp_path):
    def run(text, **options):
        (tmp_path / "sheet.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return list(iter_dialogues(read_file(tmp_path / "sheet.csv", **options)))

    return run


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        SHEET.replace("\n", "\r"),
        SHEET.replace(",", "\t"),
        "sep=;\n" + SHEET.replace(",", ";"),
        SHEET.replace(",", " , "),
        'Our "best" calls, by user\n\n' + SHEET,
        HEADER.upper() + BODY,
        SHEET.replace("\n,She", "\n\n,,,,\n,She") + ",,,,\n",
        SHEET.replace("\n", ",\n"),
        SHEET.replace("\nd2,,", f"\n{HEADER}d2,,"),
        SHEET.replace("id,", "Dialogue ID,").replace("day\n", "day,Notes\n", 1).replace("friday", "friday,checked"),
        "," + HEADER + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines())),
        SHEET.replace(",", "\t").encode("utf-16"),
        SHEET.replace("id,system,user", "Chat ID,Agent,Customer message"),
        SHEET.replace("\nd2,,", f"\n\ufeff{HEADER}d2,,"),
    ],
    ids=range(16),
)
def test_a_sheet_as_people_save_it(read, text):
    assert read(text) == EXPECTED


def test_bare_slot_names_take_the_given_domain_or_a_stated_default(read, caplog):
    bare = SHEET.replace("clinic-", "")
    assert read(bare, domain="clinic") == read(SHEET.replace("clinic-", "Clinic "), domain="clinic") == EXPECTED
    with caplog.at_level(logging.INFO):
        assert read(bare)[1].turns[1].state == {"main-day": ("friday",)}
    assert "called 'main'" in caplog.text


def test_a_domain_column_names_the_domain_of_bare_slots(read):
    found = read("id,user,domain,day\na,Monday,clinic,monday\nb,Hi,,\nc,Friday,gym,friday\n")
    assert [d.domains for d in found] == [("clinic",), ("clinic",), ("gym",)]
    assert found[2].turns[0].state == {"gym-day": ("friday",)}


def test_a_value_typed_into_a_row_exported_as_unlabelled_labels_it(read):
    mark = '"{""labelled"": false}"'
    [found] = read(f"id,user,a-x,fewturn\nd,One,1,{mark}\nd,Two,,{mark}\n")
    assert [turn.state for turn in found.turns] == [{"a-x": ("1",)}, None]


def test_a_sheet_with_no_slots_is_unlabelled(read):
    assert read("id,system,user\nd,,Hi\n") == [dialogue("d", ("", "Hi", None))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "holds no dialogues"),
        (HEADER + ",,Hi", "line 2 has no id"),
        (SHEET + ",Goodbye,", "line 6, dialogue 'd2' has no user"),
        (SHEET + "d1,,Again", "line 6: duplicate id 'd1'"),
        (SHEET + "d3,,Hi, there,,", "line 6 has 6 cells"),
        (SHEET + 'd3,,"Hi\nd4,,There', "line 6 has a stray or unclosed double quote"),
        (SHEET + "d3,,Hi,#REF!", "line 6, column clinic-doctor holds the spreadsheet error"),
        (SHEET.replace("clinic-doctor", "Clinic-Day"), "two columns for 'clinic-day'"),
        (SHEET.replace("clinic-doctor", ""), "line 2: column 4 holds 'Dr Lind' but has no heading"),
        (SHEET.replace("clinic-doctor", "doctor"), "'doctor' is not `domain-name`"),
        ("id,user,Flowers,Gift-wrap\nd,Hi,,", "Write 'gift wrap' if it names no domain"),
        (SHEET.replace("system", "sytem"), "Rename it to 'system'"),
        ("system,user\n,Hi", "no 'id' column"),
        ("id,user,state\nd,Hi,{}", "whole state in one cell"),
    ],
    ids=range(14),
)
def test_an_ambiguous_sheet_is_refused_with_its_line(read, text, message):
    with pytest.raises(FewturnError, match=rf"sheet\.csv.*{message}"):
        read(text)


def test_excels_western_csv_is_read_even_if_its_first_accent_comes_late(read):
    text = "id,user\n" + "a,Plain words\n" * 6000 + "b,Zoë’s café – €4\n"
    assert read(text.encode("cp1252"))[1].turns[0].user == "Zoë’s café – €4"
    with pytest.raises(FewturnError, match="line 3 is not UTF-8"):
        read("id,user\na,Zoë\n".encode() + "b,Zoë\n".encode("cp1252"))


@pytest.mark.parametrize(
    "text",
    [
        "id,user,bot\na,One,Two?\na,Three,Bye\n",
        "id,user,system\na,One,\na,Three,Two?\n",
        "id,Turn,system,user\na,10,Two?,Three\nb,1,,Hi\na,9,,One\n",
        "thread_id,speaker,text\na,customer,One\nb,customer,Hi\na,agent,Two?\na,customer,Three\n",
    ],
    ids=["replies", "questions on the right", "numbered", "a message a row"],
)
def test_words_are_put_in_the_order_of_speaking(read, text):
    assert read(text)[0] == dialogue("a", ("", "One", None), ("Two?", "Three", None))


@pytest.mark.parametrize(
    ("header", "slots"),
    [
        ("pick-up,drop-off time", ["main-pick-up", "main-drop-off time"]),
        ("Flowers,E-mail", ["main-flowers", "main-e-mail"]),
        ("first-name,last-name", ["main-first-name", "main-last-name"]),
        ("agent,# of bags", ["main-agent", "main-# of bags"]),
        ("kinds,colour", ["main-kinds", "main-colour"]),
        ("gym-day,gym-off peak", ["gym-day", "gym-off peak"]),
    ],
)
def test_headings_that_are_slots(read, header, slots):
    assert list(read(f"id,system,user,{header}\nd,,Say x and y,x,y\n")[0].turns[0].state) == slots


@pytest.mark.parametrize("cell", ['[ "noon" , "12:00" ]', "[“noon”, “12:00”]", "['noon', '12:00']"])
def test_a_list_of_spellings_as_people_type_it(read, cell):
    assert read(f"id\tuser\ta-at\nd\tHi\t{cell}\n")[0].turns[0].state == {"a-at": ("noon", "12:00")}


def test_kinds_declined_slots_and_lists(read):
    [found] = read('id,user,parts,phone,kinds\nd,Door and hood,door; hood,555,\n,Rather not,,?,"decline, terse"\n')
    state, marks = {"main-parts": ("door; hood",)}, (("decline", "terse"), ("main-phone",))
    assert found.turns[1] == Turn("", "Rather not", state, *marks)


def test_filled_columns_and_tabs_that_are_not_read_are_named(read, tmp_path, caplog):
    read("id,user,day,Comment,# why,remarks\nd,Hi,,Ring back,Unsure,\n")
    read_file(workbook(tmp_path / "a.xlsx", Calls=[["id", "user"], ["d", "Hi"]], More=[["e", "Hello"]]))
    assert [name in caplog.text for name in ("'comment'", "'# why'", "'More'", "remarks")] == [True, True, True, False]


def test_hyphens_that_may_not_end_a_domain_are_named(read, caplog):
    read("id,user,shoe-size,lace-colour\nd,Hi,9,red\n")
    assert "each has a domain of its own" in caplog.text


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes come first"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_is_read_from_the_sheet_with_a_header(tmp_path):
    rows = [["Calls"], [], *([None, *row] for row in csv.reader(SHEET.splitlines()))]
    assert list(iter_dialogues(read_file(workbook(tmp_path / "a.xlsx", Calls=rows)))) == EXPECTED


def test_several_sheets_of_dialogues_are_splits(tmp_path):
    rows = list(csv.reader(SHEET.splitlines()))
    assert read_file(workbook(tmp_path / "a.xlsx", Train=rows, Test=rows[:2])).num_rows == {"train": 2, "test": 1}


def test_typed_cells_become_text(tmp_path):
    rows = [["id", "user", "a-n", "a-at", "a-on", "a-ok"], [7, "=1+1", 2.0, time(9, 30), date(2026, 3, 4), True]]
    state = {"a-n": "2", "a-at": "9:30:00", "a-on": "2026-03-04", "a-ok": "TRUE"}
    found = read_file(workbook(tmp_path / "a.xlsx", Calls=rows))
    assert list(iter_dialogues(found)) == [dialogue("7", ("", "=1+1", state))]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (time(9, 5), "h:mm", "9:05"),
        (time(9, 4, 59, 999000), "hh:mm;@", "09:05"),
        (time(18, 30), r"[$-409]h:mm\ AM/PM", "6:30 PM"),
        (time(0, 0), "h AM/PM", "12 AM"),
        (timedelta(hours=26, minutes=3), "[h]:mm", "26:03"),
        (time(0, 2, 3), "mm:ss", "02:03"),
        (datetime(2026, 3, 4), "DD/MM/YYYY", "04/03/2026"),
        (datetime(2026, 3, 4), 'dddd", "d mmm yy', "Wednesday, 4 Mar 26"),
        (datetime(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
        (datetime(2026, 3, 4, 5, 6), "d.m.yyyy h:mm", "4.3.2026 5:06"),
        (0.1 + 0.2, "General", "0.3"),
        (447700900123, "General", "447700900123"),
        (42, "00000", "00042"),
        (5550123, r"000\-0000", "555-0123"),
        (-1234.5, "[$£-809]#,##0.00_)", "-£1,234.50"),
        (0.125, "0%", "13%"),
    ],
)
def test_cells_are_read_as_displayed(value, number_format, text):
    assert displayed(value, number_format) == text
