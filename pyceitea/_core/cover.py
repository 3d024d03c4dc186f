"""Eq. 9: the cheapest choice of candidate clusters that holds every vertex exactly once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from .entropy import cluster_cost
from .graph import Arrays, arrays, contract
from .jit import kernel

# Entropy, in bits, below which a gain is rounding error.
MIN_GAIN = 1e-10
# These bound the integer search by work. A time limit would tie the result to the machine.
MAX_INTEGER_CANDIDATES = 400
MAX_BRANCHES = 500


def recombine(graph: csr_matrix, partitions: Sequence[np.ndarray], structural: bool) -> np.ndarray:
    """The partition of lowest entropy made of clusters from any of ``partitions``.

    Labels are non-negative integers. The result is never worse than the best of ``partitions``,
    and is the first of the best where nothing is gained.
    """
    atoms, columns = common_refinement(partitions)
    clusters = np.stack([np.unique(column, return_inverse=True)[1] for column in columns])
    owner = np.repeat(np.arange(len(clusters)), clusters.max(axis=1) + 1)
    clusters += np.searchsorted(owner, np.arange(len(clusters)))[:, None]
    members = np.tile(np.arange(clusters.shape[1]), len(clusters))
    candidates = csr_matrix((np.ones(clusters.size, bool), (clusters.ravel(), members)))
    costs = candidate_costs(contract(graph, atoms), candidates, structural)
    totals = np.bincount(owner, costs)
    best = np.argmax(totals < totals.min() + MIN_GAIN)
    return cheapest_cover(candidates, costs, np.flatnonzero(owner == best))[atoms]


def common_refinement(partitions: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each vertex's atom, a group that no partition divides, and each partition of the atoms."""
    atoms = np.zeros(len(partitions[0]), np.int64)
    for labels in partitions:
        _, first, atoms = np.unique(
            atoms * (int(labels.max()) + 1) + labels, return_index=True, return_inverse=True
        )
    return atoms, np.stack([labels[first] for labels in partitions])


def candidate_costs(graph: csr_matrix, candidates: csr_matrix, structural: bool) -> np.ndarray:
    """The entropy term of each row of ``candidates``, a clusters by vertices indicator matrix."""
    cohesion, volume = _weigh(arrays(graph), candidates.indptr, candidates.indices)
    return cluster_cost(cohesion, volume, structural)


def cheapest_cover(candidates: csr_matrix, costs: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Label each vertex by its cluster in the cheapest exact cover.

    Where the relaxed program is fractional and leaves over 400 candidates in play, the integer
    program gets those that it favours most, and may miss the optimum.

    Parameters
    ----------
    candidates
        Indicator matrix of clusters by vertices.
    costs
        One cost per candidate.
    start
        Rows of ``candidates`` that form an exact cover. It is kept unless another is cheaper.
    """
    rows = _distinct_rows(candidates, start)
    candidates, costs, start = candidates[rows], costs[rows], np.arange(len(start))
    ceiling = costs[start].sum() - MIN_GAIN
    # The relaxed program is much quicker, and usually has a whole-number solution.
    relaxed = _solve(candidates, costs)
    shares = np.asarray(relaxed.col_value)
    chosen = np.flatnonzero(shares > 0.5)
    if costs @ shares >= ceiling:
        chosen = start
    elif np.abs(shares - shares.round()).max() > 1e-6:
        reduced_costs = np.asarray(relaxed.col_dual)
        useful = np.lexsort((reduced_costs, -shares))
        useful = useful[reduced_costs[useful] <= ceiling - costs @ shares]
        rows = np.union1d(start, useful[:MAX_INTEGER_CANDIDATES])
        chosen = rows[np.asarray(_solve(candidates[rows], costs[rows], start).col_value) > 0.5]
    cover = candidates[chosen if costs[chosen].sum() < ceiling else start]
    labels = np.empty(cover.shape[1], np.int64)
    labels[cover.indices] = np.repeat(np.arange(cover.shape[0]), np.diff(cover.indptr))
    return labels


def _distinct_rows(candidates: csr_matrix, first: np.ndarray) -> np.ndarray:
    """One row for each different cluster, beginning with the rows ``first``."""
    indptr, indices = candidates.indptr.tolist(), candidates.indices
    seen: dict[bytes, int] = {}
    for row in [*first.tolist(), *range(candidates.shape[0])]:
        seen.setdefault(indices[indptr[row] : indptr[row + 1]].tobytes(), row)
    seen.pop(b"", None)
    return np.array(list(seen.values()))


def _solve(candidates: csr_matrix, costs: np.ndarray, start: np.ndarray | None = None) -> Any:
    """HiGHS's solution of the relaxed program or, from a ``start``, of the integer one."""
    import highspy

    n_candidates, n_vertices = candidates.shape
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("presolve", "off" if start is None else "on")
    highs.setOptionValue("mip_rel_gap", 0.0)
    highs.setOptionValue("mip_max_nodes", MAX_BRANCHES)
    ones = np.ones(n_vertices)
    highs.addRows(n_vertices, ones, ones, 0, np.zeros(n_vertices, np.int32), [], [])
    highs.addCols(
        n_candidates,
        costs,
        np.zeros(n_candidates),
        np.full(n_candidates, np.inf),
        candidates.nnz,
        candidates.indptr[:-1],
        candidates.indices,
        np.ones(candidates.nnz),
    )
    if start is not None:
        columns = np.arange(n_candidates, dtype=np.int32)
        highs.changeColsIntegrality(n_candidates, columns, np.ones(n_candidates, np.uint8))
        highs.setSolution(n_candidates, columns, np.isin(columns, start).astype(float))
    # HiGHS keeps one scheduler per calling thread, and refuses to run on one of another size.
    highspy.Highs.resetGlobalScheduler(True)
    highs.run()
    highspy.Highs.resetGlobalScheduler(True)
    status, solution = highs.getModelStatus(), highs.getSolution()
    finished = (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kSolutionLimit)
    if status not in finished or not solution.value_valid:
        raise RuntimeError(
            f"HiGHS could not choose among {n_candidates} candidate clusters: "
            f"{highs.modelStatusToString(status)}."
        )
    return solution


@kernel
def _weigh(graph: Arrays, starts: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cohesion and volume of clusters that may overlap."""
    indptr, indices, weights = graph
    cohesion, volume = np.zeros(len(starts) - 1), np.zeros(len(starts) - 1)
    last_cluster = np.full(len(indptr) - 1, -1)
    for cluster in range(len(cohesion)):
        vertices = members[starts[cluster] : starts[cluster + 1]]
        for vertex in vertices:
            last_cluster[vertex] = cluster
        inside = total = 0.0
        for vertex in vertices:
            for edge in range(indptr[vertex], indptr[vertex + 1]):
                total += weights[edge]
                inside += weights[edge] * (last_cluster[indices[edge]] == cluster)
        cohesion[cluster], volume[cluster] = inside, total
    return cohesion, volume
