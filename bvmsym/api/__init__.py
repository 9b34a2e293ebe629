"""The public objects. Each joins a record of the theory to its numbers and its display."""
