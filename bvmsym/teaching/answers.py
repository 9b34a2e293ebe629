"""The numbers, vectors and matrices of someone's answer, given as objects or as text in any ordinary notation."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from bvmsym.algebra.fields.field import Entries
from bvmsym.errors import InputError, ShapeError
from bvmsym.inputs.floats import printed_float, rounding_reach
from bvmsym.inputs.notation import key, plain, with_products
from bvmsym.inputs.parser import quoted
from bvmsym.inputs.table import Table, exact_scalar, to_sympy
from bvmsym.inputs.typed import ENCLOSED, outline, parted, typed_array

Names = Mapping[str, sympy.Expr]
ROUNDED = re.compile(r"(?<![\d.])(\d+(?:\.\d*)?)\s*…\s*(?:e(-?\d+)|\*\s*10\s*\^\s*\(?(-?\d+)\)?)?")
INDEXED = re.compile(r"(?<![\w^])[^\W\d]\w*?(\d+)\s*=")
OTHER_PARTS = {"x": "x_star", "lambda": "lam", "lam": "lam", "zeta": "zeta"}
DENOMINATOR = 10_000  # of a fraction that is recognised in a computed float


class Reader:
    """Reads one part. `own` gives the derived values of that part, for which rounded digits may stand."""

    def __init__(self, part: str, parameters: Names, own: Callable[[], Iterable[sympy.Expr]]) -> None:
        self.part, self.parameters, self._own = part, parameters, own
        self.has_rounding = False
        """Whether the answer holds a computed float whose exact value was not recognised."""

    def formula(self, given: object, more: Names | None = None) -> sympy.Expr:
        """In the problem's symbols, and those of `more`. Text must have passed through `plain`."""
        # A parameter that would print like one of the library's letters is printed with a prime.
        primed = {f"{name}prime": value for name, value in self.parameters.items()}
        names = {**primed, **self.parameters, **(more or {})}
        own = set() if isinstance(given, str) else {*names.values(), *self.parameters.values()}
        keyed = {"e": sympy.E, "E": sympy.E} | {key(name): value for name, value in names.items()}
        if isinstance(given, str):
            given = with_products(self._unrounded(given), keyed)
        value = exact_scalar(given, self.part)
        unknown = value.free_symbols - own
        meant = {symbol: names.get(symbol.name, keyed.get(key(symbol.name))) for symbol in unknown}
        for name in sorted(symbol.name for symbol in meant if meant[symbol] is None):
            raise InputError(f"{self.part} holds {quoted(name)}, which is not one of the problem's symbols.")
        return value.xreplace(meant)

    def vector(self, given: object, size: int, labels: Sequence[str] = ()) -> list[sympy.Expr]:
        """`labels` are names that the entries have besides their numbers."""
        if isinstance(given, str):
            given = self._typed_vector(_numbered(plain(given), labels), size)
            if given.size == size:
                placed = (self._unrounded(text, slice(i, i + 1)) for i, text in enumerate(given.flat))
                given = np.fromiter(placed, object).reshape(given.shape)
        entries = self._entries(given, 1)
        if len(entries) != size:
            raise ShapeError(
                f"{self.part} has {len(entries)} entr{'y' if len(entries) == 1 else 'ies'}, but needs {size}."
            )
        return entries.tolist()

    def blocks(self, given: object, p: int, by_rows: bool) -> tuple[Entries, list[int] | None]:
        """A matrix whose columns are the directions, with the width of each block where the answer parts them."""
        if isinstance(given, str):
            given = _typed_blocks(given)
            given = self._typed_matrix(given) if isinstance(given, str) else given
        if isinstance(given, Mapping):
            numbered = {re.sub(r"\D", "", key(str(name))): block for name, block in given.items()}
            if len(numbered) < len(given) or not numbered.keys() <= set("0123"):
                raise ShapeError(f"The blocks of {self.part} are numbered 0, 1, 2 and 3.")
            given, is_parted = [numbered.get(k) for k in "0123"], True
        else:
            is_parted = False
            if not (isinstance(given, Sequence) and any(map(_is_block, given))):
                whole = self._entries(given, 2)
                return whole.T if by_rows else whole, None
        parts = [self._block(block, p, by_rows) for block in given]
        widths = [part.shape[1] for part in parts]
        return np.hstack(parts), widths if is_parted or (len(widths) == 4 and widths != [1] * 4) else None

    def _block(self, given: object, p: int, by_rows: bool) -> Entries:
        given = self._typed_matrix(_unlabelled(plain(given))) if isinstance(given, str) else given
        if given is None or _is_empty(given):
            return np.empty((p, 0), dtype=object)
        block = self._entries(given, 2).T if by_rows else self._entries(given, 2)
        block = block.T if block.shape == (1, p) else block
        if len(block) != p:
            raise ShapeError(f"In a block of {self.part}, each {'row' if by_rows else 'column'} needs {p} entries.")
        return block

    def _typed_matrix(self, text: str) -> Entries:
        """A block that was too wide to print exactly, and so says "about", stands for the derived one."""
        if scaled := re.fullmatch(
            r"(?!about|Matrix|array)([^\[\],;]+?)\s*\*?\s*(\[[^\[\]]*\])", text.strip().rstrip(",;")
        ):
            factor = {"-": "-1"}.get(scaled[1], scaled[1])
            return np.frompyfunc(lambda entry: f"({factor})*({entry})", 1, 1)(typed_array(scaled[2]))
        if not text.startswith("about"):
            return typed_array(text)
        shown = self._entries(typed_array(text.removeprefix("about")), 2)
        for start in range(len(self._values) - shown.size + 1):
            run = np.array(self._values[start : start + shown.size]).reshape(shown.shape)
            pairs = zip(run.flat, shown.flat, strict=True)
            if all(a.is_number and any(exact_scalar(str(a.evalf(k)), "") == b for k in (4, 2)) for a, b in pairs):
                return run
        raise InputError(f"{self.part} holds a rounded matrix. Give its exact entries.")

    def _typed_vector(self, text: str, size: int) -> Entries:
        *left, last = (side.strip() for side in parted(text, "="))
        if left and OTHER_PARTS.get(key(re.sub(r"[\d\W_]", "", left[0])), self.part) != self.part:
            raise InputError(f"{self.part} is given as {quoted(left[0])}, which is another part of the answer.")
        for side in (
            side for side in left if len(parted(unwrapped(side), ",")) == size > 1 and len(parted(text, ",")) == 1
        ):
            names, values = parted(unwrapped(side), ","), typed_array(last.rstrip(".;")).ravel()
            if all(INDEXED.fullmatch(f"{_unstarred(name + '=').strip()}") for name in names) and len(values) == size:
                return self._typed_vector(", ".join(map("{}={}".format, names, values)), size)
            if not re.search(r"[^\W\d]", side) and self.vector(side, size) != self.vector(last, size):
                raise InputError(f"In {self.part}, {quoted(side)} is not equal to {quoted(last)}.")
        if not (indexed := _indexed(text)):
            entries = typed_array(text := _unlabelled(text))
            if size == 1 and entries.size > 1 and not re.search("[,;]", text):  # as in 2 √5/5
                return np.array([text.strip("[]")], dtype=object)
            return entries
        if sorted(indexed) not in (list(range(len(indexed))), list(range(1, len(indexed) + 1))):
            raise ShapeError(f"{self.part} gives the entries {sorted(indexed)}, but needs all {size}.")
        return np.array([indexed[k] for k in sorted(indexed)], dtype=object)

    def _entries(self, given: object, axes: int) -> Entries:
        listed = np.asarray(given).reshape(1) if getattr(given, "ndim", 1) == 0 else given
        table = Table(self.part, self._resolved(listed), axes)
        entries = np.frompyfunc(lambda value: self.formula(to_sympy(value)), 1, 1)(table.exact)
        for place, value in table.noisy:
            size = max(abs(float(entry)) for entry in entries.flat if entry.is_number)
            entries[place] = self._recognised(float(value), size * rounding_reach(value), entries[place])
        return entries

    def _resolved(self, given: object) -> Any:
        """The same nested lists, with each piece of text read."""
        if isinstance(given, str):
            return printed_float(text := plain(given)) or self.formula(text)
        if isinstance(given, list | tuple) or (isinstance(given, np.ndarray) and given.dtype.kind in "OU"):
            return [self._resolved(item) for item in given]
        return given

    @cached_property
    def _values(self) -> list[sympy.Expr]:
        return list(self._own())

    def _unrounded(self, text: str, place: slice = slice(None)) -> str:
        """With the derived number that each run of digits and an ellipsis stands for."""

        def exact(digits: re.Match[str]) -> str:
            number = Decimal(f"{digits[1]}e{(digits[2] or digits[3] or '0')[:4]}")
            shown, unit = sympy.Rational(*number.as_integer_ratio()), sympy.Integer(10) ** number.as_tuple().exponent
            fractions = {abs(part) for value in self._values[place] for part in value.atoms(sympy.Rational)}
            if len(meant := [size for size in fractions if -unit / 2 <= size - shown < unit]) != 1:
                raise InputError(f"{self.part} holds {digits[0].strip()}, which is rounded. Give its exact value.")
            return f"({meant[0]})"

        return ROUNDED.sub(exact, text)

    def _recognised(self, value: float, reach: float, otherwise: sympy.Expr) -> sympy.Expr:
        """A computed float as a derived value, a simple fraction or the root of one."""
        fraction, square = (sympy.Rational(Fraction(abs(value) ** k).limit_denominator(DENOMINATOR)) for k in (1, 2))
        sizes = (abs(own) for own in self._values if own.is_number)
        for size in (*sorted(sizes, key=lambda size: abs(float(size) - abs(value)))[:1], fraction, sympy.sqrt(square)):
            if abs(float(size) - abs(value)) <= reach:
                return size if value > 0 else -size
        self.has_rounding = True
        return otherwise


def unwrapped(text: str) -> str:
    """Without the brackets around the whole of it."""
    while (shape := outline(text := text.strip()))[:1] in ("(", "[") and not shape[1:-1].strip("_"):
        text = text[1:-1]
    return text


def _unlabelled(text: str) -> str:
    """What follows the last equals sign, as in x* = (1, 0)."""
    return parted(text, "=")[-1].strip().rstrip(".,;") if "=" in text else text.rstrip(",;")


def _unstarred(text: str) -> str:
    return re.sub(r"\^?(\(\s*\*\s*\)|\*)(?=(_?\d+)?\s*=)", "", text)


def _numbered(text: str, labels: Sequence[str]) -> str:
    """With x1, x2, ... in place of some labels."""
    places = {key(label): f"x{k}" for k, label in enumerate(labels, 1)}
    return re.sub(r"(?<![\w.])[^\W\d]\w*(?!\()\b", lambda name: places.get(key(name[0]), name[0]), text)


def _indexed(text: str) -> dict[int, str]:
    """The values in p0 = 1, p1 = 0 or in x1 = x2 = 0, by their numbers."""
    text = unwrapped(re.sub(r"^[^\W\d]+\s*[:=]\s*(?=[^\W\d]+_?\d+\s*=)", "", _unstarred(text)))
    labels = list(INDEXED.finditer(outline(text)))
    if len(labels) > 1 and labels[0].start():
        raise InputError(f"Cannot read {quoted(text[: labels[0].start()].strip())} before {labels[0][0]}")
    values: dict[int, str] = {}
    value, end = "", len(text)
    for label in reversed(labels) if labels and not labels[0].start() else ():
        value = _unlabelled(re.sub(r"([\s,;]|\band\b)+$", "", text[label.end() : end])) or value
        if values.setdefault(int(label[1][:9]), value) != value:
            raise InputError(f"{quoted(text)} gives {label[0]} twice.")
        end = label.start()
    return values


def _typed_blocks(text: str) -> Any:
    """Blocks by their numbers, a list of blocks as SymPy prints it, or else the text of a whole matrix."""
    text = re.sub("None|∅", "[]", plain(text))
    if indexed := _indexed(text):
        return indexed
    text = _unlabelled(text)
    items = [item.strip() for item in parted(unwrapped(text), ",") if item.strip()]
    if len(items) > 1 and all(ENCLOSED.fullmatch(outline(item)) for item in items):
        blocks = [typed_array(item) for item in items]
        if any(not block.size for block in blocks) or all(re.match(r"Matrix|\[\s*\[", item) for item in items):
            return [np.atleast_2d(block) for block in blocks]
    return text


def _is_empty(given: object) -> bool:
    return 0 in getattr(given, "shape", (len(given) if isinstance(given, list | tuple) else 1,))


def _is_block(item: object) -> bool:
    """Whether an item of a list is more than a row of a matrix."""
    nested = isinstance(item, list | tuple) and any(isinstance(entry, list | tuple) for entry in item)
    return item is None or nested or _is_empty(item) or len(getattr(item, "shape", ())) == 2
