"""Matters of reading, which no computation decides. They stand outside the count."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remark:
    id: str
    location: str
    text: str


REMARKS = tuple(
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
