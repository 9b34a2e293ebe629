"""The project's own notation, written in Unicode, and its translation to LaTeX.

`A_{Z₂}` and `x_true` are subscripts, a star after a letter is a superscript, and a word is set upright.
"""

import re
import unicodedata

GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}"): name
    for case, names in (
        (
            "SMALL",
            "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi psi omega",
        ),
        ("CAPITAL", "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"),
    )
    for name in names.split()
}
SIGNS = {
    **{letter: f"\\{name} " for letter, name in GREEK.items()},
    **{
        sign: f"\\{name} "
        for sign, name in zip(
            "∇≥≤≠≈∈∉⊆⊇∪∩∅∞×·±→∝∼…‖∫∂∖√",
            "nabla geq leq neq approx in notin subseteq supseteq cup cap emptyset infty times cdot pm to propto sim "
            "dots Vert int partial setminus surd".split(),
            strict=True,
        )
    },
    "−": "-", "½": "\\tfrac12 ", "ℝ": "\\mathbb{R}", "φ": "\\varphi ", "Σ": "\\Sigma ", "′": "'",
    "{": "\\{", "}": "\\}", "<": "{}<{}", ">": "{}>{}", "|": "\\vert ", "%": "\\%",
}  # fmt: skip
PRIME = "′"
LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼₖₛₜₚ₊", "0123456789ijkstp+", strict=True))
RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀᵖᶜ", [*"0123456789-", "\\top ", "p", "c"], strict=True))
SUBSCRIPT = str.maketrans({plain: low for low, plain in LOWERED.items()})
SUPERSCRIPT = str.maketrans({plain: high for high, plain in RAISED.items() if len(plain) == 1})

_WORD = r"(?:[A-Za-z][a-z]{2,}|\b(?:on|in|if|or|of|at|to|is|as|no|a(?= [a-z]{3})|TV)\b)"
_TOKEN = re.compile(
    rf"_\{{(?P<braced>.*?)\}}|_(?P<named>[A-Za-zΔ]+)|(?P<low>[{''.join(LOWERED)}]+)|(?P<high>[{''.join(RAISED)}*]+)"
    rf"|(?P<words>(?:(?<![=,<>≥≤∼+−×]) )?{_WORD}(?:[ -]{_WORD})*:?(?: (?![=<>≥≤∼+−×]))?)"
    r"|(?P<letter>.)(?P<accent>[\u0303\u0302\u0304])?",
    re.DOTALL,
)
_ACCENTS = {"\u0303": "tilde", "\u0302": "hat", "\u0304": "bar"}


def notation_to_text(notation: str) -> str:
    return re.sub(r"_\{(.*?)\}", r"[\1]", notation)


def notation_to_latex(notation: str) -> str:
    return _TOKEN.sub(_translate, notation)


def letters(notation: str) -> set[str]:
    """The symbols in some notation, each with its subscript. Words hold none."""
    found, last = set(), ""
    for token in _TOKEN.finditer(notation):
        if last and (token["low"] or token["named"]):
            last += token[0]
        else:
            found |= {last} | letters(token["braced"] or "")
            last = token[0] if (token["letter"] or "").isalpha() else ""
    return (found | {last}) - {""}


def _translate(token: re.Match[str]) -> str:
    if token["braced"] is not None:
        return f"_{{{notation_to_latex(token['braced'])}}}"
    if token["named"]:
        return f"_{{{notation_to_latex(token['named'])}}}"
    if token["low"]:
        return f"_{{{''.join(LOWERED[mark] for mark in token['low'])}}}"
    if token["high"]:
        return "^{" + "".join(RAISED.get(mark, "\\star ") for mark in token["high"]) + "}"
    if token["words"]:
        return f"\\text{{{token['words']}}}"
    sign = SIGNS.get(token["letter"], token["letter"])
    return f"\\{_ACCENTS[token['accent']]}{{{sign}}}" if token["accent"] else sign
