"""Laws on the line: in closed form, by quadrature, or from draws."""
