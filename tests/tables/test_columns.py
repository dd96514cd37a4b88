from dataclasses import replace

import polars as pl
import pytest

from gyges._errors import InputError
from gyges._tables.columns import flags, identifiers, labels, numbers, whole_numbers
from gyges._tables.files import table_from_frame


def column(*cells):
    return table_from_frame(pl.DataFrame({"y": cells, "other": range(len(cells))}))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["True", "no", "YES", "FALSE", "1"], [1, 0, 1, 0, 1]),
        (["0,5", "1,234", "1.000,5"], [0.5, 1.234, 1000.5]),
        (["0.5", "1,234", "1.234"], [0.5, 1234, 1.234]),
        (["1.333", "2", "1.667"], [1.333, 2, 1.667]),
        (["1\u00a0234\u00a0567,5", "1'200"], [1234567.5, 1200]),
        (["−2", "(3.5)", "4-", "5E-01", "０．５", "+.5"], [-2, -3.5, -4, 0.5, 0.5, 0.5]),
        (["40%", "12,5 %", "0"], [0.4, 0.125, 0]),
        (["", "NA", "n/a", "NaN", "#DIV/0!", "-", "1"], [None] * 6 + [1]),
        ([0.5, float("nan"), None], [0.5, None, None]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    assert numbers(column(*cells), "y").to_list() == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "about 0.5"], "row 2: y is 'about 0.5', which is not a number"),
        (["1", "inf"], "row 2: y is 'inf', which is too large"),
        (["2", "1,234"], "row 2: y is '1,234', where the mark could separate thousands"),
        (["950", "1.234"], "row 2: y is '1.234', where the mark could separate thousands"),
        (["0.5", "0,25"], "row 2: y is '0,25', but row 1 has '0.5'"),
        (["40%", "35"], "row 2: y is '35', but other rows have a % sign"),
        (["1,2,3"], "row 1: y is '1,2,3', which is not a number"),
        ([[1], [2]], "holds values of type List"),
    ],
)
def test_what_could_mean_two_things_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        numbers(column(*cells), "y")


def test_a_lone_point_is_in_doubt_in_a_semicolon_file():
    with pytest.raises(InputError, match="thousands or decimals"):
        numbers(replace(column("1.234", "2"), semicolons=True), "y")


def test_whole_numbers():
    assert whole_numbers(column("12.0", "1.2E+01"), "y").to_list() == [12, 12]
    assert whole_numbers(column("1.200", "4.000", "3"), "y").to_list() == [1200, 4000, 3]
    assert whole_numbers(column("1,200", "3"), "y").to_list() == [1200, 3]
    assert whole_numbers(column("4,000", "1,000"), "y").to_list() == [4000, 1000]
    for cells, message in [("2.5", "not a whole"), ("", "is empty"), ("400.000", "thousands")]:
        with pytest.raises(InputError, match=message):
            whole_numbers(column(cells), "y")


def test_flags_are_only_true_or_false():
    assert flags(column("yes", "0", ""), "y").to_list() == [True, False, None]
    with pytest.raises(InputError, match="row 1: y is '2'"):
        flags(column("2"), "y")


def test_spellings_of_a_group_become_its_commonest():
    cells = [
        "Eval",
        "eval",
        "eval",
        "eval.",
        "ｅｖａｌ",
        "\x1b[32meval\x1b[0m",
        "caf\u00e9",
        "cafe\u0301",
    ]
    assert labels(column(*cells), "y").to_list() == ["eval"] * 6 + ["café"] * 2


def test_identifiers_stay_apart_unless_they_are_one_whole_number():
    assert identifiers(column("12.0", "12"), "y").to_list() == ["12", "12"]
    for cells in (["1.1", "1.10"], ["aB", "Ab"], [str(2**60), str(2**60 + 1)]):
        assert identifiers(column(*cells), "y").to_list() == cells
