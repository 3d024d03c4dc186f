"""Recognise a matrix of distances that was given where similarities belong."""

import numpy as np
from scipy import sparse

_VERTICES = 60
_LINKS = 30
_MIN_LINKS = 150
_EVIDENT = -0.25


def refuse_distances(graph: sparse.csr_matrix) -> None:
    """Raise if the heavier a link is, the less its two ends have in common.

    In a similarity graph, strongly linked vertices have similar links to all others. In a matrix
    of distances, whether full or of nearest neighbours only, it is the other way round.
    """
    size = graph.shape[0]
    counts = np.diff(graph.indptr)
    sample = np.unique(np.linspace(0, size - 1, _VERTICES).astype(int))
    edges = [
        graph.indptr[vertex] + np.arange(0, counts[vertex], -(-counts[vertex] // _LINKS))
        for vertex in sample
        if counts[vertex] >= 4
    ]
    if sum(map(len, edges)) < _MIN_LINKS:
        return
    source = np.repeat(np.arange(len(edges)), [len(row) for row in edges])
    links = np.concatenate(edges)
    weight = graph.data[links]
    near = graph[np.searchsorted(graph.indptr, links, side="right") - 1]
    far = graph[graph.indices[links]]
    if graph.nnz > 0.95 * size * (size - 1):
        # The two ends' weights to each other are left out of the comparison of their rows.
        alike = 2 * weight**2 - np.ravel((near - far).power(2).sum(axis=1))
    else:
        shared = near.multiply(far).getnnz(axis=1)
        alike = shared / (near.getnnz(axis=1) + far.getnnz(axis=1) - shared)

    def centered(values: np.ndarray) -> np.ndarray:
        rest = values - (np.bincount(source, values) / np.bincount(source))[source]
        length = np.linalg.norm(rest)
        return rest / length if length > 1e-6 * np.linalg.norm(values) else 0 * rest

    if centered(weight) @ centered(alike) < _EVIDENT:
        raise ValueError(
            "The graph looks like distances: its largest weights join the least alike vertices. "
            "Give similarities, such as scanpy's 'connectivities'."
        )
