"""Pictures that are too long for a notebook cell, one module a subject."""
