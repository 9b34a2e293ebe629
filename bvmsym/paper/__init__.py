"""What the preprint prints, as data, and the checks that compare it with what the engine derives."""
