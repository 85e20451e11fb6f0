"""Trial functions that return tidy rows, and the sweep that runs them."""
