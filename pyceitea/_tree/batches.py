"""How batches are mixed in each node, and which splits only follow them."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import entr

from .hierarchy import Hierarchy
from .table import nearest_marked, parent_rows, subtree_ends, within

_FOLLOWS = 0.8  # the share of the uncertainty about a cell's side that its batch removes


def _entropy(counts: np.ndarray) -> float:
    """The entropy of some counts, times their total."""
    return float(entr(counts).sum() - entr(counts.sum()))


def with_batches(tree: Hierarchy, batches: pd.Categorical) -> Hierarchy:
    """The same tree with ``batch_mix``, ``main_batch`` and ``follows_batch`` filled in.

    A node's mix is the entropy of its batches over that of all cells. A split above the clusters
    follows batch if a cell's batch all but decides its side. A type that only one batch has does
    not, because that batch has cells on both sides.
    """
    table, inside = tree.table, tree.leaf >= 0
    parent = parent_rows(table)
    size, names = len(table), [str(name) for name in batches.categories]
    own = sparse.csr_matrix(
        (np.ones(inside.sum()), (tree.leaf[inside], batches.codes[inside])), (size, len(names))
    )
    above = ~within(table["is_cluster"].to_numpy(), subtree_ends(parent))
    entropy, main, follows = np.full(size, np.nan), [""] * size, np.zeros(size, bool)
    children: dict[int, list[np.ndarray]] = {}
    for row in reversed(range(size)):
        sides = np.array(children.pop(row, np.zeros((1, len(names)))))
        counts = sides.sum(axis=0)
        entries = slice(own.indptr[row], own.indptr[row + 1])
        counts[own.indices[entries]] += own.data[entries]
        children.setdefault(parent[row], []).append(counts)
        if counts.any():
            entropy[row], main[row] = _entropy(counts) / counts.sum(), names[counts.argmax()]
        if above[row]:
            given_batch = _entropy(sides) - _entropy(counts)
            follows[row] = given_batch < (1 - _FOLLOWS) * _entropy(sides.sum(axis=1)) - 1e-9
    visible = table["visible"].to_numpy()
    follows[nearest_marked(parent, visible)[follows & ~visible]] = True
    mix = entropy / entropy[0] if entropy[0] > 1e-9 else np.where(np.isnan(entropy), np.nan, 1.0)
    return Hierarchy(table.assign(batch_mix=mix, main_batch=main, follows_batch=follows), tree.leaf)
