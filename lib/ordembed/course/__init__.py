"""What a notebook needs around its subject: parameters, saved results, claims and sliders."""

from ordembed.claims import about, above, at_least, at_most, below
from ordembed.course.display import explore, say
from ordembed.course.run import start

__all__ = ["about", "above", "at_least", "at_most", "below", "explore", "say", "start"]
