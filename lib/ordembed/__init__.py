"""Ordinal embedding: maps and dissimilarities from answers like "a is closer to b than to c"."""

from ordembed.comparisons import Comparisons

__version__ = "0.1.0"

__all__ = [
    "Comparisons",
]
