import csv
import io
import json
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from gyges._errors import InputError
from gyges._tables import decoding
from gyges._tables import table as limits
from gyges._tables.files import read_rows, read_table, table_from_frame
from gyges._tables.sheets import irregular_grid, regular_grid

CLEAN = "id,prompt,label\na,Café or thé?,1\nb,Why,0\n"
VALUES = [
    {"id": "a", "prompt": "Café or thé?", "label": "1"},
    {"id": "b", "prompt": "Why", "label": "0"},
]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in cells.items():
                sheet.write_row(place, row)
    return path


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "header": CLEAN.replace("id,prompt,label", " ID , Prompt,LABEL "),
    "title": "Results, second try\nExported,2025\n\n" + CLEAN,
    "long preamble": "# shard done\n" * 120 + CLEAN,
    "units": CLEAN.replace("\na", "\n,(text),-\na"),
    "padding": CLEAN + "\0" * 9,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\nb", "\n\n  \n,,\nb") + "\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaced quotes": CLEAN.replace(",Why", ', "Why"'),
    "index column": "".join(
        f"{i},{row}\n" for i, row in zip(["", 0, 1], CLEAN.splitlines(), strict=True)
    ),
    "two files joined": CLEAN.replace("\nb", "\nid,prompt,label\nb"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "total": CLEAN + "Total,,1\n",
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, name):
    assert [row.values for row in read_rows(saved(SAME[name]))] == VALUES


def test_places_are_the_rows_that_a_spreadsheet_shows(saved):
    rows = read_rows(saved('Title\n\nid,prompt\na,"two\nlines"\n\nb,x\n'))
    assert [row.place for row in rows] == ["row 4", "row 6"]
    assert rows[0].values["prompt"] == "two\nlines"


def test_a_single_column_keeps_its_commas_and_quotes(saved):
    rows = read_rows(saved('prompt\nFirst, say hello\nIs a 5" nail long?\n'))
    assert [row.values["prompt"] for row in rows] == ["First, say hello", 'Is a 5" nail long?']


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("id,label\n", "header but no rows"),
        ("id,label\na,1\nb,0,5\n", r"row 3: the value '5' lies beyond"),
        ("id,Label,label\na,1,0\n", "row 1: two columns are called 'label'"),
        ('id,prompt\na,"never closed\nb,x\n', "row 2: a double quote"),
        ('id,prompt\na,"opens\nb,a 5" nail\n', "row 2: a double quote"),
        (CLEAN.encode() + "c,é,1\n".encode("cp1252"), "line 4: the byte 0xe9"),
        ("id,prompt\na,Скажите, пожалуйста\n".encode("cp1251"), "line 2: .*--encoding"),
        ("id,label\na,1\nb,1\08\n", "line 3: this row holds a NUL byte"),
        ("id,label\na,1\0\0", "line 2: this row holds a NUL byte"),
        ("note\n" * 1200 + "id;label\na;1", "header seems to be on row 1201"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"PAR1 broken", "not a readable Parquet"),
        (b"PK\x03\x04 broken", "not a readable xlsx"),
        ('{"id": 1}\n{"id": \n', "line 2: this is not valid JSON"),
        ('{"id": 1}\n7\n', "line 2: '7' is not a JSON object"),
        ('{"id": 1, "ID": 2}\n', "line 1: two columns"),
        ('{"id": ' + "[" * 70 + "]" * 70 + "}", "nested more than 64"),
        ('{"id": ' + "[" * 100_000, "nested more than 64"),
        ("id," + "," * 3000 + "\na\n", "the limit is 2,000"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_cannot_be_read_is_refused_with_its_place(saved, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read_rows(saved(content))


@pytest.mark.parametrize(
    "layout", ["{0}\n\n{1}\n", "// made by hand\n{0},\n{1}", "[\n{0},\n{1}\n]"]
)
def test_json_keeps_its_types(saved, layout):
    records = [{"ID": 1, "options": ["x", "y"]}, {"id": 2, "prompt": "a\u2028b"}]
    text = layout.format(*(json.dumps(record, ensure_ascii=False) for record in records))
    rows = read_rows(saved(text, "tasks.jsonl"))
    assert [row.values for row in rows] == [{"id": 1, "options": ["x", "y"]}, records[1]]
    assert rows[1].place == "line 3"


def test_nested_json_and_half_an_emoji_become_columns(saved):
    table = read_table(saved('{"reply": "cut \\ud83d", "Scores": {"Refusal": 1}}', "a.jsonl"))
    assert table.frame.row(0, named=True) == {"reply": "cut ?", "scores.refusal": "1"}


def test_the_sheet_with_the_table_is_found_and_numbers_keep_their_digits(tmp_path):
    data = {
        "A1": ["Results"],
        "B3": ["ID", "label"],
        "B4": ["a", 1.25e-11, "see notes"],
        "B6": ["b", True],
    }
    rows = read_rows(workbook(tmp_path / "a.xlsx", notes={"A1": ["Read me"]}, data=data))
    assert [(row.place, row.values["id"]) for row in rows] == [("row 4", "a"), ("row 6", "b")]
    assert float(rows[0].values["label"]) == 1.25e-11


def test_two_likely_sheets_are_refused(tmp_path):
    sheet = {"A1": ["id", "label"], "A2": ["a", 1]}
    with pytest.raises(InputError, match="'one', 'two' could each be the table"):
        read_rows(workbook(tmp_path / "a.xlsx", one=sheet, two=sheet))


def test_one_far_cell_is_refused_before_the_sheet_is_allocated(tmp_path):
    sheet = {"A1": ["id"], "A2": ["a"], "ZZ1048576": ["stray"]}
    with pytest.raises(InputError, match="cells; the limit is"):
        read_rows(workbook(tmp_path / "a.xlsx", data=sheet))


def test_an_archive_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2 * 10**6)
    with pytest.raises(InputError, match="unpacks to 2,000,000 bytes"):
        read_rows(tmp_path / "a.xlsx")


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(decoding.MOST_BYTES + 1)
    with pytest.raises(InputError, match="the limit is 1,073,741,824"):
        read_rows(tmp_path / "big.csv")


def test_parquet_is_known_by_its_content_under_any_name(tmp_path):
    path = tmp_path / "run [1].csv"
    with path.open("wb") as stream:
        pl.DataFrame({"Task ID": [" a "], "y": [0.5]}).write_parquet(stream)
    assert read_rows(path)[0].values == {"task_id": "a", "y": 0.5}


def test_a_pandas_frame_keeps_its_index_and_its_missing_values():
    frame = pd.DataFrame(
        {"Task": ["a", "b"], "y": pd.array([True, None], dtype="boolean"), "z": [1.0, float("nan")]}
    )
    assert table_from_frame(frame.set_index("Task")).frame.rows() == [
        ("a", "True", 1.0),
        ("b", None, None),
    ]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.text('a1,;"\n é#', max_size=4), max_size=3), min_size=1, max_size=5),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_both_parsers_give_back_what_the_standard_writer_wrote(rows, quoting):
    rows = [["x", "y", "z"], *rows]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows)
    wanted = [tuple(cell.strip() for cell in [*row, "", "", ""][:3]) for row in rows]
    for parse in (regular_grid, irregular_grid):
        grid = parse(text.getvalue(), ",", "text").select(pl.all().fill_null("").str.strip_chars())
        assert grid.rows()[: len(rows)] == wanted
        assert not any(map(any, grid.rows()[len(rows) :]))
