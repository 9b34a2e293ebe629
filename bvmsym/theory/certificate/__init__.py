"""The proof that a claimed limit is right.

It reads the model, x_true and the claim's SymPy expressions, and uses nothing else of the derivation: no faces, no
levels, and no derivative. Its expansions are SymPy's series of the raw posterior, and its closed forms are
its own. It reads each named law from the notation that is printed.
"""
