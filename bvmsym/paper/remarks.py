"""Matters of reading, which no computation decides. They stand outside the count."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remark:
    id: str
    location: str
    text: str


UNCOMPUTED = (
    Remark(
        "example-5/columns",
        "Example 5",
        "$A$ is printed with three columns, for four unknowns. The printed $U₀$, $U₂$ and equations give the rows "
        "$(1, 1, 1, 1)$ and $(1, 1, 0, 0)$, which are used here.",
    ),
    Remark(
        "theorem-2/indicator",
        "After Theorem 2",
        "The indicator loss does not meet Assumption Q, which needs a convex loss that is zero at zero. It is greatest "
        "there.",
    ),
    Remark("section-6.4/mean-count", "Section 6.4", "62,953 counts over 64 × 52 bins do average 18.9."),
)
"""Statements that a glance settles, and on which the engine has nothing to say."""

REMARKS = UNCOMPUTED + tuple(
    Remark(f"remark/{name}", location, text)
    for name, location, text in (
        (
            "unique",
            "Equations (9) to (11)",
            "The rank condition does make $x*$ unique. Each derivation checks uniqueness itself.",
        ),
        ("sign-of-lambda", "Section 4.2", "The KKT system is right, with $λ$ of the opposite sign to that in (14)."),
        (
            "equation-13",
            "Equation (13)",
            "It holds for Poisson and Gaussian noise. A mean on an upper bound needs its row negated.",
        ),
        (
            "S1",
            "After equation (22)",
            "That $S₁$ has at most $s$ constraints is true of their rank in the examples, not of their number.",
        ),
        (
            "penalty",
            "Examples 2 to 5",
            "The penalty is written as a norm. The gradients used are those of half its square.",
        ),
        (
            "a0-limit",
            "Theorem 1",
            "For Poisson noise the score converges in law, not for each $ω$. Use $a₀$ at finite $σ$.",
        ),
        (
            "empty-sets",
            "Proposition 3",
            "A power indexed by an empty set is 1 as written. Such a term should be left out.",
        ),
        (
            "m5",
            "Proposition 3",
            "The two cases of $m₅$ are the other way round in Lemma 4, whose denominator also differs for $c = 0$.",
        ),
        (
            "constants",
            "Proposition 3",
            "$C_A$, $C_B$ and $C_Δ$ could not be read in the text used. They are rebuilt from the proof of Theorem 1.",
        ),
        (
            "proof-slips",
            "Lemma 3, and the proof of Theorem 1",
            "The square in $B₁₁$ needs a plus sign, the powers in $Δ₀$ should be those of (26), and the inclusion of "
            "a ball in a product of balls is reversed.",
        ),
        (
            "scales",
            "Section 5.5",
            "The maps $Sₖ$ should divide by their scales, and Theorem 2(2) has a differential too many.",
        ),
    )
)
