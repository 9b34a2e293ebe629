"""The limit as a probability law: its independent factors, and the law of one linear function."""
