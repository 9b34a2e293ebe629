"""Problem sheets, and the marks for an answer."""

from collections.abc import Sequence

from bvmsym.present.documents.document import Bullets, Content, Display, Document, Grid, Paragraph, Section
from bvmsym.present.documents.values import matrix, vector
from bvmsym.present.worked import answer, construction, limit, setup
from bvmsym.teaching.marking import Marks
from bvmsym.theory.derivation import Derivation

NAMES = {
    "x_star": "$x*$", "lam": "$λ$", "zeta": "$ζ$", "dims": "$(p₀, p₁, p₂, p₃)$", "true_dims": "$(q₀, q₁, q₂, q₃)$",
    "U": "$U$", "V": "$V$", "support": "$V*$", "true_support": "the true cone",
}  # fmt: skip
TASKS = (
    "Write down the KKT system (14), and find $x*$, $λ$ and $ζ$.",
    "Give the sets $S$, $S*$, $Z$ and $Z*$, and the dimensions $(p₀, p₁, p₂, p₃)$ of (16).",
    "Build $U$ and $V$ by (19), and the support $V*$, or say why that cannot be done.",
    "Find the scale of each unknown, and the true limit law. Does Theorem 1 give it?",
)
SOLUTION = (setup.kkt, setup.boundary, construction.directions, construction.law, limit.directions, limit.law)


def sheet_document(exercises: Sequence[Derivation], title: str, solutions: bool) -> Document:
    lead = Paragraph(
        "In each exercise the posterior is proportional to $exp(−f(x)/σ² − g(x)/γ²)$ on $x ≥ 0$, with "
        "$g(x) = ½‖x − x₀‖²$, and the data have the mean $Ax_true$. Equation numbers are those of Bochkina and Green's "
        "preprint. For each exercise:"
    )
    sections = [Section("", [lead, Bullets([Paragraph(task) for task in TASKS])])]
    for number, derivation in enumerate(exercises, 1):
        model, x0 = derivation.geometry.truth.model, derivation.model.tables["x0"].to_sympy()
        given = Display(matrix("A", model.A), vector("x₀", x0), vector("x_true", derivation.geometry.truth.x_true))
        sections.append(Section(f"Exercise {number}", [Paragraph(f"The noise is {model.noise.name}, and"), given]))
        if solutions:
            blocks: list[Content] = [
                block for step in SOLUTION for block in step(derivation) if number == 1 or _has_numbers(block)
            ]
            sections.append(Section(f"Solution {number}", [*blocks, answer.scales(derivation)]))
    return Document(title + ", with solutions" * solutions, sections)


def _has_numbers(block: Content) -> bool:
    """After the first solution, the general explanations and formulas are not repeated."""
    if isinstance(block, Display):
        return not all(isinstance(part, str) for formula in block.formulas for part in formula.parts)
    return not (isinstance(block, Paragraph) and block.is_general)


def marks_document(marks: Marks) -> Document:
    words = {name: Paragraph(*fault or ["right"]) for name, fault in marks.parts.items()}
    words |= {name: Paragraph("not marked") for name in marks.unmarked}
    table = Grid(("Part", "Mark"), [(label, words[name]) for name, label in NAMES.items() if name in words])
    return Document("", [Section("", [Paragraph("All of it is right." if marks.correct else "Not yet."), table])])
