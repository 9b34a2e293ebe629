"""The marks for an answer."""

from bvmsym.present.documents.document import Document, Grid, Paragraph, Section
from bvmsym.teaching.marking import Marks

NAMES = {
    "x_star": "$x*$", "lam": "$λ$", "zeta": "$ζ$", "dims": "$(p₀, p₁, p₂, p₃)$", "true_dims": "$(q₀, q₁, q₂, q₃)$",
    "U": "$U$", "V": "$V$", "support": "$V*$", "true_support": "the true cone",
    "scales": "the scales", "laws": "the laws",
}  # fmt: skip


def marks_document(marks: Marks) -> Document:
    words = {name: Paragraph(*fault or ["right"]) for name, fault in marks.parts.items()}
    words |= {name: Paragraph("not marked") for name in marks.unmarked}
    table = Grid(("Part", "Mark"), [(label, words[name]) for name, label in NAMES.items() if name in words])
    return Document("", [Section("", [Paragraph("All of it is right." if marks.correct else "Not yet."), table])])
