"""Mathematics as it is written by hand, in Unicode or in LaTeX, turned into what the parser reads."""

import re
import unicodedata
from collections.abc import Callable, Collection

from bvmsym.errors import InputError, TooLargeError
from bvmsym.inputs import caps
from bvmsym.inputs.parser import FUNCTIONS, NUMBER, on_one_line, quoted, upright

COMMANDS = {
    **dict.fromkeys(("ge", "geq", "geqslant"), ">="), **dict.fromkeys(("le", "leq", "leqslant"), "<="),
    **dict.fromkeys(("dots", "ldots"), "…"), **dict.fromkeys(("quad", "qquad"), "; "),
    **dict.fromkeys(("left", "right", "big", "Big", "displaystyle"), ""),
    **dict.fromkeys(("ne", "neq"), "!="), **dict.fromkeys(("mid", "vert", "colon"), "|"),
    **dict.fromkeys(("wedge", "land"), " and "), **dict.fromkeys(("top", "intercal"), "T"),
    **dict.fromkeys(("star", "ast", "cdot"), "*"),
    "gt": ">", "lt": "<", "times": "×", "in": " ∈ ", "infty": "∞", "lbrace": "{", "rbrace": "}",
}  # fmt: skip
SIGNS = str.maketrans({
    "−": "-", "–": "-", "≥": ">=", "⩾": ">=", "≤": "<=", "⩽": "<=", "≠": "!=", "·": "*", "⋅": "*", "∧": " and ",
    "ℝ": "R", "⋆": "*", "∗": "*", "⊤": "T", "ᵀ": "^T", "{": "(", "}": ")", "\r": "",
})  # fmt: skip
LOWERED = re.compile("[₀-₉₊]+(?:,[₀-₉]+)?")
BRACED = r"\s*(\{[^{}]*\}|\w)"
FENCED = re.compile(r"([⎡⎢⎣\[])([^⎡⎢⎣\[\]⎤⎥⎦\n]*)[⎤⎥⎦\]]")
FACTOR = r"(?:about |(?:\((?:[^()\n]|\(\d+\))*\)|[\d√/]+) )"
LABEL = rf"((?:\b[^\W\d]\w*\s*=\s*{FACTOR}?|about )?)"
WORD = re.compile(rf"\s*(?:({NUMBER})|([^\W\d]\w*)|(\S))")


def plain(text: str) -> str:
    """The same mathematics with plain signs and round brackets, and with each matrix as [a, b; c, d]."""
    if len(text) > caps.EXPRESSION_LENGTH:
        raise TooLargeError(
            f"Text is limited to {caps.EXPRESSION_LENGTH:,} characters. Give a longer answer as objects."
        )
    text = re.sub(r"```\w*|\$`?|`\$?", "", text)
    text = re.sub(r"_\{([\w,+ ]*)\}", lambda low: "_" + low[1].replace(" ", "").replace(",", "_"), text)
    text = re.sub(r"[^\S\n]+", " ", _from_latex(text) if "\\" in text else _from_fences(text))
    text = LOWERED.sub(lambda low: "_" + upright(low[0]).replace(",", "_"), text)
    text = re.sub(r"(?<=\w)(?:[′']|\^[{(]\s*prime\s*[})])", "prime", text)
    text = on_one_line(text)
    text = text.translate(SIGNS).replace("...", "…")
    text = re.sub(rf"√ ?({NUMBER}|[^\W\d]\w*)?", lambda root: f"sqrt({root[1]})" if root[1] else "sqrt", text)
    text = re.sub(r"Matrix\(\d+, \d+, \[\]\)", "[]", text)
    return re.sub(r"np\.(?:float|int)\d+|,\s*dtype=\w+", "", text).strip()


def key(name: str) -> str:
    """One spelling of a name: α₁, alpha_1 and alpha1 all give alpha1."""

    def spelled(letter: re.Match[str]) -> str:
        *_, word = unicodedata.name(letter[0]).lower().replace("lamda", "lambda").split()
        return word.capitalize() if letter[0].isupper() else word

    return re.sub("[Α-Ρα-ωΣ-Ω]", spelled, upright(name)).replace("_", "")


def with_products(text: str, known: Collection[str]) -> str:
    """A formula with * wherever two factors stand side by side. `known` has the keys of the names that may occur."""
    parts: list[str] = []
    last = ""
    for number, name, sign in WORD.findall(text.replace("**", "^").replace("×", "*")):
        if last in ("name", "number", ")") and (name or sign == "(" or (number and last != "number")):
            parts.append("*")
        parts.append(number or sign or (name if name in FUNCTIONS else _factors(name, known)))
        last = "number" if number else sign or ("function" if name in FUNCTIONS else "name")
    return " ".join(parts)


def _factors(name: str, known: Collection[str]) -> str:
    """Known names that were run together, as in cv0. Any other name stays as it is."""
    found = re.findall("|".join(map(re.escape, sorted([*known, "sqrt"], key=len, reverse=True))), key(name))
    return "*".join(found) if len(found) > 1 and "".join(found) == key(name) else name


def _from_latex(text: str) -> str:
    text = re.sub(r"(\\(?:times|in|cdot))(?=\\)", r"\1 ", text)
    text = re.sub(r"\\(?:left|right)[(\[]\s*(\\begin.*?\\end\{\w+\})\s*\\right[)\]]", r"\1", text, flags=re.DOTALL)
    text = re.sub(r"\\begin\{(\w*matrix|array\}\{\w*)\}(.*?)\\end\{\w+\}", _latex_matrix, text, flags=re.DOTALL)
    text = re.sub(r"\\(?:begin|end)\{\w+\*?\}|&|\\\\|\\[()\[\]]", lambda mark: "\n" * (mark[0] == "\\\\"), text)
    text = re.sub(r"\\(?:text|math(?:rm|bb|bf|sf|cal)|operatorname)\s*(?:\{([^{}]*)\}|(\w))", r"\1\2", text)
    text = re.sub(r"\\left\|(.*?)\\right\|", r" abs(\1)", text)
    text = re.sub(r"\\([,;:! _{}])", lambda mark: mark[1] if mark[1] in "_{}" else " ", text)
    text = re.sub(r"\\(?![dt]?frac|sqrt)([A-Za-z]+)", lambda name: COMMANDS.get(name[1], f" {name[1]}"), text)
    rules: dict[str, Callable[[re.Match[str]], str]] = {
        rf"\\[dt]?frac{BRACED}{BRACED}": lambda m: f"(({m[1].strip('{}')})/({m[2].strip('{}')}))",
        rf"\\sqrt(?:\[(\d+)\])?{BRACED}": lambda m: f"(({m[2].strip('{}')})^(1/{m[1] or 2}))",
        r"((?:\w(?<!sqrt)(?<!frac)|[-+^(){,;=\[]|^) *)\{([^{}]*)\}": lambda m: f"{m[1]}({m[2]})",
    }
    for _ in range(caps.NESTING):  # from the innermost braces outwards
        for pattern, rule in rules.items():
            text = re.sub(pattern, rule, text)
    return text


def _latex_matrix(environment: re.Match[str]) -> str:
    return _matrix([row.split("&") for row in environment[2].split("\\\\") if row.strip()])


def _matrix(rows: list[list[str]]) -> str:
    """Each row ends in a comma, so that the spaces in a lone entry do not part it."""
    return "[" + "; ".join("".join(f"{' '.join(cell.split())}," for cell in row) for row in rows) + "]"


def _from_fences(text: str) -> str:
    """Matrices that are drawn over several lines, perhaps side by side, with two spaces between their columns."""
    # In ASCII a matrix has square brackets on each line, and its name beside one of them.
    named = "".join(re.findall(rf"= {FACTOR}?\[[^\[\],;]*\]", text))
    if not (re.search("[⎡⎢⎣]", text) or (named and ("  " in named or re.search(r"(?m)^ *\[[^\[\],;]*\]", text)))):
        return text
    if rest := re.sub(LABEL + FENCED.pattern, "", text).strip(" \n\r\t,;."):
        raise InputError(f"Cannot read {quoted(rest.strip())} beside a matrix that is drawn over several lines.")
    matrices: list[list[list[str]]] = []
    names: dict[int, str] = {}
    growing: dict[int, int] = {}  # for each matrix that may go on, the column of the text in which it starts
    for line in text.split("\n"):
        above = dict(growing) if line.strip() else {}
        growing = {}
        for row in re.finditer(LABEL + FENCED.pattern, line):
            name, fence, cells = row.groups()
            place = next((k for k, start in above.items() if start == row.start(2)), None)
            if fence in "⎢⎣" and place is None:  # the lines were run together, or lost their indentation
                place = next(iter(above or growing), None)
            if fence == "⎡" or place is None or (name and place in names):
                place = len(matrices)
                matrices.append([])
            if cells.strip():
                matrices[place].append(re.split(r"\s{2,}", cells.strip()) if "  " in text else cells.split())
            names |= {place: name} if name else {}
            above.pop(place, None)
            growing.pop(place, None)
            growing |= {} if fence == "⎣" else {place: row.start(2)}
    return "\n".join(names.get(k, "") + _matrix(rows) for k, rows in enumerate(matrices))
