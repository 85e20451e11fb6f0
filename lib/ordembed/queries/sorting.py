"""Rankings by binary insertion, which every exact strategy shares."""

from collections.abc import Callable, Generator, Iterable
from typing import TypeAlias

from ordembed.queries.inquiry import Inquiry, Query, Questions

Compare: TypeAlias = Callable[[Query], Generator[Query, bool, bool]]
"""Settles a query, asking as many questions as it needs to: none, one or several."""


def insert(anchor: int, ranking: list[int], item: int, compare: Compare) -> Questions:
    """Put ``item`` into ``anchor``'s ranking (nearest first) by binary search."""
    low, high = 0, len(ranking)
    while low < high:
        middle = (low + high) // 2
        if (yield from compare((anchor, item, ranking[middle]))):
            high = middle
        else:
            low = middle + 1
    ranking.insert(low, item)


def ask_once(query: Query) -> Generator[Query, bool, bool]:
    return (yield query)


def binary_sort(inquiry: Inquiry) -> Questions:
    """Section IV-A: every item ranks all the others. Geometry plays no part.

    Items join one at a time, so a run on n items begins with a run on each smaller number.
    """
    order = inquiry.rng.permutation(inquiry.n_items).tolist()
    rankings: dict[int, list[int]] = {}
    for item in order:
        yield from add_item(item, rankings, ask_once)


def add_item(item: int, rankings: dict[int, list[int]], compare: Compare) -> Questions:
    """The new item ranks those already there, and then each of them ranks it."""
    own: list[int] = []
    yield from _insert_all(item, own, rankings, compare)
    for anchor, ranking in rankings.items():
        yield from insert(anchor, ranking, item, compare)
    rankings[item] = own


def _insert_all(
    anchor: int, ranking: list[int], items: Iterable[int], compare: Compare
) -> Questions:
    for item in items:
        yield from insert(anchor, ranking, item, compare)
