"""Nearest neighbours of points, and the similarity graph that they define."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from .graph import MAX_EDGES, symmetrize
from .messages import progress
from .search import Index, InvertedLists
from .threads import thread_map

_TREE_DIMENSIONS = 4
_EXACT_POINTS = 10_000
_QUERY_ROWS = 8192

Search = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _searcher(points: np.ndarray, k: int, n_jobs: int | None) -> tuple[Search, np.ndarray]:
    """The fastest sound search for this shape of data, and a good order for its queries."""
    if points.shape[1] <= _TREE_DIMENSIONS:
        tree = KDTree(points, balanced_tree=False)
        return partial(tree.query, k=range(1, k + 1)), tree.indices
    if len(points) <= _EXACT_POINTS:
        return partial(Index.exact(points).search, k=k), np.arange(len(points))
    lists = InvertedLists.of(points, n_jobs)
    return partial(lists.search, k=k), lists.points.order


def nearest_neighbors(
    points: np.ndarray, k: int, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's ``k`` nearest other points, and their distances, nearest first.

    The search is exact up to 10,000 points or 4 dimensions, and approximate beyond.
    """
    points = np.require(points, np.float32, ["C", "W"])
    size = len(points)
    search, order = _searcher(points, k + 1, n_jobs)
    neighbors, distances = np.empty((size, k), np.int32), np.empty((size, k), np.float32)

    def fill(rows: np.ndarray) -> None:
        distance, found = search(points[rows])
        # Among duplicates, a point need not be its own first neighbour, nor be found at all.
        keep = found != rows[:, None]
        keep[keep.all(axis=1), -1] = False
        found, distance = found[keep].reshape(-1, k), distance[keep].reshape(-1, k)
        missing = found < 0  # an approximate search may come back short
        neighbors[rows] = np.where(missing, rows[:, None], found)
        distances[rows] = np.where(missing, np.nan_to_num(distance[:, :1], posinf=0), distance)

    blocks = np.array_split(order, max(size // _QUERY_ROWS, min(size // 500, 4), 1))
    for _ in progress(thread_map(fill, blocks, n_jobs=n_jobs), "Neighbours", len(blocks)):
        pass
    return neighbors, distances


def neighbor_graph(points: np.ndarray, k: int, *, n_jobs: int | None = None) -> sparse.csr_matrix:
    """The symmetric graph of ``k`` neighbours. Weights fall with distance, on a local scale."""
    size = len(points)
    if 2 * size * k > MAX_EDGES:
        raise ValueError(
            f"{size:,} cells with {k} neighbours each are past the limit of {MAX_EDGES // 2:,} "
            "links. Lower n_neighbors."
        )
    neighbors, distances = nearest_neighbors(points, k, n_jobs=n_jobs)
    distances -= distances[:, :1].copy()
    distances /= np.maximum(distances.mean(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    directed = sparse.csr_matrix(
        (np.exp(-distances).ravel(), neighbors.ravel(), np.arange(0, size * k + 1, k)),
        shape=(size, size),
    )
    directed.sort_indices()
    return symmetrize(directed)
