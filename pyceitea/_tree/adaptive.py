"""The default hierarchy: the lowest-entropy pruning of one merge tree."""

import numpy as np
from scipy import sparse

from .._core.graph import contract
from .components import connected_parts
from .merge import children_of, cohesion_and_volume, label_leaves, merge_within
from .prune import prune
from .settings import Settings
from .table import NO_SPLIT, UNSUPPORTED, UNTESTED, MergeTree


def adaptive_tree(
    graph: sparse.csr_matrix, points: np.ndarray | None, settings: Settings
) -> MergeTree:
    """Find the finest groups, merge them, choose the clusters and prune."""
    leaf = settings.solve(graph)
    groups = contract(graph, leaf)
    size = groups.shape[0]
    parent, _ = merge_within(groups, np.zeros(size, int))
    cohesion, volume = cohesion_and_volume(groups, parent)
    own = cohesion - settings.resolution * volume**2
    best = own.copy()
    for node, pair in enumerate(children_of(parent), size):
        best[node] = max(own[node], best[pair].sum())
    owner = label_leaves(parent, own >= best)
    is_cluster = owner == np.arange(len(parent))
    is_leaf = np.arange(len(parent)) < size
    _, cluster = np.unique(owner[:size], return_inverse=True)
    return MergeTree(
        leaf=leaf,
        parent=parent,
        visible=prune(parent, cohesion, volume, is_cluster | is_leaf | (parent < 0)),
        is_cluster=is_cluster,
        split=np.where(is_leaf, NO_SPLIT, np.where(owner < 0, UNTESTED, UNSUPPORTED)),
        support=np.full(len(parent), np.nan),
        cohesion=cohesion,
        volume=volume,
        component=connected_parts(contract(groups, cluster))[cluster],
    )
