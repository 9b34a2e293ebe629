"""The cone in someone's answer: relations, or a product of lines and half-lines, as forms that are non-negative."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import sympy

from bvmsym.errors import InputError
from bvmsym.inputs.notation import plain
from bvmsym.inputs.parser import quoted
from bvmsym.inputs.typed import outline, parted
from bvmsym.symbols import OwnSymbol, c
from bvmsym.teaching.answers import Reader, unwrapped
from bvmsym.theory.blocks import coordinate_symbols

RELATION = r"[<>=]=|=[<>]|[<>=]"
WAYS = {">": (1,), "<": (-1,), "=": (1, -1)}
"""The signs with which a difference of two sides is non-negative. An open cone counts as its closure."""
INTERVALS = {
    r"[(\[]\s*0\s*,\s*\+?∞\s*[)\[]": "R+",
    r"[(\]]\s*-∞\s*,\s*0\s*[)\]]": "R-",
    r"\(\s*-∞\s*,\s*\+?∞\s*\)": "R",
}
POWER = r"(?:\^\(?(\d+|p)\)?)?"
SIDE = r"(?:[_^]?\(?(\+|-|>=?0|<=?0)\)?)?"
FACTOR = re.compile(rf"(?:R{SIDE}|(\(0\)|0)){POWER}{SIDE}")
ANYTHING = re.compile(r"(?i)true|none|no (constraints?|restrictions?)|unconstrained|free|everything|(the )?whole space")


class WrongDimensionError(Exception):
    """A product of sets that lies in a space of another dimension."""


class ConeReader:
    """The coordinates may be written with u or with v, and are returned as `symbols`."""

    def __init__(self, reader: Reader, stem: str, dims: Sequence[int], c_name: str) -> None:
        self.reader, self.symbols = reader, coordinate_symbols(stem, dims)
        self.letters: set[str] = set()
        """Those of u and v that the answer uses."""
        self._meanings: dict[sympy.Symbol, tuple[sympy.Symbol, ...]] = {}
        for k, width in enumerate(dims):
            block = self.symbols[sum(dims[:k]) :][:width]
            for letter in "uv" if width else ():
                self._meanings[OwnSymbol(f"{letter}{k}")] = block
                self._meanings |= {OwnSymbol(f"{letter}{k}_{i}"): (one,) for i, one in enumerate(block, 1)}
        self._names = {"c": c, c_name: c} | {symbol.name: symbol for symbol in self._meanings}

    def forms(self, given: object) -> Iterator[sympy.Expr]:
        if isinstance(given, str):
            yield from self._from_text(given)
        elif isinstance(given, sympy.Rel):
            yield from self._chain([given.lhs, given.rhs], [given.rel_op])
        elif isinstance(given, sympy.And | sympy.MatrixBase | Iterable) and getattr(given, "ndim", 1) != 0:
            for item in given.args if isinstance(given, sympy.And) else given:
                yield from self.forms(item)
        elif given is not True and given is not sympy.true:
            yield from self._chain([given, 0], [">="])

    def _from_text(self, text: str) -> Iterator[sympy.Expr]:
        text = re.sub(r"(?i)\b(?:inf(?:inity)?|oo)\b", "∞", plain(text)).rstrip(". ")
        text = re.sub(r"-\s*∞\s*<=?|<=?\s*\+?∞", "", re.sub(r"-\s*∞\s*<=?([\w\s]+)<=?\s*\+?∞", r"\1 free", text))
        for interval, name in INTERVALS.items():
            text = re.sub(interval, name, text)
        text = re.sub(r"^(?:V\^?\(?\s*\*?\s*\)?|K)\s*(?:=|:|is\b)|\ball of\b", "", text)
        *heads, body = parted(unwrapped(text), "[:|]")
        for head in heads:  # of {v ∈ ℝ × ℝ₊ : ...}
            if re.search(r"∈|\bin\b", head):
                yield from self._listed(head)
            elif re.search(RELATION, head):
                raise InputError(f"{self.reader.part} must be relations that all hold, parted by commas.")
        yield from self._listed(body)

    def _listed(self, text: str) -> Iterator[sympy.Expr]:
        text = re.sub(r"\band\b|&+", ";", text)
        if re.search(RELATION, text):  # a long relation may be broken over lines, and short ones may share a line
            text = re.sub(r"(?m)^([^<>=\n]*)\n(?=\s*[-+<>=])", r"\1 ", text)
            text = re.sub(r"([<>=]\s*0)\s+(?=[^<>=,;\s][^<>=,;]*[<>=])", r"\1;", text)
        waiting: list[str] = []
        for piece in filter(None, map(str.strip, parted(text, "[,;\n]"))):
            shape = outline(piece)
            if ANYTHING.fullmatch(piece):
                continue
            if (factors := _factors(piece, len(self.symbols))) is not None:
                yield from _product(factors, self.symbols)
            elif member := re.fullmatch(r"(.*?)\s*(?:(?:∈|\bin\b)(.*)|(?:is )?\b(?:free|unconstrained|real))", piece):
                yield from self._members([*waiting, member[1]], member[2] or "R")
                waiting = []
            elif signs := re.findall(RELATION + "|!=", shape):
                first, *others = parted(piece, RELATION + "|!=")
                # As in v1, v3 ≤ 0, and in (v1, v3) ≤ 0.
                for side in (*waiting, *parted(unwrapped(first), ",")):
                    yield from self._chain([side, *others], signs)
                waiting = []
            elif equation := re.fullmatch(r"Eq(\(.*\))", piece):
                yield from self._chain(parted(equation[1][1:-1], ","), ["="])
            elif unwrapped(piece) != piece:
                yield from self._listed(unwrapped(piece))
            else:
                waiting.append(piece)
        for side in waiting:
            yield from self._chain([side, 0], [">="])

    def _members(self, names: list[str], where: str) -> Iterator[sympy.Expr]:
        names = [name.strip() for listed in names for name in parted(unwrapped(listed), ",")]
        whole = names in (["u"], ["v"])
        self.letters |= set(names) if whole else set()
        members = self.symbols if whole else [form for name in names for form in self._chain([name, 0], [">="])]
        if (factors := _factors(where, len(members))) is None:
            raise InputError(f"In {self.reader.part}, {quoted(where.strip())} is not a set such as R, R+ or R × {{0}}.")
        yield from _product(factors * len(members) if len(factors) == 1 else factors, members)

    def _chain(self, sides: Sequence[Any], signs: Sequence[str]) -> Iterator[sympy.Expr]:
        if "!=" in signs or len(sides) != len(signs) + 1:
            raise InputError(f"{self.reader.part} must describe a cone. Use >=, <= or =.")
        values = [self._side(side) for side in sides]
        for (left, right), sign in zip(pairwise(values), signs, strict=True):
            for form in self._entrywise(left - right):
                yield from (way * form for way in WAYS[sign.strip("=") or "="])

    def _side(self, side: object) -> sympy.Expr:
        try:
            return self.reader.formula(side.strip() if isinstance(side, str) else side, self._names)
        except InputError as error:
            raise InputError(f"{error} Its coordinates are {', '.join(map(str, self.symbols))}.") from None

    def _entrywise(self, form: sympy.Expr) -> Iterator[sympy.Expr]:
        """A block's name stands for each of its coordinates, as in the paper's v₂ ≥ 0."""
        named = {symbol: self._meanings[symbol] for symbol in form.free_symbols if symbol in self._meanings}
        self.letters |= {symbol.name[0] for symbol in named}
        if len(widths := set(map(len, named.values())) or {1}) > 1:
            raise InputError(f"{form} mixes blocks of different widths. Use {', '.join(map(str, self.symbols))}.")
        for i in range(widths.pop()):
            yield form.xreplace({symbol: block[i] for symbol, block in named.items()})


def _factors(text: str, p: int) -> list[tuple[int, ...]] | None:
    """For each coordinate of a product such as ℝ² × ℝ₊ × {0}, the signs with which it is non-negative."""
    found: list[tuple[int, ...]] = []
    for factor in re.split("[×x*]", re.sub(r"\s", "", text)):
        if not (match := FACTOR.fullmatch(factor)) or re.fullmatch(r"[0\s]*([<>]=?[0\s]*)?", text):
            return None
        side, point, power, later = match.groups()
        ways = (1, -1) if point else {"": (), "+": (1,), "-": (-1,), **WAYS}[(side or later or "")[:1]]
        found += [ways] * (p if power == "p" else int((power or "1")[:4]))
    return found


def _product(factors: list[tuple[int, ...]], members: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
    if len(factors) != len(members):
        raise WrongDimensionError(f"It has a set of dimension {len(factors)} for {len(members)} coordinates.")
    return (way * member for member, ways in zip(members, factors, strict=True) for way in ways)
