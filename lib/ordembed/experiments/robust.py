"""What repeating questions costs, and whether it is as safe as it says."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ordembed.experiments.simulate import oracle, streams
from ordembed.metrics import wrong_triplets
from ordembed.queries.collect import collect


def robust_trial(
    seed: int, n: int, d: int, flip: float, confidences: list[float], sharpness: float = 0.0
) -> list[dict[str, Any]]:
    """``robust-sequential`` on noisy answers beside ``sequential`` on exact ones, on one truth.

    A confidence of 0 stands for plain ``sequential``, which trusts every noisy answer. The answers
    are flipped with chance ``flip``, or, given a ``sharpness``, logistic, though the strategy is
    still told ``flip``.
    """
    world, *respondents = streams(seed, 1 + len(confidences))
    truth = world.random((n, d))
    exact = collect(oracle(truth), n, d, strategy="sequential", random_state=seed)
    exact_wrong, total = wrong_triplets(truth, exact.embedding)
    rows = []
    for confidence, rng in zip(confidences, respondents, strict=True):
        ask = oracle(truth, rng, sharpness=sharpness or None, flip=0.0 if sharpness else flip)
        options: dict[str, Any] = {"strategy": "sequential"}
        if confidence:
            options = {"strategy": "robust-sequential", "flip": flip, "confidence": confidence}
        result = collect(ask, n, d, random_state=seed, **options)
        wrong = wrong_triplets(truth, result.embedding)[0]
        rows.append(
            {
                "confidence": confidence,
                "answers": len(result.asked),
                "factor": len(result.asked) / len(exact.asked),
                "error": wrong / total,
                "as_good": wrong <= exact_wrong,
            }
        )
    return rows


def reliability(trials: pd.DataFrame) -> pd.DataFrame:
    """For each confidence: the share of runs as accurate as the exact one, with a 95% interval."""
    table = trials.groupby("confidence").agg(
        runs=("as_good", "size"), as_good=("as_good", "sum"), factor=("factor", "mean")
    )
    ends = [binomtest(row.as_good, row.runs).proportion_ci() for row in table.itertuples()]
    table["share"] = table.as_good / table.runs
    table[["low", "high"]] = np.array(ends)
    return table


def predicted_factor(n: Any, flip: float, confidence: float) -> Any:
    """Answers for each query under a union bound over n^2 log2 n queries, leads not being rounded.

    A lead of L is wrong with a chance of about (flip / (1 - flip))^L, and takes L / (1 - 2 flip)
    answers on average.
    """
    lead = np.log(n**2 * np.log2(n) / (1 - confidence)) / np.log((1 - flip) / flip)
    return lead / (1 - 2 * flip)
