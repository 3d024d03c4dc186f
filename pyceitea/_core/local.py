"""The local solver: multilevel moves in the manner of Leiden, with entropy as the objective."""

import numpy as np
from scipy import sparse

from .entropy import partition_cost
from .graph import Arrays, arrays, contract_arrays
from .moves import breadth_first, compact, move_vertices
from .threads import thread_map

_RECOMBINE_ALL = 1_000
_MAX_STARTS = 16
_START_BUDGET = 2_000_000  # edges visited, summed over starts
_MAX_ROUNDS = 10
_VISITS = 20  # per vertex and level, a bound that convergence rarely reaches


def _singletons(size: int) -> np.ndarray:
    return np.arange(size, dtype=np.int32)


def _descend(
    graph: Arrays,
    labels: np.ndarray,
    rng: np.random.Generator | None,
    structural: bool,
    visits: int = _VISITS,
) -> np.ndarray:
    """Move, refine and contract until no cluster can grow. Without ``rng``, visit in order."""
    labels, vertex_of = labels.copy(), _singletons(len(labels))
    while True:
        size = len(labels)
        order = _singletons(size) if rng is None else rng.permutation(_singletons(size))
        move_vertices(graph, labels, order, labels, False, visits * size, structural)
        n_clusters = compact(labels)
        if n_clusters == size:
            return labels[vertex_of]
        parts = _singletons(size)
        move_vertices(graph, parts, order, labels, True, size, structural)
        n_parts = compact(parts)
        if n_parts > 0.95 * size:  # refinement has stalled
            parts, n_parts = labels, n_clusters
        coarse = np.empty(n_parts, np.int32)
        coarse[parts] = labels
        graph, labels, vertex_of = contract_arrays(graph, parts, n_parts), coarse, parts[vertex_of]


def _converge(graph: sparse.csr_matrix, rng: np.random.Generator, structural: bool) -> np.ndarray:
    """Descend again from the last result while that lowers the entropy."""
    labels, cost = _singletons(graph.shape[0]), np.inf
    for _ in range(_MAX_ROUNDS):
        labels, last = _descend(arrays(graph), labels, rng, structural), cost
        cost = partition_cost(graph, labels, structural)
        if cost > last - 1e-9:
            break
    return labels


def _search_small(
    graph: sparse.csr_matrix, structural: bool, seed: int, n_jobs: int | None
) -> np.ndarray:
    """Several starts, whose clusters the integer program of Eq. 9 recombines."""
    n_starts = int(np.clip(_START_BUDGET // max(graph.nnz, 1), 3, _MAX_STARTS))
    rngs = np.random.default_rng(seed).spawn(n_starts)
    found = list(thread_map(lambda rng: _converge(graph, rng, structural), rngs, n_jobs=n_jobs))
    found.append(np.zeros_like(found[0]))  # moves can stall short of a single cluster
    found.sort(key=lambda labels: partition_cost(graph, labels, structural))
    from .cover import recombine

    best = found if graph.shape[0] <= _RECOMBINE_ALL else found[:3]  # the program grows slow
    return recombine(graph, best, structural).astype(np.int32)


def _search_large(graph: sparse.csr_matrix, structural: bool) -> np.ndarray:
    """Shrink the graph with one greedy pass, search there, and end with one pass over vertices."""
    size = graph.shape[0]
    old, near = breadth_first(arrays(graph))
    parts, order = _singletons(size), _singletons(size)
    move_vertices(near, parts, order, np.zeros_like(parts), True, size, structural)
    n_parts = compact(parts)
    coarse = contract_arrays(near, parts, n_parts)
    found = _descend(coarse, _singletons(n_parts), None, structural, visits=2)[parts]
    move_vertices(near, found, order, found, False, size, structural)
    labels = np.empty_like(found)
    labels[old] = found
    return labels


def local_partition(
    graph: sparse.csr_matrix, *, structural: bool, small: int, seed: int, n_jobs: int | None
) -> np.ndarray:
    """A partition of a validated graph with low entropy, numbered from 0.

    A graph of up to ``small`` vertices is searched thoroughly, at some twenty times the cost.
    """
    if graph.shape[0] <= small:
        labels = _search_small(graph, structural, seed, n_jobs)
    else:
        labels = _search_large(graph, structural)
    compact(labels)
    return labels
