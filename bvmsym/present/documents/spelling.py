"""The project's notation in ASCII, for a stream that cannot hold it, such as a Windows pipe."""

import re
import unicodedata
from typing import TextIO

from bvmsym.present.documents.notation import GREEK, LOWERED, RAISED

SIGNS = {
    "−": "-", "–": "-", "—": "--", "─": "-", "≥": ">=", "≤": "<=", "≠": "!=", "≈": "~=", "∼": "~", "→": "->",
    "±": "+/-", "×": "x", "·": ".", "…": "...", "‖": "||", "½": "(1/2)", "′": "'", "’": "'", "“": '"', "”": '"',
    "∈": "in", "∉": "not in", "⊆": "within", "⊇": "contains", "∪": "union", "∩": "meet", "∖": "\\", "∅": "{}",
    "⟨": "<", "⟩": ">", "∞": "inf", "∝": "propto", "∫": "int", "∂": "d", "ℝ": "R", "√": "sqrt", "\u00a0": "\u00a0",
    "\u0303": "~", "\u0302": "_hat", "\u0304": "_bar", **dict.fromkeys("⎡⎢⎣", "["), **dict.fromkeys("⎤⎥⎦", "]"),
}  # fmt: skip
WORDS = {**GREEK, "∇": "grad"}
LOW, HIGH = "".join(LOWERED), "".join(RAISED)


def holds_notation(stream: TextIO | None) -> bool:
    return "σ₀⎡".encode(getattr(stream, "encoding", None) or "utf-8", "replace").count(b"?") == 0


def in_ascii(text: str) -> str:
    """σ²u₂,₁ ≥ √2 becomes sigma^2 u2_1 >= sqrt(2). A hard space stays, for the printer to break lines by."""
    if text.isascii():
        return text
    text = re.sub(r"√([\w.]+)", r"sqrt(\1)", text)
    # A letter that becomes a word, and a subscript or a power, must not run into the next factor.
    text = re.sub(rf"(?<=[{''.join(WORDS)}{LOW}{HIGH}])(?=[^\W\d_{LOW}{HIGH}]|∇)", "\u00a0", text)
    text = re.sub(rf"(?<=[A-Za-z])(?=[{''.join(WORDS)}])", "\u00a0", text)
    text = re.sub(rf"[{LOW}]+(?:,[{LOW}]+)?", _lowered, text)
    text = re.sub(rf"[{HIGH}]+", lambda high: "^" + _upright(high[0]).replace("−", "-"), text)
    return "".join(mark if mark.isascii() else SIGNS.get(mark) or WORDS.get(mark) or _nearest(mark) for mark in text)


def _lowered(low: re.Match[str]) -> str:
    index = _upright(low[0]).replace(",", "_")
    return index if index[0].isdigit() else f"_{index}"


def _upright(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _nearest(mark: str) -> str:
    """For a letter in a user's name: é as e, µ as mu, and any other by its code point."""
    base = unicodedata.normalize("NFKD", mark)[0]
    return base if base.isascii() else WORDS.get(base, f"U+{ord(mark):04X}")
