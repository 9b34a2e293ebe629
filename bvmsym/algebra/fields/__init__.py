"""The kinds of number, behind one interface."""
