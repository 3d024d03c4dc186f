"""Kernels of the local solver: move vertices between clusters while the entropy falls.

A graph here may have self-loops, which hold the cohesion of contracted groups.
"""

import numpy as np

from .graph import Arrays
from .jit import kernel

_TOLERANCE = 1e-9


@kernel
def _cost(cohesion: float, volume: float, structural: bool) -> float:
    """One cluster's term of Eq. 3 (or Eq. 1), in nats."""
    if cohesion <= 1e-300 or volume <= 1e-150:
        return 0.0
    return cohesion * np.log(volume if structural else volume * volume / cohesion)


@kernel
def move_vertices(
    graph: Arrays,
    labels: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    grow_only: bool,
    max_visits: int,
    structural: bool,
) -> None:
    """Visit vertices in ``order`` and put each into the cluster that lowers the entropy most.

    A move queues the vertex's neighbours again, for at most ``max_visits`` visits in all. With
    ``grow_only``, only a vertex that is still alone moves, and only among vertices of equal
    ``bounds``: this is Leiden's refinement. ``labels`` are below the number of vertices, and are
    changed in place.
    """
    indptr, indices, weights = graph
    size = len(labels)
    degree, loop = np.zeros(size), np.zeros(size)
    state = np.zeros((size, 4))  # cohesion, volume, cost and the current vertex's link
    members = np.zeros(size, np.int32)
    for vertex in range(size):
        label, total, inside = labels[vertex], 0.0, 0.0
        for edge in range(indptr[vertex], indptr[vertex + 1]):
            total += weights[edge]
            if indices[edge] == vertex:
                loop[vertex] += weights[edge]
            elif not grow_only:
                inside += weights[edge] * (labels[indices[edge]] == label)
        degree[vertex] = total
        state[label, 0] += inside + loop[vertex]
        state[label, 1] += total
        members[label] += 1
    free, n_free = np.empty(size, np.int32), 0
    for label in range(size):
        state[label, 2] = _cost(state[label, 0], state[label, 1], structural)
        if members[label] == 0:
            free[n_free] = label
            n_free += 1

    queue, queued = order.copy(), np.ones(size, np.bool_)
    head, waiting = 0, size
    rivals = np.empty(size + 1, np.int32)
    for _ in range(max_visits):
        if waiting == 0:
            break
        vertex = queue[head]
        head = head + 1 if head + 1 < size else 0
        waiting -= 1
        queued[vertex] = False
        own = labels[vertex]
        if grow_only and members[own] > 1:
            continue

        n_rivals = 0
        for edge in range(indptr[vertex], indptr[vertex + 1]):
            other = indices[edge]
            if other == vertex or (grow_only and bounds[other] != bounds[vertex]):
                continue
            label = labels[other]
            rivals[n_rivals] = label
            n_rivals += state[label, 3] == 0
            state[label, 3] += weights[edge]

        alone = members[own] == 1
        left_cohesion = 0.0 if alone else state[own, 0] - 2 * state[own, 3] - loop[vertex]
        left_volume = 0.0 if alone else state[own, 1] - degree[vertex]
        left_cost = _cost(left_cohesion, left_volume, structural)
        best, best_cohesion = own, 0.0
        best_change = state[own, 2] - left_cost - _TOLERANCE * degree[vertex]
        for position in range(n_rivals):
            label = rivals[position]
            cohesion = state[label, 0] + 2 * state[label, 3] + loop[vertex]
            state[label, 3] = 0
            if label != own:
                cost = _cost(cohesion, state[label, 1] + degree[vertex], structural)
                if cost - state[label, 2] < best_change:
                    best, best_cohesion, best_change = label, cohesion, cost - state[label, 2]
        if not alone and _cost(loop[vertex], degree[vertex], structural) < best_change:
            n_free -= 1
            best, best_cohesion = free[n_free], loop[vertex]
        if best == own:
            continue

        state[own, 0], state[own, 1], state[own, 2] = left_cohesion, left_volume, left_cost
        state[best, 0] = best_cohesion
        state[best, 1] += degree[vertex]
        state[best, 2] = _cost(best_cohesion, state[best, 1], structural)
        labels[vertex] = best
        members[own] -= 1
        members[best] += 1
        if alone:
            free[n_free] = own
            n_free += 1
        if not grow_only and max_visits > size:
            for edge in range(indptr[vertex], indptr[vertex + 1]):
                other = indices[edge]
                if not queued[other] and labels[other] != best:
                    queued[other] = True
                    queue[(head + waiting) % size] = other
                    waiting += 1


@kernel
def compact(labels: np.ndarray) -> int:
    """Renumber labels in place, in order of first appearance, and return how many there are."""
    new = np.full(len(labels), -1, np.int32)
    count = 0
    for position, label in enumerate(labels):
        if new[label] < 0:
            new[label] = count
            count += 1
        labels[position] = new[label]
    return count


@kernel
def breadth_first(graph: Arrays) -> tuple[np.ndarray, Arrays]:
    """Renumber vertices so that neighbours lie close in memory: the old numbers and the graph."""
    indptr, indices, weights = graph
    size = len(indptr) - 1
    order, position = np.empty(size, np.int32), np.full(size, -1, np.int32)
    starts = np.zeros(size + 1, np.int32)
    targets, new_weights = np.empty_like(indices), np.empty_like(weights)
    found, seed, used = 0, 0, 0
    for head in range(size):
        if head == found:
            while position[seed] >= 0:
                seed += 1
            order[found], position[seed] = seed, found
            found += 1
        for edge in range(indptr[order[head]], indptr[order[head] + 1]):
            other = indices[edge]
            if position[other] < 0:
                order[found], position[other] = other, found
                found += 1
            targets[used], new_weights[used] = position[other], weights[edge]
            used += 1
        starts[head + 1] = used
    return order, (starts, targets, new_weights)
