"""The paper's solver (section 2.3): eigenvectors propose clusters, and Eq. 9 chooses among them."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_matrix, diags
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackError, eigsh

from .cover import MIN_GAIN, candidate_costs, cheapest_cover, common_refinement, recombine
from .entropy import cluster_cost, partition_cost
from .graph import Arrays, arrays, contract, degrees, renumber
from .jit import kernel
from .messages import progress
from .options import check_count
from .threads import thread_map

BETAS = np.arange(1, 201) / 100
N_EIGENVECTORS = 10
# Up to this many vertices, the paper uses every eigenvector.
MAX_ALL_EIGENVECTORS = 100
# Above this many vertices, only the low end of the spectrum is computed: so many times the
# eigenvectors that are kept.
MAX_FULL_SPECTRUM = 600
SPECTRUM_FACTOR = 3
# Partitions in the first integer program, whose time grows steeply with their number.
MAX_POOLED = 10
MAX_VERTICES = 5_000


def spectral_partition(
    graph: csr_matrix,
    *,
    structural: bool,
    betas: Sequence[float] | np.ndarray | None = None,
    n_eigenvectors: int | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """One label per vertex of a graph from :func:`as_graph`, by the paper's method.

    Parameters
    ----------
    graph
        Symmetric, without a diagonal, summing to 1.
    structural
        Minimise structural instead of topological entropy.
    betas
        The values of beta in Eq. 8. By default 0.01, 0.02 ... 2.
    n_eigenvectors
        Splits kept for each beta. By default 10, or all of them up to 100 vertices.
    n_jobs
        Threads; the result does not depend on them.
    """
    sweep = BETAS if betas is None else np.atleast_1d(betas)
    if not (
        sweep.ndim == 1 and sweep.size and sweep.dtype.kind in "fiu" and np.isfinite(sweep).all()
    ):
        raise ValueError(f"betas={betas!r} must be one or more finite numbers, such as [0.5, 1].")
    if n_eigenvectors is not None:
        check_count("n_eigenvectors", n_eigenvectors)
    if graph.shape[0] > MAX_VERTICES:
        raise ValueError(
            f"solver='spectral' takes up to {MAX_VERTICES:,} vertices, and this graph has "
            f"{graph.shape[0]:,}. Use solver='local', which has no such limit."
        )

    # Joining unconnected vertices never lowers either entropy, so components are solved apart.
    n_labels, component = connected_components(graph, directed=False)
    labels = component.astype(np.int64)
    for index in np.flatnonzero(np.bincount(component) > 2):  # a pair is best left whole
        vertices = np.flatnonzero(component == index)
        part = graph[vertices][:, vertices]
        winners = _sweep(part, sweep, n_eigenvectors, structural, n_jobs)
        labels[vertices] = n_labels + _combine(part, winners, structural)
        n_labels += len(vertices)
    return renumber(labels)


def _sweep(
    graph: csr_matrix,
    betas: np.ndarray,
    n_eigenvectors: int | None,
    structural: bool,
    n_jobs: int | None,
) -> list[np.ndarray]:
    """The different partitions that the values of beta lead to, lowest entropy first."""
    n = graph.shape[0]
    n_kept = n_eigenvectors or (n if n <= MAX_ALL_EIGENVECTORS else N_EIGENVECTORS)
    diagonal, weights = diags(degrees(graph)), graph
    if n <= MAX_FULL_SPECTRUM:
        diagonal, weights = diagonal.toarray(), weights.toarray()

    def solve(beta: float) -> np.ndarray:
        vectors = _eigenvectors(beta * diagonal - weights, SPECTRUM_FACTOR * n_kept)
        sides = np.ascontiguousarray(vectors > 0, np.uint8)
        costs = _halves_cost(graph, np.zeros(n, np.int32), sides, structural)[0]
        best = np.argsort(costs, kind="stable")[:n_kept]
        return _intersect(graph, sides[:, best], structural)

    solved = thread_map(solve, betas, n_jobs=n_jobs)
    winners = {w.tobytes(): w for w in progress(solved, "Eigenvectors", total=len(betas))}
    return sorted(winners.values(), key=lambda w: partition_cost(graph, w, structural))


def _eigenvectors(matrix: np.ndarray | csr_matrix, n_lowest: int) -> np.ndarray:
    """Solve Eq. 8: every eigenvector of a dense matrix, and the lowest ones of a sparse one."""
    if isinstance(matrix, np.ndarray):
        return eigh(matrix, driver="evd", overwrite_a=True, check_finite=False)[1]
    n = matrix.shape[0]
    if 10 * n_lowest < n:
        rng = np.random.default_rng(0)
        seed = {"rng": rng} if "rng" in inspect.signature(eigsh).parameters else {}  # SciPy 1.17
        start = rng.standard_normal(n)
        with suppress(ArpackError):  # it may not converge where eigenvalues crowd
            return eigsh(matrix * n, n_lowest, which="SA", v0=start, tol=1e-8, maxiter=300, **seed)[
                1
            ]
    return eigh(matrix.toarray(), subset_by_index=(0, min(n_lowest, n) - 1))[1]


def _intersect(graph: csr_matrix, sides: np.ndarray, structural: bool) -> np.ndarray:
    """Intersect clusters with the best of the splits in ``sides`` until entropy stops falling.

    Against one split, Eq. 9 needs no solver: each cluster is either kept or divided.
    """
    labels = np.zeros(graph.shape[0], np.int32)
    sides = np.ascontiguousarray(np.insert(sides, 0, 0, axis=1))  # the first divides nothing
    while True:
        costs = _halves_cost(graph, labels, sides, structural)
        gains = costs[:, :1] - costs
        gains[gains < MIN_GAIN] = 0
        best = gains.sum(axis=0).argmax()
        if not gains[:, best].any():
            return labels
        labels = renumber(2 * labels + (sides[:, best] & (gains[labels, best] > 0)))


def _combine(graph: csr_matrix, winners: list[np.ndarray], structural: bool) -> np.ndarray:
    """Cross the best partition with each of the others in turn, until none improves it."""
    labels = recombine(graph, winners[:MAX_POOLED], structural)
    cost = partition_cost(graph, labels, structural)
    unchanged = 0

    def rivals() -> Iterator[np.ndarray]:
        while True:
            for winner in winners:
                if unchanged == len(winners):
                    return
                yield winner

    for rival in progress(rivals(), "Integer programs"):
        crossed = _cross(graph, labels, rival, structural)
        crossed_cost = partition_cost(graph, crossed, structural)
        unchanged += 1
        if crossed_cost < cost - MIN_GAIN:
            labels, cost, unchanged = crossed, crossed_cost, 0
    return labels


def _cross(graph: csr_matrix, own: np.ndarray, rival: np.ndarray, structural: bool) -> np.ndarray:
    """Eq. 9 on the clusters of two partitions, with their intersections, differences and unions."""
    atoms, (own, rival) = common_refinement([own, rival])
    a, b = own[:, None] == own, rival[:, None] == rival  # row i: the two clusters holding atom i
    first = np.unique(own, return_index=True)[1]
    candidates = csr_matrix(np.vstack([a[first], b, a & b, a & ~b, b & ~a, a | b]))
    costs = candidate_costs(contract(graph, atoms), candidates, structural)
    return cheapest_cover(candidates, costs, np.arange(len(first)))[atoms]


def _halves_cost(
    graph: csr_matrix, labels: np.ndarray, sides: np.ndarray, structural: bool
) -> np.ndarray:
    """The entropy of each cluster (rows) once divided by each split (columns)."""
    cohesion, volume = _weigh_halves(arrays(graph), labels, sides)
    return cluster_cost(cohesion, volume, structural).sum(axis=1)


@kernel
def _weigh_halves(
    graph: Arrays, labels: np.ndarray, sides: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cohesion and volume by cluster, side and split."""
    indptr, indices, weights = graph
    n_splits = sides.shape[1]
    cohesion = np.zeros((labels.max() + 1, 2, n_splits))
    volume = np.zeros(cohesion.shape)
    positive = np.zeros(n_splits)  # a vertex's weight to the positive side of its own cluster
    for vertex, label in enumerate(labels):
        degree = inside = 0.0
        for edge in range(indptr[vertex], indptr[vertex + 1]):
            other, weight = indices[edge], weights[edge]
            degree += weight
            if labels[other] == label:
                inside += weight
                for split in range(n_splits):
                    positive[split] += weight * sides[other, split]
        for split in range(n_splits):
            side = sides[vertex, split]
            cohesion[label, side, split] += positive[split] if side else inside - positive[split]
            volume[label, side, split] += degree
            positive[split] = 0.0
    return cohesion, volume
