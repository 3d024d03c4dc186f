"""Means of labelled points."""

import numpy as np

from .jit import kernel


@kernel
def _sums(points: np.ndarray, labels: np.ndarray, n_labels: int) -> np.ndarray:
    sums = np.zeros((n_labels, points.shape[1]))
    for cell, label in enumerate(labels):
        for axis in range(points.shape[1]):
            sums[label, axis] += points[cell, axis]
    return sums


def centers_of(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of each label's points."""
    sizes = np.bincount(labels)
    return _sums(points, labels, len(sizes)) / sizes[:, None]
