"""A law as someone writes it, reduced to one form, so that 2 Exp(1) and Gamma(1, rate 1/2) compare equal."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy

from bvmsym.errors import InputError
from bvmsym.inputs.parser import quoted
from bvmsym.inputs.typed import outline, parted
from bvmsym.laws.chi import Chi
from bvmsym.laws.gammas import Gammas
from bvmsym.laws.interval import Beta, Shifted, Truncated
from bvmsym.laws.lasso import Lasso
from bvmsym.laws.named import NamedLaw
from bvmsym.laws.normal import Normal, TruncatedNormal

Equal = Callable[[sympy.Expr, sympy.Expr], bool]
Value = Callable[[str], sympy.Expr]
ONE, ZERO = sympy.S.One, sympy.S.Zero
NAME = re.compile(
    r"(?i)(?<![^\W\d])(asymmetric ?laplace|half[- "
    "]?normal|exponential|normal|gaussian|gamma|Γ|rayleigh|laplace|uniform|"
    r"beta|chi|χ|exp|N|U|abs)\s*(?=\()|(?<![^\W\d])(laplace)\b"
)
SYNONYMS = {
    r"(?i)\bstandard normal\b": "N(0, 1)",
    r"\bN\s*_?\^?\(?\+\)?\s*(\([^()]*\))": r"N\1 on [0, ∞)",
    r"\b(U|[Uu]niform)\s*\[([^\[\]]*)\]": r"\1(\2)",
    r"\bGa(?=\s*\()": "Gamma",
    r"(?:\bchi|χ)(?:2|\s*\^\s*\(?2\)?|-squared?)\s*\(([^()]*)\)": r"Gamma((\1)/2, 1/2)",
    r"(?:λ|\blambda)\s*=": "rate ",
}
FORMS = "N(mean, variance), Exp(rate), Gamma(shape, rate), |N(0, variance)|, N(m, v) on [0, ∞), Laplace(scale)"


@dataclass(frozen=True)
class Part:
    """`scale` times a standard variable of a family. That of "normal" has no sign, and so holds the variance."""

    family: str
    scale: sympy.Expr
    shape: tuple[sympy.Expr, ...] = ()


@dataclass(frozen=True)
class Sum:
    """A constant plus independent parts."""

    shift: sympy.Expr
    parts: tuple[Part, ...]

    def __add__(self, other: Sum) -> Sum:
        return Sum(self.shift + other.shift, self.parts + other.parts)

    def times(self, factor: sympy.Expr) -> Sum:
        scaled = (Part(p.family, p.scale * factor ** (2 if p.family == "normal" else 1), p.shape) for p in self.parts)
        return Sum(self.shift * factor, tuple(scaled))

    def reduced(self, equal: Equal) -> Sum:
        """With normal parts added, Gamma parts of one scale added, and each part that has two ends facing one way."""
        shift, parts = self.shift, list[Part]()
        for part in self.parts:
            family, scale, shape = part.family, part.scale, part.shape
            if family == "cut normal" and equal(shape[0], ZERO):
                family, shape = "chi", (ONE,)
            if family in ("beta", "between") and scale.could_extract_minus_sign():
                shift, scale = shift + scale, -scale
                shape = shape[::-1] if family == "beta" else (shape[0], -shape[0] - shape[1])
            if family == "lasso" and scale.could_extract_minus_sign():
                scale, shape = -scale, (-shape[0], shape[1])
            for k, known in enumerate(parts):
                if family == known.family == "normal":
                    parts[k] = Part(family, scale + known.scale)
                    break
                if family == known.family == "gamma" and equal(scale, known.scale):
                    parts[k] = Part(family, scale, (shape[0] + known.shape[0],))
                    break
            else:
                parts.append(Part(family, scale, shape))
        return Sum(shift, tuple(parts))

    def difference(self, right: Sum, equal: Equal) -> str | None:
        """What is wrong with this law, without giving the right one away."""
        given, right = self.reduced(equal), right.reduced(equal)
        if sorted(part.family for part in given.parts) != sorted(part.family for part in right.parts):
            return "It is of another kind."
        left = list(right.parts)
        for part in given.parts:
            alike = [own for own in left if own.family == part.family]
            shaped = [own for own in alike if all(map(equal, own.shape, part.shape))]
            if (match := next((own for own in shaped if equal(own.scale, part.scale)), None)) is not None:
                left.remove(match)
            elif part.family in ("normal", "gamma", "chi") and shaped:
                is_turned = any(equal(own.scale, -part.scale) for own in shaped)
                return f"Its {'sign' if is_turned else SPREAD[part.family]} is wrong."
            else:
                return "Its shape is wrong." if part.family in SPREAD else "Its parameters are wrong."
        return None if equal(given.shift, right.shift) else "Its centre is wrong."


SPREAD = {"normal": "variance", "gamma": "rate", "chi": "scale"}


def _one(family: str, scale: sympy.Expr, *shape: sympy.Expr, shift: sympy.Expr = ZERO) -> Sum:
    return Sum(shift, (Part(family, scale, tuple(map(sympy.S, shape))),))


def _cut(centre: sympy.Expr, variance: sympy.Expr, end: sympy.Expr, side: int) -> Sum:
    scale = side * sympy.sqrt(variance)
    return _one("cut normal", scale, (centre - end) / scale, shift=end)


def _between(curvature: sympy.Expr, slope: sympy.Expr, low: sympy.Expr, high: sympy.Expr) -> Sum:
    """exp(-slope t - curvature t²/2) there, as a law on [0, 1]."""
    width = high - low
    return _one("between", width, curvature * width**2, (slope + curvature * low) * width, shift=low)


def _lasso(centre: sympy.Expr, variance: sympy.Expr, rate: sympy.Expr) -> Sum:
    scale = sympy.sqrt(variance)
    return _one("lasso", scale, centre / scale, rate * scale)


def of_named(law: NamedLaw) -> Sum | None:
    """None for a mixture, which has no notation that could be typed."""
    if isinstance(law, Shifted):
        return (own := of_named(law.law)) and own + Sum(law.shift, ())
    if isinstance(law, Gammas):
        shapes = law.summed
        return None if shapes is None else Sum(ZERO, tuple(Part("gamma", s, (sympy.S(k),)) for s, k in shapes.items()))
    if isinstance(law, Beta):
        return _one("beta", law.high - law.low, law.alpha, law.beta, shift=law.low)
    if isinstance(law, Truncated):
        return _between(law.curvature, law.slope, law.low, law.high)
    if isinstance(law, Chi):
        return _one("chi", law.scale, law.degrees)
    if isinstance(law, Lasso):
        return _lasso(law.centre, law.variance, law.rate)
    if isinstance(law, TruncatedNormal):
        return _cut(law.centre, law.variance, ZERO, law.side)
    return _one("normal", law.variance, shift=law.centre) if isinstance(law, Normal) else None


def read_law(text: str, value: Value) -> Sum:
    """`text` has passed through `plain`, and `value` reads a formula."""
    text = re.sub(r"\|\s*((?:N|[Nn]ormal)\s*\(.*?\))\s*\|", r"abs(\1)", text.strip().rstrip("."))
    text = re.sub(r"(?i)(?:half[- ]?normal|truncated \w+|lasso)\s*:", "", text)
    for written, meant in SYNONYMS.items():
        text = re.sub(written, meant, text)
    text = re.sub(r"(?i)\b(?:truncated|restricted|cut) to\b", "on", text)
    text = re.sub(r"\bon\s*R\s*_?\^?\(?\+\)?", "on [0, ∞)", text)
    total = sum((_term(sign, term, value) for sign, term in _signed(text)), Sum(ZERO, ()))
    if not total.parts:
        raise InputError(f"{quoted(text)} names no law. Use one such as {FORMS}.")
    return total


def _signed(text: str) -> Iterator[tuple[int, str]]:
    """A kink's rate runs to the end, whatever signs it holds."""
    shape = outline(text).partition("with a kink")[0]
    starts = [match.start() for match in re.finditer(r"(?<![*/^])(?<![*/^] )(?<!\de)[-+](?!(?i:normal))", shape)]
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        if term := text[start:end].strip():
            yield (-1 if term[0] == "-" else 1), term.lstrip("+-").strip()


def _term(sign: int, text: str, value: Value) -> Sum:
    shape = outline(text)
    calls = [match for match in NAME.finditer(shape) if _is_law(text, match)]
    if not calls:
        inner = re.search(r"\((_+)\)", shape)
        if inner and any(_is_law(text, match) for match in NAME.finditer(text, *inner.span(1))):
            return read_law(text[slice(*inner.span(1))], value).times(sign * _factor(text, *inner.span(), value))
        return Sum(sign * value(text), ())
    name, start = re.sub(r"\W", "", calls[0][0]).lower(), calls[0].start()
    end = shape.index(")", calls[0].end()) + 1 if calls[0][1] else calls[0].end()
    inside = text[calls[0].end() + 1 : end - 1] if calls[0][1] else "1"
    suffix = re.match(r"\s*(?:on\s*[\[(]_+[\])]|with a kink of rate.*)", shape[end:])
    extra, end = (text[end : end + suffix.end()].strip(), end + suffix.end()) if suffix else ("", end)
    return _named(name, inside, extra, value).times(sign * _factor(text, start, end, value))


def _is_law(text: str, name: re.Match[str]) -> bool:
    """exp(1) alone is taken for the law, and abs for one only around a normal law."""
    return name[0].strip() != "abs" or bool(re.match(r"\(\s*(N|[Nn]ormal)\s*\(", text[name.end() :]))


def _factor(text: str, start: int, end: int, value: Value) -> sympy.Expr:
    before, after = text[:start].strip().rstrip("*×"), text[end:].strip()
    if after and after[0] not in "*/×":
        raise InputError(f"Cannot read {quoted(after)} after a law. Use one such as {FORMS}.")
    return value(f"({before or 1}){after}")


def _named(name: str, inside: str, extra: str, value: Value) -> Sum:
    if name == "abs":
        normal = read_law(inside, value)
        if normal.shift != 0:
            raise InputError("A folded normal law is never a limit here. For a cut one, write N(m, v) on [0, ∞).")
        return _one("chi", sympy.sqrt(normal.parts[0].scale), ONE)
    words, values = _arguments(inside, value)
    if name in ("n", "normal", "gaussian") and len(values) == 2 and words[0] in ("", "mean"):
        return _normal(values[0], _variance(words[1], values[1]), extra, value)
    if name in ("exp", "exponential") and len(values) == 1 and extra.startswith("on"):
        return _between(ZERO, 1 / _scale(words[0], values[0], "rate"), *_ends(extra, value))
    if name == "beta" and len(values) == 2:
        low, high = _ends(extra, value) if extra else (ZERO, ONE)
        return _one("beta", high - low, *values, shift=low)
    if not extra and (law := _plain(name, words, values)) is not None:
        return law
    raise InputError(f"Cannot read the parameters in {quoted(f'{name}({inside}) {extra}'.strip())}. Use {FORMS}.")


def _plain(name: str, words: list[str], values: list[sympy.Expr]) -> Sum | None:
    match name, values:
        case (("exp" | "exponential"), [rate]):
            return _one("gamma", _scale(words[0], rate, "rate"), ONE)
        case (("gamma" | "γ"), [shape, rate]) if words[0] in ("", "shape"):
            return _one("gamma", _scale(words[1], rate, "rate"), shape)
        case "rayleigh", [scale]:
            return _one("chi", _scale(words[0], scale, "scale"), 2)
        case (("chi" | "χ"), [degrees, *scale]) if len(scale) < 2:
            return _one("chi", _scale(words[1], scale[0], "scale") if scale else ONE, degrees)
        case "halfnormal", [spread]:
            if not words[0] and spread != 1:
                raise InputError(
                    "Say whether a half-normal law's parameter is its sd or its variance, or write |N(0, v)|."
                )
            return _one("chi", sympy.sqrt(_variance(words[0], spread)), ONE)
        case "laplace", [*centre, scale] if len(centre) < 2:
            size = _scale(words[-1], scale, "scale")
            return _one("gamma", size, ONE, shift=sum(centre, ZERO)) + _one("gamma", -size, ONE)
        case "asymmetriclaplace", [above, below]:
            return _one("gamma", _scale(words[0], above, "rate"), ONE) + _one(
                "gamma", -_scale(words[1], below, "rate"), ONE
            )
        case (("uniform" | "u"), [low, high]):
            return _one("beta", high - low, ONE, ONE, shift=low)
    return None


def _arguments(inside: str, value: Value) -> tuple[list[str], list[sympy.Expr]]:
    """Each with any word before it. Where all have words, their order does not matter."""
    pattern = r"\s*(?:(mean|variance|var|sd|scale|rate|shape)\b\s*[=:]?)?(.*?)(?:(?:above|below)(?: 0)?)?\s*"
    parts = sorted(parted(inside, "[,;]"), key=lambda part: not re.search(r"^\s*(shape|mean)\b|above", part))
    parts = parts if all(re.match(r"\s*[a-z]{2,}\b(?!\()", part) for part in parts) else parted(inside, "[,;]")
    found = [re.fullmatch(pattern, part, re.DOTALL) for part in parts]
    return [own[1] or "" for own in found if own], [value(own[2]) for own in found if own]


def _scale(word: str, given: sympy.Expr, usual: str) -> sympy.Expr:
    if (word := word or usual) not in ("rate", "scale", "mean") or given.is_positive is False:
        raise InputError(f"A law has the {word} {given}, and needs a positive rate or scale.")
    return 1 / given if word == "rate" else given


def _variance(word: str, given: sympy.Expr) -> sympy.Expr:
    if word not in ("", "variance", "var", "sd", "scale") or given.is_positive is False:
        raise InputError(f"A normal law has the {word or 'variance'} {given}, and needs a positive variance or sd.")
    return given**2 if word in ("sd", "scale") else given


def _ends(extra: str, value: Value) -> tuple[sympy.Expr, sympy.Expr]:
    ends = [end.strip() for end in parted(extra.removeprefix("on").strip()[1:-1], "[,;]")]
    if len(ends) != 2:
        raise InputError(f"Cannot read {quoted(extra)}. Give two ends, as in: on [0, ∞).")
    low, high = (
        side * sympy.oo if re.fullmatch(r"[-+]?\s*(∞|oo|inf\w*)", end) else value(end)
        for side, end in zip((-1, 1), ends, strict=True)
    )
    return low, high


def _normal(centre: sympy.Expr, variance: sympy.Expr, extra: str, value: Value) -> Sum:
    if extra.startswith("with"):
        return _lasso(centre, variance, value(extra.partition("rate")[2]))
    low, high = _ends(extra, value) if extra else (-sympy.oo, sympy.oo)
    if low == -sympy.oo:
        return _one("normal", variance, shift=centre) if high == sympy.oo else _cut(centre, variance, high, -1)
    return _cut(centre, variance, low, 1) if high == sympy.oo else _between(1 / variance, -centre / variance, low, high)
