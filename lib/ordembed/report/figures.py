"""The report's figures. The notebook shows the same ones."""

import os.path

import numpy as np
import pandas as pd
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ordembed import plotting
from ordembed.map_labels import MAX_LETTERS
from ordembed.readers.grid import clean

VERDICTS = {
    "consistent": (plotting.INDIGO, "o"),
    "unclear": (plotting.GREY, "."),
    "at chance": (plotting.RED, "X"),
    "one side": (plotting.ORANGE, "s"),
    "reversed": (plotting.WINE, "v"),
}


def map_figure(table: pd.DataFrame, axes: tuple[int, int] = (0, 1)) -> Figure:
    """The points of ``map_table`` with their names and regions."""
    on_line, named = not table["height"].any(), table[table["named"]]
    height = np.clip(1.5 + 0.17 * len(named), 3, 14) if on_line else 5.5 + len(named) / 40
    figure, (ax,) = plotting.panels(height=height)
    figure.set_figwidth(9)
    points = table[["x", "y"]].to_numpy()
    colours = np.where(table["fits_badly"], plotting.RED, plotting.INDIGO)
    tints = colours[table["named"]]
    ax.scatter(*points.T, s=22 if len(named) == len(table) else 6, c=colours, zorder=3)
    if on_line:
        reach = named["width"] / 2
        ax.hlines(named["y"], named["x"] - reach, named["x"] + reach, tints, alpha=0.25, lw=5)
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        shapes = (named[name].to_numpy() for name in ("width", "height", "angle"))
        ellipses = EllipseCollection(
            *shapes,
            units="xy",
            offsets=named[["x", "y"]].to_numpy(),
            offset_transform=ax.transData,
            facecolors=tints,
            edgecolors=tints,
            alpha=0.13 if named["width"].median() < 1 else 0.04,
        )
        ax.add_collection(ellipses, autolim=False)
        ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.12, 0.04 if on_line else 0.12)
    ax.set_xlabel(f"dimension {axes[0] + 1}")
    ax.set_ylabel("order along the line" if on_line else f"dimension {axes[1] + 1}")
    names = short_names([clean(str(item)) for item in table["item"]])
    shown = [name if show else "" for name, show in zip(names, table["named"], strict=True)]
    plotting.draw_names(ax, points, shown, fontsize=9 if len(named) <= 40 else 8)
    return figure


def short_names(labels: list[str]) -> list[str]:
    """Labels without a folder, or a long opening, that they all share.

    >>> short_names(["img/cat.png", "img/cow.png"]), short_names(["cat", "cow"])
    (['cat.png', 'cow.png'], ['cat', 'cow'])
    """
    shared = os.path.commonprefix([label[:-1] for label in labels])
    folder = max(shared.rfind("/"), shared.rfind("\\")) + 1
    if len(shared) - folder > 8 and max(map(len, labels)) - folder > MAX_LETTERS:
        return ["…" + label[len(shared) :] for label in labels]
    return [label[folder:] if folder > 2 else label for label in labels]


def dimension_figure(table: pd.DataFrame, chosen: int) -> Figure:
    """Held-out log loss and accuracy at each dimension, with one standard error."""
    figure, panels = plotting.panels(2, height=3)
    labels = {"log_loss": "held-out log loss (lower is better)", "accuracy": "held-out accuracy"}
    for ax, (name, label) in zip(panels, labels.items(), strict=True):
        ax.axvline(chosen, color=plotting.GREY, linestyle=":", label="chosen by cross-validation")
        look = {"color": plotting.INDIGO, "marker": "o", "capsize": 3}
        ax.errorbar(table["dimension"], table[name], table[f"{name}_se"], **look)
        ax.set(xlabel="dimension $d$", ylabel=label, xticks=table["dimension"])
    panels[1].yaxis.set_major_formatter(PercentFormatter(1))
    plotting.shared_legend(figure)
    return figure


def accuracy_figure(table: pd.DataFrame) -> Figure:
    """The rows of ``accuracy_table`` on a scale from chance to perfect."""
    figure, (ax,) = plotting.panels(height=1 + 0.4 * len(table))
    figure.set_figwidth(9)
    names = table["predictor"] + ": " + table["questions"] + " questions"
    is_map = table["predictor"].str.startswith("the map")
    colours = np.where(is_map, plotting.INDIGO, plotting.GREY)
    bars = ax.barh(names, table["accuracy"] - 0.5, left=0.5, height=0.6, color=colours)
    ax.bar_label(bars, [f"{value:.1%}" for value in table["accuracy"]], padding=4)
    ax.axvline(0.5, color=plotting.BLACK, linewidth=0.8)
    lowest = table["accuracy"].min()
    ax.set(xlim=(0.5 if lowest >= 0.5 else lowest - 0.08, 1), ylim=(len(table) - 0.4, -0.6))
    ax.set_xlabel("answers predicted correctly (50% is chance)")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


def participant_figure(table: pd.DataFrame) -> Figure:
    """Each participant's held-out accuracy against their answers, and against their side."""
    across = {"answers": "answers given", "left": "answers on the left"}
    across = {name: label for name, label in across.items() if name in table}
    figure, panels = plotting.panels(len(across), height=3.4, sharey=True)
    for ax, (name, label) in zip(panels, across.items(), strict=True):
        ax.axhline(0.5, color=plotting.GREY, linewidth=0.8)
        for verdict, (colour, marker) in VERDICTS.items():
            rows = table[table["verdict"] == verdict]
            if len(rows):
                look = {"color": colour, "marker": marker, "alpha": 0.75, "label": verdict}
                ax.scatter(rows[name], rows["accuracy"], s=30, clip_on=False, **look)
        ax.set(xlabel=label, xlim=(0, 1 if name == "left" else 1.08 * table["answers"].max()))
    panels[0].set(ylabel="held-out accuracy", ylim=(0, 1))
    panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    if "left" in across:
        panels[1].xaxis.set_major_formatter(PercentFormatter(1))
    plotting.shared_legend(figure)
    return figure
