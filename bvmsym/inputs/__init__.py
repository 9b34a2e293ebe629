"""Users' values in, typed values out: arrays, typed formulas and files, with the caps on their size."""
