"""The merge tree of nested partitions, as the paper's method and users' labels give them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .._core.graph import contract
from .components import connected_parts
from .merge import cohesion_and_volume, merge_within, stack
from .table import NO_SPLIT, UNTESTED, MergeTree


def tree_of_layers(
    leaf: np.ndarray,
    groups: sparse.csr_matrix,
    layers: Sequence[np.ndarray],
    *,
    keep: Sequence[np.ndarray] | None = None,
) -> tuple[MergeTree, list[np.ndarray]]:
    """Stack layers on the leaves, which become the clusters, and close them with a root.

    ``groups`` is the graph of leaves. Each layer labels the nodes of the layer before it. Hidden
    nodes, in order of link density, make each multi-way split binary. A label with one member is
    that member's node, unless ``keep`` marks it in its layer. Also returns each layer's nodes.
    """
    n_leaves = groups.shape[0]
    parent, roots, graph = np.full(n_leaves, -1), np.arange(n_leaves), groups
    placed = [roots]
    for number, layer in enumerate([*layers, None]):
        labels = np.zeros(len(roots), int) if layer is None else layer
        upper, tops, _, _ = merge_within(graph, labels)
        parent, place = stack(parent, roots, upper)
        roots, graph = place[tops], contract(graph, labels)
        if keep is not None:
            single = keep[number] & (np.bincount(labels) == 1)
            added = len(parent) + np.arange(single.sum())
            parent[roots[single]], roots[single] = added, added
            parent = np.append(parent, np.full(len(added), -1))
        placed.append(roots)
    is_leaf = np.arange(len(parent)) < n_leaves
    cohesion, volume = cohesion_and_volume(groups, parent)
    tree = MergeTree(
        leaf=leaf,
        parent=parent,
        visible=np.isin(np.arange(len(parent)), np.concatenate(placed)),
        is_cluster=is_leaf,
        split=np.where(is_leaf, NO_SPLIT, UNTESTED),
        support=np.full(len(parent), np.nan),
        cohesion=cohesion,
        volume=volume,
        component=connected_parts(groups),
    )
    return tree, placed
