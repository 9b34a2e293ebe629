"""x*, in each kind of number. `find.find_x_star` is the one way in."""
