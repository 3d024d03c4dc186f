"""Nearest neighbours of points, and the similarity graph that they define."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .graph import symmetrize
from .messages import progress
from .threads import single_threaded, thread_map

_TREE_DIMENSIONS = 4
_EXACT_POINTS = 6_000
_QUERY_ROWS = 2048
_PROBES = 16

Search = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def _searcher(points: np.ndarray, k: int) -> tuple[Search, np.ndarray]:
    """The fastest sound search for this shape of data, and a good order for its queries."""
    size, dimensions = points.shape
    if dimensions <= _TREE_DIMENSIONS:
        from scipy.spatial import KDTree

        tree = KDTree(points, balanced_tree=False)
        return lambda queries: tree.query(queries, range(1, k + 1)), tree.indices

    import faiss

    index: faiss.Index = faiss.IndexFlatL2(dimensions)
    order = np.arange(size)
    with single_threaded():
        if size <= _EXACT_POINTS:
            index.add(points)
        else:
            index, order = _inverted_lists(points)

    def search(queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        squared, found = index.search(queries, k)
        return np.sqrt(np.maximum(squared, 0)), found

    return search, order


def _inverted_lists(points: np.ndarray):  # type: ignore[no-untyped-def]  # noqa: ANN202
    import faiss

    size, dimensions = points.shape
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(dimensions), dimensions, int(2 * size**0.5))
    index.cp.niter, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 5, 32, 1
    index.nprobe = _PROBES
    index.train(points)
    index.add(points)
    return index, np.arange(size)


def nearest_neighbors(
    points: np.ndarray, k: int, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's ``k`` nearest other points, and their distances, nearest first.

    The search is exact up to 6,000 points or 4 dimensions, and approximate beyond.
    """
    points = np.ascontiguousarray(points - points.mean(axis=0, dtype=np.float64), dtype=np.float32)
    size = len(points)
    search, order = _searcher(points, k + 1)
    neighbors, distances = np.empty((size, k), np.int32), np.empty((size, k), np.float32)

    def fill(rows: np.ndarray) -> None:
        distance, found = search(points[rows])
        # Among duplicates, a point need not be its own first neighbour, nor be found at all.
        keep = found != rows[:, None]
        keep[keep.all(axis=1), -1] = False
        found, distance = found[keep].reshape(-1, k), distance[keep].reshape(-1, k)
        missing = found < 0  # an approximate search may come back short
        neighbors[rows] = np.where(missing, rows[:, None], found)
        distances[rows] = np.where(missing, distance[:, :1], distance)

    blocks = np.split(order, range(_QUERY_ROWS, size, _QUERY_ROWS))
    for _ in progress(thread_map(fill, blocks, n_jobs=n_jobs), "Neighbours", len(blocks)):
        pass
    return neighbors, distances


def neighbor_graph(points: np.ndarray, k: int, *, n_jobs: int | None = None) -> sparse.csr_matrix:
    """The symmetric graph of ``k`` neighbours, whose weights fall with distance on a local scale."""
    size = len(points)
    neighbors, distances = nearest_neighbors(points, k, n_jobs=n_jobs)
    distances -= distances[:, :1].copy()
    distances /= np.maximum(distances.mean(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    directed = sparse.csr_matrix(
        (np.exp(-distances).ravel(), neighbors.ravel(), np.arange(0, size * k + 1, k)),
        shape=(size, size),
    )
    directed.sort_indices()
    return symmetrize(directed)
