"""Join groups into a binary tree in order of link density, and sum a graph over any tree.

A tree here is an array of parents in which leaves come first, every node precedes its parent, and
the root, whose parent is -1, is last. Later nodes were merged later.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy import sparse

from .._core.graph import Arrays, arrays, degrees, renumber
from .._core.jit import kernel


class Forest(NamedTuple):
    """Binary trees over a graph's vertices. Only ``roots`` has no entry per node."""

    parent: np.ndarray
    roots: np.ndarray
    cohesion: np.ndarray
    volume: np.ndarray


@kernel
def _chain(
    graph: Arrays, volume: np.ndarray, label: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merges, their links ``w_ab`` and densities ``w_ab / (v_a * v_b)``, by a chain of neighbours.

    Link density is an average linkage, so merging mutually nearest groups in any order gives the
    tree that merging the densest pair first would. Only linked groups of one label merge.
    """
    indptr, indices, weights = graph
    size = len(volume)
    volume = np.concatenate((volume, np.zeros(size)))
    targets = [indices[indptr[node] : indptr[node + 1]].copy() for node in range(size)]
    links = [weights[indptr[node] : indptr[node + 1]].copy() for node in range(size)]
    owner = np.arange(2 * size)
    slot = np.full(2 * size, -1)
    merges, joining, densities = np.empty((size, 2), np.int64), np.zeros(size), np.zeros(size)
    chain, length, n_nodes, start = np.empty(size + 1, np.int64), 0, size, 0
    while start < n_nodes or length:
        if length == 0:
            start += 1
            if owner[start - 1] != start - 1:
                continue
            chain[0], length = start - 1, 1
        node = chain[length - 1]
        previous = chain[length - 2] if length > 1 else -1

        # Bring the node's links up to date with the merges since it was last looked at.
        row, row_links, used = targets[node], links[node], 0
        for position in range(len(row)):
            other = row[position]
            if node < size and other < size and label[other] != label[node]:
                continue
            while owner[other] != other:
                owner[other] = owner[owner[other]]
                other = owner[other]
            if other == node:
                continue
            if slot[other] < 0:
                slot[other], row[used], row_links[used] = used, other, row_links[position]
                used += 1
            else:
                row_links[slot[other]] += row_links[position]
        targets[node], links[node] = row[:used], row_links[:used]
        best, best_link, best_density = -1, 0.0, 0.0
        for position in range(used):
            other = row[position]
            slot[other] = -1
            density = row_links[position] / volume[other] / volume[node]
            # Rounding must not send the chain in a circle, so near ties go to the way back.
            if other == previous:
                density *= 1 + 1e-9
            if density > best_density:
                best, best_link, best_density = other, row_links[position], density

        if best < 0:
            length -= 1
        elif best != previous:
            chain[length] = best
            length += 1
        else:
            length -= 2
            merges[n_nodes - size, 0], merges[n_nodes - size, 1] = previous, node
            joining[n_nodes - size] = best_link
            densities[n_nodes - size] = best_density / (1 + 1e-9)
            owner[node] = owner[previous] = n_nodes
            volume[n_nodes] = volume[node] + volume[previous]
            targets.append(np.concatenate((targets[previous], targets[node])))
            links.append(np.concatenate((links[previous], links[node])))
            targets[node] = targets[previous] = np.empty(0, np.int32)
            links[node] = links[previous] = np.empty(0)
            n_nodes += 1
    return merges[: n_nodes - size], joining[: n_nodes - size], densities[: n_nodes - size]


def merge_within(groups: sparse.csr_matrix, label: np.ndarray | None = None) -> Forest:
    """One binary tree for each label, or one of all the groups.

    Groups with no link between them are joined last, in a balanced way.
    """
    size, volume = groups.shape[0], degrees(groups)
    label = np.zeros(size, np.int32) if label is None else label.astype(np.int32)
    merges, links, density = _chain(arrays(groups), volume, label)
    for step, pair in enumerate(merges.tolist()):  # rounding must not put a parent first
        density[step] = min([density[step], *(density[n - size] for n in pair if n >= size)])
    order = np.argsort(-density, kind="stable")
    new = np.concatenate([np.arange(size), size + np.argsort(order)])
    n_labels = int(label.max()) + 1
    parent = np.full(2 * size - n_labels, -1)
    parent[new[merges]] = new[size:, None]

    node_label = label.tolist()
    for first in new[merges[order, 0]].tolist():
        node_label.append(node_label[first])
    tops: list[deque[int]] = [deque() for _ in range(n_labels)]
    for node in np.flatnonzero(parent[: len(node_label)] < 0).tolist():
        tops[node_label[node]].append(node)
    n_nodes = len(node_label)
    for waiting in tops:
        while len(waiting) > 1:
            parent[waiting.popleft()] = parent[waiting.popleft()] = n_nodes
            waiting.append(n_nodes)
            n_nodes += 1
    roots = np.array([waiting[0] for waiting in tops])
    cohesion = sum_up(parent, np.append(groups.diagonal(), 2 * links[order]))
    return Forest(parent, roots, cohesion, sum_up(parent, volume))


def merge_all(groups: sparse.csr_matrix) -> np.ndarray:
    """The parents in one binary tree of all the groups."""
    return merge_within(groups).parent


def stack(lower: np.ndarray, roots: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put the forest ``upper``, whose leaves are ``roots``, on top of the forest ``lower``.

    Returns the parents of the whole, and the new number of each node of ``upper``.
    """
    place = np.concatenate([roots, len(lower) + np.arange(len(upper) - len(roots))])
    parent = np.concatenate([lower, np.empty(len(upper) - len(roots), int)])
    parent[place] = np.where(upper < 0, -1, place[upper])
    return parent, place


@kernel
def sum_up(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each node's total of ``values``, which are given for the first nodes, over its subtree."""
    total = np.zeros(len(parent))
    for node in range(len(parent)):
        if node < len(values):
            total[node] += values[node]
        if parent[node] >= 0:
            total[parent[node]] += total[node]
    return total


@kernel
def _links_at_ancestors(graph: Arrays, parent: np.ndarray) -> np.ndarray:
    """The weight of the edges whose ends first meet at each node."""
    indptr, indices, weights = graph
    # Climbing along the heaviest paths finds a common ancestor in a logarithmic number of steps.
    n_leaves = sum_up(parent, np.ones(len(indptr) - 1))
    top = np.arange(len(parent))
    for node in range(len(parent) - 2, -1, -1):
        if 2 * n_leaves[node] > n_leaves[parent[node]]:
            top[node] = top[parent[node]]
    links = np.zeros(len(parent))
    for leaf in range(len(indptr) - 1):
        for edge in range(indptr[leaf], indptr[leaf + 1]):
            a, b = leaf, np.int64(indices[edge])
            if b < a:
                continue
            both_ways = weights[edge] if a == b else 2 * weights[edge]
            while top[a] != top[b]:
                if top[a] < top[b]:
                    a = parent[top[a]]
                else:
                    b = parent[top[b]]
            links[a if a > b else b] += both_ways
    return links


def cohesion_and_volume(
    groups: sparse.csr_matrix, parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cohesion and volume of every node of a tree whose leaves are the graph's vertices."""
    links = _links_at_ancestors(arrays(groups), parent)
    return sum_up(parent, links), sum_up(parent, degrees(groups))


def children_of(parent: np.ndarray) -> np.ndarray:
    """The two children of each inner node of a binary tree, in the order of those nodes."""
    return np.argsort(parent[:-1], kind="stable").reshape(-1, 2)


@kernel
def sum_down(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each node's total of ``values`` over itself and its ancestors."""
    total = values.copy()
    for node in range(len(parent) - 2, -1, -1):
        total[node] += total[parent[node]]
    return total


def spans(
    parent: np.ndarray, own: np.ndarray, priority: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Lay out a tree so that each subtree is one run, and return the runs' starts and stops.

    A node takes ``own`` places, which are given for the first nodes, before those of its children.
    Siblings go in order of ``priority``, or else of their number.
    """
    own = np.pad(own, (0, len(parent) - len(own))).astype(float)
    total = sum_up(parent, own)
    order = np.lexsort((parent,) if priority is None else (priority, parent))
    before = np.cumsum(total[order]) - total[order]
    offset = np.empty(len(parent))
    offset[order] = before - before[np.searchsorted(parent[order], parent[order])]
    start = sum_down(parent, offset + np.append(own, 0)[parent])
    return start.astype(np.int64), (start + total).astype(np.int64)


def any_below(parent: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """Whether each node's subtree holds one of the ``marked`` inner nodes."""
    return sum_up(parent, np.pad(marked, (len(parent) - len(marked), 0)).astype(float)) > 0


def leaf_labels(parent: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Number a binary tree's leaves by their highest ``whole`` ancestor, or else by themselves."""
    n_leaves = (len(parent) + 1) // 2
    whole = whole | (np.arange(len(parent)) < n_leaves)
    highest = whole & (sum_down(parent, whole.astype(float)) == 1)
    return renumber(sum_down(parent, highest * np.arange(len(parent), dtype=float))[:n_leaves])
