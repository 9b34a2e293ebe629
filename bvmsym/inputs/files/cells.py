"""What one cell of a table in text holds."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, TypeAlias

import sympy
from flint import fmpq

from bvmsym.errors import BvmError, FileError, InputError, TooLargeError
from bvmsym.inputs.floats import printed_float
from bvmsym.inputs.parser import parse, quoted

Kind = Literal["number", "missing", "word", "garbled"]
Value: TypeAlias = fmpq | float | sympy.Expr
Entry = tuple[int, str]
"""A line's number, and a cell in it."""

NUMERAL = re.compile(r"[-+−]?(?!0\d)(\d+|\d*[.,]\d+|\d+\.|[1-9]\d{0,2}(\W\d{3})+([.,]\d*)?)([eEdD][-+−]?\d+)?")
SEPARATORS = "[.,'’ \u00a0\u202f]"
GROUPED = re.compile(rf"[-+−]?[1-9]\d{{0,2}}({SEPARATORS})\d{{3}}(\1\d{{3}})*")
FORMULA = re.compile(r"[-+−]?\d+ ?/ ?[1-9]\d*|.*([*^×¼½¾⅐-⅞]|\w\(|pi|π).*")
"""A fraction, or what has a product, a power or a function. 3-1 and 1/2/2024 are more likely a range and a date."""
SPREADSHEET_ERROR = r"#N/?[A-Z]{1,2}|#[¡¿]?[A-Z/0]+[!?]|#{3,}"
MISSING = re.compile(
    rf"|[-+]?(nan|inf|infinity|∞)|na|n/a|<na>|nat|null|none|missing|[-–—?.]|--|\*+|{SPREADSHEET_ERROR}", re.IGNORECASE
)
CODE = re.compile(r"=\w|np\.\w+\(|tensor\(")
"""A spreadsheet's formula, or a number's printout such as np.float64(2.0)."""
DATE = r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/. ])(?:(?<! )\d\d?|[^\W\d]{3,9})\2\d\d(?:\d\d)?"
MOMENT = re.compile(rf"(?:{DATE})(?:[ T]\d\d?:.*)?|\d\d?:\d\d(?::[\d.]+)?")
TRUTH = {"true": fmpq(1), "false": fmpq(0)}


@lru_cache(maxsize=65536)
def kind(cell: str) -> Kind:
    """What is garbled was meant as a number, so that its row is no title and its column no labels."""
    if (NUMERAL.fullmatch(cell) and not re.search(rf"\d(?!{SEPARATORS})\W\d", cell)) or cell.lower() in TRUTH:
        return "number"
    if MISSING.fullmatch(cell):
        return "missing"
    if MOMENT.fullmatch(cell):
        return "word"
    if FORMULA.fullmatch(cell) and _is_constant(cell):
        return "number"
    if CODE.match(cell):
        return "garbled"
    return "word" if re.search(r"[^\W\d]", cell) or not re.search(r"\d", cell) else "garbled"


def is_label(cell: str) -> bool:
    """A word that does not start with a number, as 5kg and $5 do, or else a date or a time."""
    return kind(cell) == "word" and (not re.match(r"\W*\d", cell) or bool(MOMENT.fullmatch(cell)))


def decimal_mark(entries: Iterable[Entry], usual: str | None) -> str:
    """The mark that some cell leaves no doubt of. `usual` is the one to assume where no cell holds the other."""
    marked = [(line, cell) for line, cell in entries if ("," in cell or "." in cell) and kind(cell) == "number"]
    if usual and not any("," in cell for _, cell in marked):
        return usual
    clear = {max(".,", key=cell.rfind): line for line, cell in reversed(marked) if not GROUPED.fullmatch(cell)}
    if len(clear) == 2:
        raise FileError(f"Line {clear['.']} has a decimal point, and line {clear[',']} a decimal comma. Use one kind.")
    if marked and not clear:
        line, cell = marked[0]
        raise FileError(
            f'In line {line}, {quoted(cell)} may hold a decimal mark or a thousands mark. Set decimal to "." or ",".'
        )
    return next(iter(clear), ".")


def value(line: int, cell: str, mark: str = ".") -> Value:
    try:
        return _value(cell, mark)
    except TooLargeError as error:
        raise TooLargeError(f"In line {line}: {error}") from None
    except InputError:
        what = f"{quoted(cell)} is not a plain number" if cell else "a cell is empty"
        raise FileError(
            f"In line {line}, {what}. Every cell needs a number, with no units, and with one kind of decimal mark."
        ) from None


@lru_cache(maxsize=65536)
def _value(cell: str, mark: str) -> Value:
    if kind(cell) != "number":
        raise InputError(cell)
    if cell.lower() in TRUTH:
        return TRUTH[cell.lower()]
    whole, point, places = cell.replace("−", "-").partition(mark)
    if GROUPED.fullmatch(whole):
        whole = re.sub(SEPARATORS, "", whole)
    if ("," if mark == "." else ".") in whole + places:
        raise InputError(cell)
    text = whole + "." * len(point) + places
    if NUMERAL.fullmatch(cell):
        text = text.lower().replace("d", "e")  # Fortran's exponent
    return printed_float(text) or parse(text)


def _is_constant(cell: str) -> bool:
    try:
        return not getattr(parse(cell), "free_symbols", None)
    except BvmError:
        return False
