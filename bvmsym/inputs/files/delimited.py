"""A table of numbers in text, as people and programs save it. What is ambiguous is refused, with the cure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import FileError
from bvmsym.inputs.files.cells import decimal_mark, is_label, kind, value
from bvmsym.inputs.files.dialect import COMMENT, DELIMITERS, Row, likeliest, rows_of
from bvmsym.inputs.parser import quoted

INDEX_NAMES = {"id", "index", "row", "no", "no.", "#", "unnamed: 0"}
SYMBOL = re.compile(r"-?[^\W\d]\d?")
TOTAL = re.compile(r"(?i:(grand |sub)?(totals?( [^\W\d]+)*|sum|mean|average):?)|All")


@dataclass(frozen=True)
class Options:
    column: str | int | None = None
    header: bool | None = None
    skip: int = 0
    decimal: str | None = None
    delimiter: str | None = None


def read_delimited(text: str, options: Options) -> Entries:
    """The table on which all the dialects that fit best agree."""
    lines = text.split("\n")
    stated = options.delimiter or (lines[0][4:5] if lines[0][:4] == "sep=" else "")
    marks = [stated] if stated in DELIMITERS else likeliest(lines, options.skip, options.decimal)
    if len(marks) > 1 and not any(mark in text for mark in marks):
        marks = marks[:1]
    (mark, table), *others = ((mark, _table(lines, mark, options)) for mark in marks)
    for other, rival in others:
        if not np.array_equal(table, rival):
            raise FileError(
                f"It can be read in two ways: {_described(mark, table)}, or {_described(other, rival)}. Set delimiter "
                f"to {mark!r} or {other!r}."
            )
    return table


def _described(delimiter: str, table: Entries) -> str:
    start = ", ".join(f"{float(entry):g}" for entry in table[0, :4])
    return f"parted by {DELIMITERS[delimiter]}, it is {len(table)} × {table.shape[1]} and starts with ({start})"


def _table(lines: Sequence[str], delimiter: str, options: Options) -> Entries:
    titles, rows = _body(list(rows_of(lines, options.skip, delimiter)), options.header)
    heads, rows = _trimmed(*_headed(titles, rows, options.header))
    _check_comments(lines, delimiter, rows, titles)
    if options.column is None:
        kept = _data_columns(heads, rows)
    else:
        kept = [_column(heads or _commented(lines[: rows[0].line - 1], delimiter, rows[0]), rows[0], options.column)]
    entries = [(row.line, row.cells[k]) for row in rows for k in kept]
    usual = None if delimiter == ";" and len(rows[0].cells) > 1 else "."
    mark = options.decimal or decimal_mark(entries, usual)
    for line, cell in entries if delimiter in "\t|" else ():
        if " " in cell and cell.replace(" ", "").isdigit():
            raise FileError(
                f"In line {line}, {quoted(cell)} may be one number or two. Remove the space, or set delimiter."
            )
    return np.fromiter((value(line, cell, mark) for line, cell in entries), object).reshape(len(rows), -1)


def _body(rows: list[Row], header: bool | None) -> tuple[list[Row], list[Row]]:
    """The rows of words at the top, and the rest. A row of empty cells among the numbers is a row of missing values."""
    start = next((i for i, row in enumerate(rows) if row.is_data), None)
    if start is None:
        filled = [f": line {row.line} starts with {quoted(row.cells[0])}" for row in rows[-1:] if row.cells[0]]
        raise FileError(f"It holds no numbers{''.join(filled)}.")
    start = next((i for i in range(start) if not header and _lost_its_numbers(rows[i], rows[:i], rows[start])), start)
    titles, width = [row for row in rows[:start] if any(row.cells)], len(rows[start].cells)
    # A spreadsheet pads its titles, and writes empty rows under them, around an indented table, and at the end.
    padded = not titles[-1].cells[-1] if titles else not rows[start].cells[0]
    first = rows[start].line if padded else titles[-1].line if titles else 0
    last = next(row.line for row in reversed(rows) if any(row.cells) or len(row.cells) == width == 1)
    for row in rows:
        if first < row.line <= last and not any(row.cells) and len(row.cells) >= width:
            raise FileError(f"In line {row.line}, every cell is empty. Fill in the missing values, or remove the line.")
    return titles, [row for row in rows[start:] if any(row.cells)]


def _check_comments(lines: Sequence[str], delimiter: str, rows: list[Row], titles: list[Row]) -> None:
    """Below the header, refuse a comment that could as well be a row: one labelled #1, or a spreadsheet's ######."""
    first, start = rows[0].cells, (titles[-1] if titles else rows[0]).line
    within = {row.line + 1 + k for row in titles + rows for k in range("".join(row.cells).count("\n"))}
    for number, line in enumerate(lines[start:], start + 1):
        if COMMENT.match(line) and number not in within:
            label, *cells = (cell.strip() for cell in line.split(delimiter))
            is_labelled = is_label(first[0]) and len(cells) == len(first) - 1 and "number" in map(kind, cells)
            if is_labelled or (
                len(first) == 1 and rows[0].line < number < rows[-1].line and re.fullmatch("#{3,}", label)
            ):
                raise FileError(
                    f"Line {number} may be a comment, or a row that starts with {quoted(label)}. Remove a comment, "
                    "and put a label in quotes."
                )


def _lost_its_numbers(row: Row, above: list[Row], first: Row) -> bool:
    """Whether a row with no number is data all the same, as left,NA,NA is, and left,, or 14kg under a header."""
    if len(row.cells) != len(first.cells) or not any(row.cells):
        return False
    cells = [cell for cell, below in zip(row.cells, first.cells, strict=True) if not is_label(below)]
    headed = any(len(head.cells) == len(row.cells) and all(head.cells[1:] or head.cells) for head in above)
    spoilt = headed or len(row.cells) == 1 or any(cell and kind(cell) == "missing" for cell in cells)
    return spoilt and not any(map(is_label, cells))


def _headed(titles: list[Row], rows: list[Row], header: bool | None) -> tuple[list[list[str]], list[Row]]:
    """The lines that name the columns, and the rows of data, which are all of one width."""
    if header is False and titles:
        raise FileError(f"Line {titles[0].line} holds no numbers, and header is false. If it is a title, set skip.")
    width = len(rows[-1].cells)
    heads = [row.cells for row in titles if len(row.cells) == width and all(row.cells[1:] or row.cells)]
    if titles and not heads and _lacks_corner(titles[-1], rows, header):
        heads = [["", *titles[-1].cells]]
    if not heads and len(rows) > 1 and (header or (header is None and _is_numbered_header(rows))):
        heads, rows = [[""] * (len(rows[0].cells) == width - 1) + rows[0].cells], rows[1:]
    for row in rows:
        if len(row.cells) != width:
            raise FileError(
                f"Line {row.line} has {len(row.cells)} cells, and line {rows[-1].line} has {width}. If one is a title, "
                "set skip, and if it is a footnote, remove it. If a comma marks decimals, part the cells with "
                "semicolons."
            )
        if TOTAL.fullmatch(row.cells[0]):
            raise FileError(f"Line {row.line} is a row of {quoted(row.cells[0])}, and not data. Remove it.")
    if heads and len(heads[0]) != width:
        raise FileError(f"The header has {len(heads[0])} cells, and line {rows[0].line} has {width}.")
    return heads + [row.cells for row in titles if len(row.cells) == width], rows


def _lacks_corner(head: Row, rows: list[Row], header: bool | None) -> bool:
    """Whether a line is a header with no name for the rows' labels, as R writes, and not a title."""
    if len(head.cells) != len(rows[0].cells) - 1:
        return False
    labels, adjacent = [row.cells[0] for row in rows], head.line == rows[0].line - 1
    if header or all(map(is_label, labels)) or all(row.starts_quoted for row in (head, *rows)):
        return True
    if adjacent and len(rows) > 1 and _counts(labels):
        return True
    if adjacent and _are_identifiers(labels) and len(head.cells) > 1:
        raise FileError(
            f"Line {head.line} is a title, or else a header over rows that start with their labels. For a title set "
            f"skip to {head.line}, and for a header set header to true."
        )
    return False


def _is_numbered_header(rows: list[Row]) -> bool:
    """Whether the first row names the columns by numbers, as pandas does by default."""
    first, labels = rows[0].cells, [row.cells[0] for row in rows[1:]]
    if first[0].lower() in INDEX_NAMES or (not first[0] and all(map(is_label, labels))):
        return True
    if not first[0] and all(labels) and _counts(first[1:]) and (first[1] == "0" or _counts(labels)):
        return True
    if len(first) == len(rows[1].cells) - 1 and first[0] == labels[0] == "0" and _counts(first) and _counts(labels):
        return len(rows) > 2 and len(first) > 1
    names = first[is_label(first[0]) :]
    below = [cell for row in rows[1:] for cell in row.cells[-len(names) :] if cell]
    decimals = all(re.search(r"[.,eE]", cell) for cell in below)
    if len(names) == 1:
        doubtful = names == ["0"] and decimals and (len(first) == 1) and any(cell.endswith(".0") for cell in below)
    else:
        doubtful = _counts(names) and (decimals or (first[0] == "0" and len(names) > 2))
    if doubtful:
        raise FileError(
            f"Line {rows[0].line} counts {', '.join(names[:4])}, and may be a header. Set header to true or false."
        )
    return False


def _trimmed(heads: list[list[str]], rows: list[Row]) -> tuple[list[list[str]], list[Row]]:
    """Without the columns at either edge that have neither a name nor an entry."""
    lines = [*(cells for cells in heads if sum(map(bool, cells)) > 1), *(row.cells for row in rows)]
    used = [k for k in range(len(rows[0].cells)) if any(cells[k] for cells in lines)]
    part = slice(used[0], used[-1] + 1)
    return [cells[part] for cells in heads], [replace(row, cells=row.cells[part]) for row in rows]


def _commented(above: Sequence[str], delimiter: str, first: Row) -> list[list[str]]:
    """A header in a comment, as np.savetxt writes it."""
    comments = [line.lstrip("#% \t") for line in above if COMMENT.match(line)][-1:]
    found = (row.cells for mark in (delimiter, " ", ",") for row in rows_of(comments, 0, mark))
    return [cells for cells in found if len(cells) == len(first.cells)]


def _column(heads: list[list[str]], first: Row, column: str | int) -> int:
    """By its number or its name. Where no name is the very same, case and spacing may differ."""
    width = len(first.cells)
    if type(column) is int and 1 <= column <= width:
        return column - 1
    for spelled in (str, lambda name: "".join(name.casefold().split())):
        found = {k for names in heads for k, name in enumerate(names) if spelled(name) == spelled(str(column))}
        if len(found) == 1:
            return found.pop()
    known = f"Its columns are {', '.join(map(quoted, heads[0]))}." if heads else f"It has {width}, with no names."
    raise FileError(f"It has no single column {quoted(str(column))}. {known}")


def _data_columns(heads: list[list[str]], rows: list[Row]) -> list[int]:
    """All but an index, and the columns of words."""
    columns = list(zip(*(row.cells for row in rows), strict=True))
    kept = [k for k, cells in enumerate(columns) if not _are_words(cells) or (k and len(rows) == 1 and not heads)]
    for k, cells in enumerate(columns) if kept and not heads else ():
        if (
            k not in kept
            and all(map(SYMBOL.fullmatch, cells))
            and (kept[0] < k < kept[-1] or len(set(cells)) == 1 < len(cells))
        ):
            raise FileError(f"Column {k + 1} holds {quoted(cells[0])}, and a file takes no symbols. Remove it.")
    if heads and len(columns) > 1:
        names = max(heads, key=lambda names: sum(map(bool, names)))
        unnamed = names.count("") if not any(names[: names.count("")]) else 0
        indexed = unnamed or int(names[0].lower() in INDEX_NAMES and _are_identifiers(columns[0]))
        kept = [k for k in kept if k >= indexed]
        if len(kept) > 2 and TOTAL.fullmatch(names[kept[-1]]):
            raise FileError(f"Its last column is one of {quoted(names[kept[-1]])}, and not data. Remove it.")
    return kept or list(range(len(columns)))


def _are_words(cells: Sequence[str]) -> bool:
    if any(kind(cell) in ("number", "garbled") for cell in cells):
        return False
    return 2 * sum(map(is_label, cells)) > sum(kind(cell) == "word" for cell in cells)


def _counts(cells: Sequence[str]) -> bool:
    return bool(cells) and any(list(cells) == [str(k + low) for k in range(len(cells))] for low in (0, 1))


def _are_identifiers(cells: Sequence[str]) -> bool:
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
