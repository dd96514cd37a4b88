"""A column of a user's table as numbers or names. What could mean two things is refused."""

import polars as pl

from gyges._tables.table import Table, quoted

# What R, pandas, SQL and spreadsheets write for nothing. "none" or "-" can be a group's name.
_NOTHING = ["NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "#N/A"]
_NOTHING += ["#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"]
_MISSING = [
    *map(str.lower, _NOTHING),
    "n.a.",
    "none",
    "nil",
    "missing",
    "-",
    "--",
    "–",
    "—",
    ".",
    "?",
]
_TRUTH = dict.fromkeys(["true", "yes", "y", "t", "wahr", "vrai", "verdadero"], "1")
_TRUTH |= dict.fromkeys(["false", "no", "n", "f", "falsch", "faux", "falso"], "0")
_CONTROL_CODES = r"\x1b\[[0-9;]*m|[\u{200b}\u{feff}]"
_LARGEST = 1e15  # whole numbers are exact in a float up to here, and squares stay finite


def numbers(table: Table, column: str, *, whole: bool = False) -> pl.Series:
    """Floats, null where missing. True and yes are 1; 12,5 and 1,234.5 and 40% are understood."""
    values = table.frame[column]
    if values.dtype.is_numeric() or values.dtype == pl.Boolean:
        parsed = values.cast(pl.Float64).fill_nan(None)
    else:
        parsed = _parse(table, column, whole)
    table.refuse(
        parsed.abs() > _LARGEST, column, "which is too large. Leave a failed measurement empty."
    )
    return parsed


def whole_numbers(table: Table, column: str, *, required: bool = True) -> pl.Series:
    values = numbers(table, column, whole=True)
    table.refuse(values.is_null() & required, column, "but every row needs a whole number there.")
    table.refuse(values != values.round(), column, "which is not a whole number.")
    return values.cast(pl.Int64)


def flags(table: Table, column: str) -> pl.Series:
    values = numbers(table, column)
    table.refuse((values != 0) & (values != 1), column, "which is neither true nor false.")
    return values.cast(pl.Boolean)


def identifiers(table: Table, column: str, *, required: bool = True) -> pl.Series:
    """Names that are compared exactly, apart from spacing, Unicode form and 12.0 for 12."""
    text = _text(table, column)
    if text.is_in(_NOTHING).any():
        text = text.replace(_NOTHING, None)
    if required:
        table.refuse(text.is_null(), column, "but every row needs one.")
    figures = text.cast(pl.Float64, strict=False)
    if figures.null_count() == text.null_count() and (figures == figures.round()).all():
        whole = figures.cast(pl.Int64, strict=False).cast(pl.String)
        return whole.zip_with((figures.abs() < _LARGEST).fill_null(value=False), text)
    return text


def labels(table: Table, column: str, *, required: bool = True) -> pl.Series:
    """Names of groups. Spellings that differ in case or a last full stop become the commonest."""
    text = identifiers(table, column, required=required)
    counts = text.drop_nulls().alias("name").value_counts()
    commonest = pl.col("name").sort_by("count", "name", descending=True).first()
    spelling = counts.select(commonest.over(folded(pl.col("name")))).to_series()
    return text if spelling.equals(counts["name"]) else text.replace(counts["name"], spelling)


def folded(names: pl.Expr) -> pl.Expr:
    return names.str.to_lowercase().str.strip_chars_end(".")


def _text(table: Table, column: str) -> pl.Series:
    values = table.frame[column]
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        raise table.error(0, f"{column} holds values of type {values.dtype}, not names or numbers.")
    if values.dtype.is_float():
        values = values.fill_nan(None)
    text = values.cast(pl.String)
    table.refuse(text.str.contains("\0", literal=True), column, "which holds a NUL byte.")
    if text.str.contains(r"[^ -~]").any():
        text = text.str.replace_all(_CONTROL_CODES, "").str.normalize("NFKC")
    return text.str.strip_chars().replace("", None)


def _parse(table: Table, column: str, whole: bool) -> pl.Series:
    text = _text(table, column)
    if text.str.contains(r"[^\d.]|^\.$").any():
        text = text.str.to_lowercase().replace(_TRUTH | dict.fromkeys(_MISSING))
        text = text.str.replace(r"^[−–]", "-").str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-$1$2")
        text = text.str.replace_all(r"(\d)[ '’](\d{3})\b", "$1$2").str.replace(r" %$", "%")
        text = text.str.replace_all(r"(\d{4})[ '’](\d{3})\b", "$1$2")
    percent = text.str.ends_with("%").fill_null(value=False)
    parsed = _with_decimal_point(table, column, text.str.strip_suffix("%"), whole).cast(
        pl.Float64, strict=False
    )
    table.refuse(
        parsed.is_null() & text.is_not_null(),
        column,
        "which is not a number. Write a number, true or false, or leave a missing value empty.",
    )
    if percent.any():
        table.refuse(~percent & (parsed.abs() > 1), column, "but other rows have a % sign. Add it.")
    return (parsed / 100).zip_with(percent, parsed).fill_nan(None)


def _with_decimal_point(table: Table, column: str, text: pl.Series, whole: bool) -> pl.Series:
    """One decimal mark holds for the whole column; the other may separate thousands."""
    if not text.str.contains(r"[.,]").any():
        return text
    as_point, as_comma = _reads_with(text, ".", ","), _reads_with(text, ",", ".")
    only_point, only_comma = as_point & ~as_comma, as_comma & ~as_point
    if only_point.any() and only_comma.any():
        other = only_point.arg_true()[0]
        table.refuse(
            only_comma,
            column,
            f"but {table.place(other)} has {quoted(text[other])}. Use one decimal mark throughout.",
        )
    if only_comma.any():
        comma = True
    elif only_point.any():
        comma = False
    else:
        comma = _settle_thousands(table, column, text, as_point, whole)
    if comma:
        return (
            text.str.replace_all(".", "", literal=True)
            .str.replace(",", ".")
            .zip_with(as_comma, text)
        )
    return text.str.replace_all(",", "").zip_with(as_point, text)


def _reads_with(text: pl.Series, decimal: str, thousands: str) -> pl.Series:
    grouped = rf"[1-9]\d{{0,2}}(\{thousands}\d{{3}})+".replace(r"\,", ",")
    pattern = rf"^[-+]?({grouped}|\d*)([{decimal}]\d*)?(e[-+]?\d+)?$"
    return text.str.contains(pattern).fill_null(value=False)


def _settle_thousands(
    table: Table, column: str, text: pl.Series, readable: pl.Series, whole: bool
) -> bool:
    """Whether the decimal mark is a comma, when every marked value is like 1,234 or 1.234."""
    commas = readable & text.str.contains(",", literal=True)
    points = readable & text.str.contains(".", literal=True)
    marked = commas | points
    if not (commas.any() and points.any()):
        if whole and not text.filter(marked).str.ends_with("000").all():
            return bool(points.any())  # 1.234 is no whole number, so the mark groups thousands
        if whole and points.any() == table.semicolons:  # the file's decimal mark is the other
            return table.semicolons
        large = (text.filter(~marked).cast(pl.Float64, strict=False).abs() >= 100).any()
        if not (whole or commas.any() or table.semicolons or large):
            return False
    table.refuse(
        marked,
        column,
        "where the mark could separate thousands or decimals. "
        "Write thousands with no mark (1234), or give decimals a fourth place (1.2340).",
    )
    return False
