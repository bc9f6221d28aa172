"""Calibration: logistic regression from a method's signals to probabilities."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.util.arrays import Flags, Floats, Sparse


@dataclass(frozen=True)
class Calibration:
    """A signal is a figure for each story and topic, such as a score or its lead over the rest."""

    slopes: Floats
    """Signals by topics."""
    intercepts: Floats

    def log_odds(self, signals: Sequence[Floats]) -> Floats:
        terms = (slope * signal for slope, signal in zip(self.slopes, signals, strict=True))
        return np.asarray(sum(terms) + self.intercepts)

    def probabilities(self, signals: Sequence[Floats]) -> Floats:
        return np.asarray(expit(self.log_odds(signals)))

    def to_parts(self) -> dict[str, Any]:
        return {"calibration/slopes": self.slopes, "calibration/intercepts": self.intercepts}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Calibration":
        slopes, intercepts = parts["calibration/slopes"], parts["calibration/intercepts"]
        if slopes.ndim != 2 or slopes.shape[1:] != intercepts.shape:
            raise ValueError("its slopes do not fit its topics")
        return cls(slopes, intercepts)


def fit_logistic(
    inputs: Floats | Sparse,
    truth: Flags,
    *,
    prior: Floats | float = 0,
    penalty: Floats | float = 1,
    lowest: Floats | float = -np.inf,
    tolerance: float = 1e-5,
) -> Floats:
    """A coefficient for each column, drawn towards `prior` by an L2 `penalty`.

    scikit-learn's has no bounds, and on a few stories a free slope can come out backwards.
    """
    from scipy.optimize import Bounds, minimize  # Identifiers never need it.

    # Platt's smoothed targets keep a small corpus from claiming certainty.
    targets = np.where(truth, 1 - 1 / (truth.sum() + 2), 1 / ((~truth).sum() + 2))

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = inputs @ slopes, slopes - prior
        value = (np.logaddexp(0, odds) - targets * odds).sum() + (penalty * away) @ away / 2
        return value, inputs.T @ (expit(odds) - targets) + penalty * away

    start, bounds = np.zeros(inputs.shape[1]) + prior, Bounds(lowest, np.inf)
    options = {"gtol": tolerance}
    fitted = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    return np.asarray(fitted.x)
