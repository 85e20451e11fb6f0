"""Square and triangular matrices of similarities or dissimilarities."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ordembed import ranking
from ordembed.arrays import Floats, Ints
from ordembed.comparisons import Comparisons
from ordembed.labels import some
from ordembed.readers.grid import Grid, filled_width
from ordembed.readers.header import header_rows
from ordembed.readers.numbers import BLANKS, is_number, parse_numbers
from ordembed.readers.options import MATRIX_LAYOUTS, Options, hint
from ordembed.readers.table import Reading

ALL_PAIRS_UP_TO = 250_000
SAMPLED_PER_ITEM = 500


class Block(NamedTuple):
    """A matrix as text: ``cells[i, j]``, and the row of the grid that holds ``cells[i]``."""

    items: list[str]
    cells: np.ndarray
    rows: list[int]
    naming: str


def read_matrix(grid: Grid, options: Options) -> Reading | None:
    """The comparisons of a matrix; None if the grid is not evidently one and need not be."""
    stated = options.layout in MATRIX_LAYOUTS
    block = next(filter(None, (_labelled(grid, at) for at in header_rows(grid, options))), None)
    block = block or _partly_labelled(grid, options)
    if block is None and stated:
        raise ValueError(
            f"{len(grid.rows):,} rows of up to {max(map(filled_width, grid.rows)):,} cells do not "
            "make a square or triangular matrix with the same items along both sides"
        )
    if block is None:
        return None
    repeated = [item for item, count in Counter(block.items).items() if count > 1]
    if repeated:
        raise ValueError(f"the matrix lists {some(repeated)} more than once")
    matrix = parse_numbers(
        block.cells, options.decimal, grid.delimiter, lambda at: grid.place(block.rows[at])
    )
    evident = _evident_layout(matrix)
    layout = options.layout or evident
    if layout is None:
        raise ValueError(
            "this is a matrix, but its diagonal does not show whether large entries mean far or "
            f"near; use {hint('layout', 'dissimilarity')} or {hint('layout', 'similarity')}"
        )
    doubts = []
    if evident not in (None, layout) and np.nan_to_num(np.diag(matrix)).any():
        doubts.append(f"read as a {layout} matrix, though its diagonal suggests {evident}")
    pairs, values = ranking.pair_values(_symmetric(matrix, block.items, doubts))
    quadruplets, how = _compare(
        pairs, values * (-1 if layout == "similarity" else 1), len(matrix), options, doubts
    )
    facts = {
        "Large entries mean": ("near" if layout == "similarity" else "far")
        + (", as stated" if stated else ", as the diagonal shows"),
        "Items are named by": block.naming,
        "Pairs with a value": f"{len(values):,} of {len(matrix) * (len(matrix) - 1) // 2:,}, "
        f"with {len(np.unique(values)):,} different values (ties give no comparison)",
        "Pairs compared": how,
    }
    return Reading(Comparisons(quadruplets, block.items), layout, facts, doubts)


def _labelled(grid: Grid, at: int) -> Block | None:
    """The matrix whose header is this row, if the rows below start with the same names."""
    header, body = grid.rows[at][: filled_width(grid.rows[at])], grid.rows[at + 1 :]
    if len(body) < 2 or not len(header) - 2 <= len(body) <= len(header) + 1:
        return None
    indent = min(next(i for i, cell in enumerate(row) if cell) for row in body)
    names, header = [row[indent] for row in body], header[indent:]
    spelling = {name.casefold(): name for name in names}
    header = tuple(
        name if name in names else spelling.get(name.casefold(), name) for name in header
    )
    for columns in (list(header[1:]), list(header)):  # with a corner cell, then without
        lower = columns[1:] == names[:-1]  # R prints no diagonal: no first row, no last column
        upper = columns[:-1] == names[1:]
        same = sorted(columns) == sorted(names)
        items = names if same else columns[:1] + names if lower else names + columns[-1:]
        if (same or lower or upper) and "" not in items and (same or len(set(items)) > len(names)):
            break
    else:
        return None
    if header[0] and all(map(is_number, header)) and len(columns) < len(header):
        return None  # numbers all along the top, corner included, are entries and not names
    rows = [row[indent + 1 :] for row in body]
    if not _mostly_numbers(rows):
        return None
    cells = np.full((len(items), len(items)), "", dtype=object)
    where = {item: position for position, item in enumerate(items)}
    for offset, (name, row) in enumerate(zip(names, _aligned(rows, len(columns)), strict=True)):
        if filled_width(row) > len(columns):
            raise ValueError(f"{grid.place(at + 1 + offset)}: more entries than named columns")
        row = row[: len(columns)]
        cells[where[name], [where[column] for column in columns[: len(row)]]] = row
    first = at + 1 - (len(items) > len(names) and lower)
    return Block(items, cells, [first + i for i in range(len(items))], "the rows and columns")


def _partly_labelled(grid: Grid, options: Options) -> Block | None:
    """A matrix with names along one side, or none."""
    start = next(
        (at for at, row in enumerate(grid.rows) if _mostly_numbers([row[-1:], row[1:]])), None
    )
    if options.header:
        start = header_rows(grid, options).stop
    if start is None or start >= len(grid.rows):
        return None
    rows, items = grid.rows[start:], None
    if len(rows) > max(map(len, rows)) + 1:
        return None
    if not any(is_number(row[0]) or row[0].casefold() in BLANKS - {"na", "null"} for row in rows):
        if start and filled_width(grid.rows[start - 1]) == 1 and filled_width(rows[0]) == 2:
            start = start - 1 if _has_no_diagonal([row[1:] for row in rows]) else start
        elif start and filled_width(grid.rows[start - 1]) >= len(rows) and not options.header:
            raise ValueError(
                f"{grid.place(start - 1)}: the matrix names its columns "
                f"({some(filter(None, grid.rows[start - 1]))}) differently from its rows "
                f"({some(row[0] for row in rows)}); correct them, or keep the rows' names with "
                f"{hint('header', grid.numbers[start - 1])}"
            )
        items, rows = [row[0] for row in grid.rows[start:]], [row[1:] for row in grid.rows[start:]]
        naming = "the rows"
    elif start and options.header != 0 and filled_width(grid.rows[start - 1]) == len(rows):
        items, naming = list(grid.rows[start - 1][: len(rows)]), "the columns"
    else:
        naming = "their positions, from 1"
        if _has_no_diagonal(rows):
            raise ValueError(
                "this triangle has no names and no constant diagonal, so its size is unclear; add "
                "the diagonal, or the names of the rows and columns"
            )
    size = len(rows)
    if (
        size < 3
        or not size - 1 <= max(map(filled_width, rows)) <= size
        or not _mostly_numbers(rows)
    ):
        return None
    cells = np.array([(row + ("",) * size)[:size] for row in _aligned(rows, size)], dtype=object)
    mirrored = (cells == cells.T) | (cells == "") | (cells.T == "")
    if items is None and options.layout is None and size <= 5 and not mirrored.all():
        return None  # as likely a few headerless answers
    items = items or [str(at + 1) for at in range(size)]
    return Block(items, cells, list(range(start, start + size)), naming)


def _mostly_numbers(rows: list[tuple[str, ...]]) -> bool:
    cells = [cell for row in rows[:20] for cell in row[:50] if cell.casefold() not in BLANKS]
    return 2 * sum(map(is_number, cells)) > len(cells)


def _has_no_diagonal(rows: list[tuple[str, ...]]) -> bool:
    """Whether these rows make a triangle whose long edge varies, as a diagonal would not."""
    widths = [filled_width(row) for row in rows]
    if widths == list(range(1, len(rows) + 1)):
        return len({row[width - 1] for row, width in zip(rows, widths, strict=True)}) > 1
    return widths == list(range(len(rows), 0, -1)) and len({row[0] for row in rows}) > 1


def _aligned(rows: list[tuple[str, ...]], width: int) -> list[tuple[str, ...]]:
    """Rows that shorten by one each time are an upper triangle that lost its indentation."""
    lengths = [filled_width(row) for row in rows]
    if lengths != list(range(lengths[0], lengths[0] - len(rows), -1)):
        return rows
    return [("",) * (width - length) + row for row, length in zip(rows, lengths, strict=True)]


def _evident_layout(matrix: Floats) -> str | None:
    diagonal, others = np.diag(matrix), matrix[~np.eye(len(matrix), dtype=bool)]
    others = others[~np.isnan(others)]
    if np.isnan(diagonal).any() or not len(others):
        return None
    lowest, highest = diagonal.max() <= others.min(), diagonal.min() >= others.max()
    return "dissimilarity" if lowest else "similarity" if highest else None


def _symmetric(matrix: Floats, items: list[str], doubts: list[str]) -> Floats:
    uneven = np.triu(np.abs(matrix - matrix.T) > 1e-9 * np.abs(matrix))
    if not uneven.any():
        return matrix
    i, j = np.argwhere(uneven)[0]
    doubts.append(
        f"the matrix is not symmetric at {uneven.sum():,} pairs (first {items[i]!r} and "
        f"{items[j]!r}: {matrix[i, j]:g} against {matrix[j, i]:g}); using the mean"
    )
    return np.where(uneven | uneven.T, matrix / 2 + matrix.T / 2, matrix)


def _compare(
    pairs: Ints, values: Floats, n_items: int, options: Options, doubts: list[str]
) -> tuple[Ints, str]:
    tied = np.unique(values, return_counts=True)[1]
    every = (len(values) ** 2 - int(tied @ tied)) // 2
    if every == 0:
        raise ValueError("there are no comparisons: the matrix has no two different entries")
    wanted = options.pairs or max(ALL_PAIRS_UP_TO, SAMPLED_PER_ITEM * n_items)
    adjacent = wanted == "adjacent"
    count = int(tied[:-1] @ tied[1:]) if adjacent else every
    count = min(count, wanted) if isinstance(wanted, int) else count
    if count > ranking.MAX_COMPARISONS:
        raise ValueError(
            f"that is {count:,} comparisons, past the limit of {ranking.MAX_COMPARISONS:,}; "
            f"sample them, as in {hint('pairs', 1_000_000)}, or pass the matrix itself to "
            "DRankingVM, which never lists them"
        )
    if adjacent or count == every:
        how = "each with the next in order" if adjacent else "each with every other"
        return ranking.ranked_quadruplets(pairs, values, adjacent=adjacent, keep_ties=False), how
    how = f"a fixed random sample of {count:,} of the {every:,} comparisons"
    if options.pairs is None:
        doubts.append(
            f"the matrix is large, so this is {how}; choose with {hint('pairs', 2 * count)}, "
            '"all" or "adjacent"'
        )
    return _sample(pairs, values, count), how


def _sample(pairs: Ints, values: Floats, count: int) -> Ints:
    """Comparisons drawn without replacement from all of them, which are never listed."""
    order = np.argsort(values, kind="stable")
    first_farther = np.searchsorted(values[order], values[order], side="right")
    ends = np.cumsum(len(order) - first_farther)
    drawn = np.sort(np.random.default_rng(0).choice(ends[-1], count, replace=False))
    nearer = np.searchsorted(ends, drawn, side="right")
    farther = len(order) - (ends[nearer] - drawn)
    return np.hstack([pairs[order[nearer]], pairs[order[farther]]])
