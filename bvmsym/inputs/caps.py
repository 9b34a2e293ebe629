"""The stated limits on input. Each lies well above real use; past one, a request is refused at once."""

DIGITS = 2000
"""Digits in one number, and the size of a decimal exponent."""

EXPRESSION_LENGTH = 20_000
STORED_ROOM = 25
"""How many times longer or larger a number of a stored certificate may be."""

NESTING = 40
DEGREE = 64
"""The degree of an expression in its symbols, and the order of a root."""

EXACT_UNKNOWNS = 400
EXACT_ROWS = 2000
"""Rows of A, and rows of C."""

EXACT_DIGITS = 20_000
"""The number of unknowns times the digits of the longest row of the input, with its denominators cleared."""

FLOAT_ENTRIES = 40_000_000
"""p times the greater of n and p, for a derivation in floats, which holds dense matrices."""

LAW_LENGTH = 2000
"""Terms in one exact number of a limit law, past which it is derived to many digits instead."""

PRECISION = 500
"""Digits asked of an x* that has no exact form."""

DRAWN_VALUES = 250_000_000
"""Kept draws times unknowns."""

PARAMETERS = 12
ATLAS_PARAMETERS = 4
ATLAS_CASES = 10_000

PROBLEM_BYTES = 20_000_000
TEXT_BYTES = 50_000_000
"""A table in text, or a stored result."""

BINARY_BYTES = 1_000_000_000
"""A Matrix Market, .npy or .mat file."""

FILE_ENTRIES = 100_000_000
