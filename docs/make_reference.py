"""Print the API reference, from the docstrings."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

import bvmsym
from bvmsym.accuracy.prediction import Prediction
from bvmsym.api import atlas, expansions, functional, kkt, limit, paper, teaching
from bvmsym.inference.chains import draws
from bvmsym.limit.law import LimitLaw

RESULTS = (limit.Limit, kkt.KKT, paper.Paper, paper.PaperLaw, functional.Functional, LimitLaw)
RESULTS += (draws.Draws, atlas.Case, teaching.Sheet)
RESULTS += (expansions.Expansion, expansions.LeadingError, expansions.Evidence, Prediction)
SHARED = ("arguments", "document", "to_text", "to_markdown", "to_latex")
INTERNAL = {
    "Atlas": ("count", "index"),
    "Case": ("dims", "outcome"),
    "Derivation": (
        "abridges",
        "field",
        "functional_row",
        "limit_law",
        "prior_scale",
        "read_afresh",
        "readable",
        "read_c",
        "require_numbers",
        "require_truth",
        "require_x_star",
        "with_fixed_prior",
    ),
    "Draws": ("last", "of"),
    "LimitLaw": ("exponent", "is_singular", "log_mass", "marginal", "order", "phi"),
    "Model": ("kink_count", "per_row", "per_unknown", "rational", "read", "with_values"),
}


def signature(value: Any) -> str:
    given = inspect.signature(value)
    bare = [p.replace(annotation=p.empty) for p in given.parameters.values() if p.name != "self"]
    return re.sub(r"<function .*? at 0x\w+>", "...", str(given.replace(parameters=bare, return_annotation=given.empty)))


def described(value: Any) -> str:
    text, _, parameters = (
        inspect.cleandoc(value.__doc__ or "").replace("*", r"\*").partition("Parameters\n----------\n")
    )
    items = (line.partition(" : ") for line in parameters.replace("\n    ", " ").splitlines())
    return (text + "\n".join(f"- `{name}`: {meaning}" for name, _, meaning in items)).strip()


def attribute_doc(kind: type, name: str) -> str | None:
    """The string that follows a record's field."""
    sources = (inspect.getsource(base) for base in kind.__mro__ if base.__module__.startswith("bvmsym"))
    found = re.search(rf'^    {name}: .*\n    """(.*)"""', "".join(sources), re.MULTILINE)
    return found and found[1]


def entry(value: Any) -> Iterator[str]:
    made_for_you = value in RESULTS or value.__name__ in ("Atlas", "Derivation", "Posterior")
    yield f"\n### `{value.__name__}{'' if made_for_you else signature(value)}`\n\n{described(value)}\n"
    if made_for_you or value in (bvmsym.Scan, bvmsym.Model):
        for name, member in inspect.getmembers(value):
            if not name.startswith("_") and name not in SHARED + INTERNAL.get(value.__name__, ()):
                call = signature(member) if inspect.isfunction(member) else ""
                summary = (attribute_doc(value, name) or described(member)).partition("\n\n")[0].replace("\n", " ")
                yield f"- `{name}{call}`" + f": {summary}" * bool(summary)


def reference() -> str:
    public = [getattr(bvmsym, name) for name in bvmsym.__all__]
    errors = [value for value in public if inspect.isclass(value) and issubclass(value, Exception)]
    lines = [
        "# Reference\n\nGenerated from the docstrings. Whatever shows itself has `to_text`, `to_markdown` and "
        "`to_latex`."
    ]
    for title, values in {
        "Functions": filter(inspect.isfunction, public),
        "Classes": (value for value in public if inspect.isclass(value) and value not in errors),
        "Results": RESULTS,
    }.items():
        lines += [f"\n## {title}", *(line for value in values for line in entry(value))]
    lines += ["\n## Errors\n", *(f"- `{error.__name__}`: {described(error).splitlines()[0]}" for error in errors)]
    return "\n".join(lines).replace("\n\n\n", "\n\n")


if __name__ == "__main__":
    print(reference())
