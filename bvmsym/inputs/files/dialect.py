"""Text as rows of cells. The dialect is the one that parts the most lines cleanly."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from statistics import mode

from bvmsym.errors import FileError
from bvmsym.inputs.files.cells import is_label, kind

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
COMMENT = re.compile(r"\s*(%|sep=|#(?![A-Z/0]*[!?]?\s*[,;\t]|N/?[A-Z]{1,2}\b(?! [^\W\d])|[¡¿]?[A-Z/0]+[!?]))")
"""A spreadsheet's #N/A is none."""
REMARK = re.compile(r'(?<=\d)\s+[#%] [^"]*$')
SAMPLE = 100  # rows, from which the dialect is chosen


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    text: str
    """Its first line, as written."""

    @property
    def starts_quoted(self) -> bool:
        return self.text.startswith('"')

    @property
    def has_number(self) -> bool:
        return any(kind(cell) in ("number", "garbled") for cell in self.cells)

    @property
    def is_data(self) -> bool:
        """Whether it holds a number, or else nothing but marks such as NA."""
        return self.has_number or (any(self.cells) and all(kind(cell) == "missing" for cell in self.cells))


def rows_of(lines: Sequence[str], skip: int, delimiter: str) -> Iterator[Row]:
    """The csv module's records. Blank lines and comments are left out, unless they stand inside quotes."""
    begun: list[int] = []
    padding = " \t".replace(delimiter, "") + " \x1a"

    def fed() -> Iterator[str]:
        for number, line in enumerate(lines[skip:], skip + 1):
            if begun or (line.strip(padding) and not COMMENT.match(line)):
                begun.append(number)
                line = REMARK.sub("", line) if "#" in line or "%" in line else line
                yield (line.replace("\t", " ").strip() if delimiter == " " else line.strip(padding)) + "\n"
        if begun:
            raise FileError(f"A quotation mark in line {begun[0]} is never closed.")

    try:
        for cells in csv.reader(fed(), delimiter=delimiter, skipinitialspace=True):
            yield Row(begun[0], [cell.strip() for cell in cells], lines[begun[0] - 1].strip())
            begun.clear()
    except csv.Error as error:
        raise FileError(f"Line {begun[0]} is not a row of a table: {error}.") from None


def likeliest(lines: Sequence[str], skip: int, decimal: str | None) -> list[str]:
    """The delimiters that fit best. Commas and semicolons are always tried, since one column has no delimiter."""
    text = "".join(lines)
    tried = [mark for mark in DELIMITERS if mark in ",;" or mark in text or (mark == " " and "\t" in text)]
    fits = {mark: _fit(lines, skip, mark, decimal) for mark in tried}
    return [mark for mark in tried if fits[mark] == max(fits.values())]


def _fit(lines: Sequence[str], skip: int, delimiter: str, decimal: str | None) -> tuple[int, bool, int]:
    """The lines that are parted cleanly, a header among them; and what breaks a tie."""
    sample: list[Row] = []
    with suppress(FileError):  # if this dialect wins, the full reading says so
        sample.extend(islice(rows_of(lines, skip, delimiter), SAMPLE))
    clean = [row for row in sample if row.has_number and all(map(_is_whole, row.cells))]
    if not clean:
        return 0, False, sum(kind(cell) == "number" for row in sample for cell in row.cells)
    width = mode(len(row.cells) for row in clean)
    above = [row for row in sample if row.line < clean[0].line and not row.is_data][-1:]
    if width == 1 and not all(_is_one_number(row, above, clean[0], decimal) for row in clean):
        return 0, False, 0
    headed = any(len(row.cells) == width and (width > 1 or row.starts_quoted) for row in above)
    preferred = (delimiter == "\t" and width > 1) or (decimal == "," and delimiter != ",")
    return sum(len(row.cells) == width for row in clean) + headed, preferred, 0


def _is_whole(cell: str) -> bool:
    """Whether it is one value, and not several that another delimiter would part."""
    return kind(cell) in ("number", "missing") or (is_label(cell) and not re.search(r"[,;|\t][-+.]?\d", cell))


def _is_one_number(row: Row, above: list[Row], first: Row, decimal: str | None) -> bool:
    """A line such as 14,2 is two cells, unless it is quoted, or stands under one name, or decimal says otherwise."""
    marks = {",", " "} & set(row.cells[0]) - {decimal}
    adjacent = [head for head in above if head.line == first.line - 1 or head.starts_quoted]
    if row.starts_quoted:  # the csv module would join "1",5 into one cell
        return row.text.endswith('"')
    return not marks or any(not marks & set(head.cells[0]) for head in adjacent)
