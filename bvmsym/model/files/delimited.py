"""A table of numbers in text, as people and spreadsheets save it. What is ambiguous is refused, with the cure."""

import csv
import re
from functools import lru_cache
from typing import Any

import numpy as np

from bvmsym.errors import BvmError, FileError, InputError, TooLargeError
from bvmsym.model.parser import parse, quoted

Row = tuple[int, list[str]]
"""A line's number, and its cells."""
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+−]?\d+)?")
GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ".,"}
COMMENT = re.compile(r"\s*(%|sep=|#(?![A-Z/0]*[!?]?\s*[,;\t]|N/A|[A-Z/0]+[!?]))")  # but not a spreadsheet's #N/A
LABEL = re.compile(r"[^\W\d]")  # starts with a letter, so that a column of values with units is not passed over
MISSING = {"na", "n/a", "nan", "inf", "-inf", "null", "none", "-", "?", "missing"}
INDEX_NAMES = {"", "id", "index", "row", "no", "no.", "#", "unnamed: 0"}


def read_delimited(text: str, column: Any, header: bool | None, skip: int, decimal: str | None) -> np.ndarray:
    rows, delimiter = _split(text, skip)
    names, rows = _headed(rows, header)
    width = len(rows[-1][1])
    for line, cells in rows:
        if len(cells) != width:
            raise FileError(
                f"Line {line} has {len(cells)} cells, and line {rows[-1][0]} has {width}. If it is a title, set skip. "
                "If a comma marks decimals, part the cells with semicolons."
            )
    kept = _columns(names, rows, column)
    entries = [(line, row[k]) for line, row in rows for k in kept]
    mark = decimal or _decimal_mark(entries, delimiter)
    return np.array([_value(line, cell, mark) for line, cell in entries], dtype=object).reshape(len(rows), -1)


@lru_cache(maxsize=65536)
def _is_number(cell: str) -> bool:
    """A missing value counts as one, so that its row is not taken for a title."""
    if NUMBER.fullmatch(cell) or cell.lower() in MISSING or re.fullmatch(r"#[A-Z/0]+[!?]?|[\d\s.,%']+", cell):
        return True
    try:
        return not getattr(parse(cell), "free_symbols", None)
    except BvmError:
        return False


def _split(text: str, skip: int) -> tuple[list[Row], str]:
    numbered = list(enumerate(text.splitlines(), 1))[skip:]
    lines = [(k, line) for k, line in numbered if line.strip(' \t,;|"\x1a') and not COMMENT.match(line)]
    if not lines:
        raise FileError("It holds no numbers.")
    bare = [re.sub(r'"[^"]*"', "0", line).strip() for _, line in lines[len(lines) // 2 :][-20:]]
    delimiter = next((mark for mark in ";|\t," if all(mark in line for line in bare)), " ")
    if delimiter == "\t" and all(re.search(r",\s*\t", line) for line in bare):
        delimiter = ","
    if delimiter == "," and all(re.search(r"\d +-?\d", line) and ", " not in line for line in bare):
        delimiter = " " if all(NUMBER.fullmatch(cell) for line in bare for cell in line.split()[1:]) else ","
    if delimiter == "\t" and any(re.search(r"\d +-?\d*\.?\d{1,2}\b", line) for line in bare):  # tabs mixed with spaces
        delimiter = " "
    if delimiter == " ":
        lines = [(k, " ".join(re.split(r"[ \t]+", line.strip()))) for k, line in lines]
    try:
        rows = [
            (k, [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))])
            for k, line in lines
        ]
    except csv.Error as error:
        raise FileError(f"It is not a table: {error}.") from None
    used = [i for _, cells in rows for i, cell in enumerate(cells) if cell]
    return [(k, cells[min(used, default=0) : max(used, default=0) + 1]) for k, cells in rows], delimiter


def _headed(rows: list[Row], header: bool | None) -> tuple[list[str] | None, list[Row]]:
    """The columns' names, and the rows below any titles and header."""
    start = next((i for i, (_, cells) in enumerate(rows) if any(map(_is_number, cells))), None)
    if start is None:
        raise FileError(f"It holds no numbers: line {rows[-1][0]} starts with {quoted(rows[-1][1][0])}.")
    (line, first), below = rows[start], rows[start + 1 :]
    cornered = not first[0] and below and all(cells[0] for _, cells in below)
    counting = [first[bool(cornered) :] == [str(k + low) for k in range(len(first) - bool(cornered))] for low in (0, 1)]
    if below and not start and (header or (header is None and cornered and any(counting))):
        return first, below
    if header is None and below and not start and any(counting):
        decimals = all(re.search(r"[.,eE]", cell) for _, cells in below for cell in cells)
        if (decimals and len(first) > 1) or (counting[0] and (len(first) > 2)):
            raise FileError(
                f"Line {line} counts {', '.join(first[:4])}, and may be a header. Set header to true or false."
            )
    if header is False and start:
        raise FileError(f"Line {rows[0][0]} holds no numbers, and header is false.")
    named = [cells for _, cells in rows[:start] if len(cells) in (len(first), len(first) - 1)]
    return ([""] * (len(first) - len(named[0])) + named[-1][: len(named[0])] if named else None), rows[start:]


def _columns(names: list[str] | None, rows: list[Row], column: Any) -> list[int]:
    """The column that is asked for, or all but those of labels."""
    width, firsts = len(rows[0][1]), [cells[0] for _, cells in rows]
    for line, cells in rows:
        if re.fullmatch(r"(grand |sub)?(totals?|sum|mean|average):?", cells[0].lower()):
            raise FileError(f"Line {line} is a row of {quoted(cells[0])}, and not data. Remove it.")
    if column is not None:
        found = [k for k, name in enumerate(names or ()) if name == column]
        if type(column) is int and 1 <= column <= width:
            return [column - 1]
        if len(found) != 1:
            known = f"Its columns are {', '.join(names)}." if names else f"It has {width}, with no names."
            raise FileError(f"It has no single column {quoted(str(column))}. {known}")
        return found
    counting = any(firsts == [str(k + low) for k in range(len(rows))] for low in (0, 1))
    indexed = names is not None and names[0].lower() in INDEX_NAMES and (counting or not names[0])
    worded = [all(LABEL.match(cells[k]) and not _is_number(cells[k]) for _, cells in rows) for k in range(width)]
    labels = [worded[0] or indexed, *(word and len(rows) > 1 for word in worded[1:])]
    return [k for k in range(width) if not labels[k] or all(labels)]


def _decimal_mark(cells: list[tuple[int, str]], delimiter: str) -> str:
    if delimiter != ";" and not any("," in cell for _, cell in cells):
        return "."
    marked = {mark: [(line, cell) for line, cell in cells if mark in cell and NUMBER.fullmatch(cell)] for mark in ".,"}
    last = [max(".,", key=cell.rfind) for mark in ".," for _, cell in marked[mark] if not GROUPED[mark].fullmatch(cell)]
    clear = sorted(set(last))
    if len(clear) == 1:
        return clear[0]
    for line, cell in (marked[","] or (marked["."] if delimiter == ";" else []))[:1]:
        raise FileError(
            f'In line {line}, {quoted(cell)} may hold a decimal mark or a thousands mark. Set decimal to "." or ",".'
        )
    return "."


def _value(line: int, cell: str, mark: str) -> Any:
    other = "," if mark == "." else "."
    whole, _, places = cell.partition(mark)
    text = cell
    if other in cell and GROUPED[other].fullmatch(whole) and other not in places:
        text = cell.replace(other, "")
    try:
        if (mark == "," and "." in text) or (text.isdigit() and text[0] == "0" and len(text) > 1):
            raise InputError("")
        value = _parsed(text.replace(mark, "."))
        if not getattr(value, "free_symbols", None):
            return value
    except TooLargeError as error:
        raise TooLargeError(f"In line {line}: {error}") from None
    except InputError:
        pass
    what = f"{quoted(cell)} is not a plain number" if cell else "a cell is empty"
    raise FileError(f"In line {line}, {what}. Every cell needs one, with no units, and with one kind of decimal mark.")


_parsed = lru_cache(maxsize=65536)(parse)
