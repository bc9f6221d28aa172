"""Support vector machines, one for each topic against the rest, from scikit-learn."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from lstc.util.arrays import Flags, Floats, Sparse, sparse_from_parts, sparse_to_parts

M = TypeVar("M", Floats, Sparse)
T = TypeVar("T")

# Below this many numbers times topics, starting processes costs more than they save.
_WORTH_A_POOL = 2_000_000


@dataclass(frozen=True)
class Machines:
    weights: Sparse
    """Features by topics; or, for a kernel, training stories by topics."""
    intercepts: Floats

    def decisions(self, inputs: Floats | Sparse) -> Floats:
        products = inputs @ self.weights
        dense = products.toarray() if sparse.issparse(products) else products
        return np.asarray(dense + self.intercepts)

    def to_parts(self, name: str) -> dict[str, Any]:
        return {f"{name}/intercepts": self.intercepts, **sparse_to_parts(name, self.weights)}

    @classmethod
    def from_parts(cls, name: str, parts: Mapping[str, Any]) -> "Machines":
        intercepts = parts[f"{name}/intercepts"]
        return cls(sparse_from_parts(name, parts, len(intercepts)), intercepts)


def linear_machines(vectors: Sparse, labels: Flags, cost: float) -> Machines:
    return _one_against_the_rest(partial(_fit_linear, cost=cost), vectors, labels)


def kernel_machines(gram: Floats, labels: Flags, cost: float) -> Machines:
    return _one_against_the_rest(partial(_fit_kernel, cost=cost), gram, labels)


def for_each_topic(
    fit: Callable[[M, Flags], T], inputs: M, labels: Flags, constant: Callable[[float], T]
) -> list[T]:
    """Fit a machine for each topic. One with only a single class to learn from is `constant`."""
    import joblib  # Identifiers need neither this nor scikit-learn.

    # Processes, not threads: liblinear's threads would share one source of randomness.
    pool = joblib.Parallel(n_jobs=-1 if inputs.size * labels.shape[1] > _WORTH_A_POOL else 1)
    is_mixed = labels.any(axis=0) & ~labels.all(axis=0)
    fitted = iter(pool(joblib.delayed(fit)(inputs, it) for it in labels.T[is_mixed]))
    return [
        next(fitted) if mixed else constant(1.0 if members.any() else -1.0)
        for members, mixed in zip(labels.T, np.ravel(is_mixed), strict=True)
    ]


def _one_against_the_rest(
    fit: Callable[[M, Flags], tuple[Sparse, float]], inputs: M, labels: Flags
) -> Machines:
    machines = for_each_topic(
        fit, inputs, labels, lambda side: (Sparse((1, inputs.shape[1])), side)
    )
    weights, intercepts = zip(*machines, strict=True)
    return Machines(Sparse(sparse.vstack(weights).T), np.array(intercepts))


def _fit_linear(vectors: Sparse, members: Flags, cost: float) -> tuple[Sparse, float]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    machine = LinearSVC(C=cost, loss="hinge", tol=0.01, max_iter=5_000, random_state=0)
    # Equal stories with different topics keep the solver from settling, and do no harm.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(vectors, members)
    return Sparse(machine.coef_), machine.intercept_[0]


def _fit_kernel(gram: Floats, members: Flags, cost: float) -> tuple[Sparse, float]:
    from sklearn.svm import SVC

    machine = SVC(C=cost, kernel="precomputed").fit(gram, members)
    weights = np.zeros((1, len(gram)))
    weights[0, machine.support_] = machine.dual_coef_[0]
    return Sparse(weights), machine.intercept_[0]
