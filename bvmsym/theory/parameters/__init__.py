"""Problems with symbols: formulas that hold around a point, with their condition."""
