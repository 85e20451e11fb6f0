"""How counts grow with the number of items: fits, exponents and intervals."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

Row = dict[str, Any]


def growth_fits(table: pd.DataFrame) -> pd.DataFrame:
    """For each d, least-squares fits of c n log n and c n^2 log n to the mean of ``asked``."""
    rows = []
    for d, trials in table.groupby("d"):
        means = trials.groupby("n").asked.mean()
        n, asked = means.index.to_numpy(float), means.to_numpy()
        for model, power in ("n log n", 1), ("n² log n", 2):
            shape = n**power * np.log2(n)
            c = shape @ asked / (shape @ shape)
            misfit = np.sqrt(np.mean((c * shape - asked) ** 2))
            rows.append({"d": d, "model": model, "power": power, "c": c, "rms_misfit": misfit})
    return pd.DataFrame(rows)


def exponent(sizes: Any, values: Any) -> float:
    """The least-squares p in ``values`` ~ ``sizes`` ** p."""
    return float(np.polyfit(np.log(np.asarray(sizes, float)), np.log(np.asarray(values)), 1)[0])


def mean_interval(values: Any) -> Row:
    """The mean, with Student's 95% interval (none from a single value)."""
    values = np.asarray(values, dtype=float)
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values) if len(values) > 1 else math.nan
    return {"mean": values.mean(), "low": values.mean() - half, "high": values.mean() + half}


def summarise(counts: pd.DataFrame) -> pd.DataFrame:
    """For each method, d and n, the mean of ``count`` over trials, with its interval."""
    groups = counts.groupby(["method", "d", "n"])["count"]
    rows = [dict(method=m, d=d, n=n) | mean_interval(values) for (m, d, n), values in groups]
    return pd.DataFrame(rows)


def exponents(counts: pd.DataFrame, first: int) -> pd.DataFrame:
    """For each method and d, p in count ~ n^p log n from n = ``first`` up, with its interval.

    Each trial gives one slope, so sizes that come from the same run are not taken as independent.
    """
    rows = []
    for (method, d), runs in counts[counts.n >= first].groupby(["method", "d"]):
        slopes = [
            exponent(run.n, run["count"] / np.log2(run.n))
            for _, run in runs.groupby("trial")
            if run.n.nunique() == runs.n.nunique() > 1
        ]
        if slopes:
            span = {"method": method, "d": d, "from_n": runs.n.min(), "to_n": runs.n.max()}
            rows.append(span | mean_interval(slopes))
    return pd.DataFrame(rows, columns=["method", "d", "from_n", "to_n", "mean", "low", "high"])


def stack(halving: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """One ``count`` a row, from ``halving_trial`` with its floors and from other strategies."""
    keys = ["d", "n", "trial"]
    names = {"asked": "halving", "facets": "facets", "bound": "lower bound"}
    ours = halving.rename(columns=names).melt(keys, list(names.values()), "method", "count")
    rest = others.rename(columns={"strategy": "method", "asked": "count"})
    return pd.concat([ours, rest[ours.columns]], ignore_index=True)
