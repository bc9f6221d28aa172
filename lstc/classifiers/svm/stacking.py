"""From several views' scores to one log-odds a topic: a logistic curve fitted out of fold.

Each view gives three signals: its score; its lead over the story's other topics, in the spirit of
RDS; and its score times the topic's rarity, so that a rare topic can lean on another view than a
common one. The slopes are shared by all topics.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy.special import expit

from lstc.classifiers.decision import lead
from lstc.util.arrays import Flags, Floats

_CANDIDATES = 10  # Only a story's likeliest topics are ever shown, so the curve is fitted to those.
_FIRST_VIEWS_SLOPE = 2.0  # What a corpus too small to say otherwise gets.


@dataclass(frozen=True)
class Blend:
    slopes: Floats
    """Views by topics: what a unit of score adds."""
    lead_slopes: Floats
    first_place: Floats
    """What the first view's best topic gains."""
    intercepts: Floats

    @classmethod
    def fit(cls, views: Sequence[Floats], labels: Flags) -> "Blend":
        sizes, count = labels.sum(axis=0), len(views)
        rarity = np.log(np.maximum(sizes, 1))
        rarity = (rarity.mean() - rarity) / max(np.ptp(rarity), 1)
        units = np.array([max(view.std(), 0.01) for view in views])
        # Held out, a topic's only example can be told from nothing.
        stories, topics = np.nonzero(_likeliest(views) & (sizes > 1))
        scores = np.column_stack([view[stories, topics] for view in views]) / units
        leads = np.column_stack([lead(view)[stories, topics] for view in views]) / units
        rare = rarity[topics, None]
        signals = np.hstack([scores, leads, leads[:, :1] > 0, scores * rare, rare, 1 + 0 * rare])
        fitted = _logistic(signals, labels[stories, topics], rising=2 * count + 1)
        own, leading, first, by_rarity = np.split(fitted[:-2], [count, 2 * count, 2 * count + 1])
        own, leading, by_rarity = own / units, leading / units, by_rarity / units
        slopes = np.maximum(own[:, None] + np.outer(by_rarity, rarity), -leading[:, None])
        return cls(slopes, leading, first, fitted[-2] * rarity + fitted[-1])

    def log_odds(self, views: Sequence[Floats]) -> Floats:
        leads = [lead(view) for view in views]
        terms = zip(self.slopes, views, self.lead_slopes, leads, strict=True)
        total = sum(slope * view + gain * ahead for slope, view, gain, ahead in terms)
        return np.asarray(total + self.first_place * (leads[0] > 0) + self.intercepts)

    def gains(self, topic: int) -> Floats:
        """For each view: how fast the topic's log-odds rise with its own score."""
        return np.asarray(self.slopes[:, topic] + self.lead_slopes)

    def to_parts(self) -> dict[str, Any]:
        return {f"blend/{name}": array for name, array in asdict(self).items()}

    @classmethod
    def from_parts(cls, parts: Mapping[str, Any]) -> "Blend":
        blend = cls(*(parts[f"blend/{field.name}"] for field in fields(cls)))
        if blend.slopes.shape != (*blend.lead_slopes.shape, *blend.intercepts.shape):
            raise ValueError("its slopes do not fit its topics")
        return blend


def _likeliest(views: Sequence[Floats]) -> Flags:
    chosen = np.zeros(views[0].shape, bool)
    for view in views:
        np.put_along_axis(chosen, np.argsort(-view, axis=1)[:, :_CANDIDATES], True, axis=1)
    return chosen


def _logistic(signals: Floats, truth: Flags, rising: int) -> Floats:
    """scikit-learn's has no bounds, and on a few stories a free slope can come out backwards."""
    from scipy.optimize import minimize

    # Platt's smoothed targets keep a small corpus from claiming certainty.
    targets = np.where(truth, 1 - 1 / (truth.sum() + 2), 1 / ((~truth).sum() + 2))
    prior = np.eye(signals.shape[1])[0] * _FIRST_VIEWS_SLOPE

    def loss(slopes: Floats) -> tuple[float, Floats]:
        odds, away = signals @ slopes, slopes - prior
        value = (np.logaddexp(0, odds) - targets * odds).sum() + away @ away / 2
        return value, signals.T @ (expit(odds) - targets) + away

    bounds = [(0.1, None)] + [(0, None)] * (rising - 1) + [(None, None)] * (len(prior) - rising)
    return np.asarray(minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x)
