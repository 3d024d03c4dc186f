"""Split the groups that are themselves made of clear blocks.

On a small or dense graph, the flat optimum can be a middle level of the true hierarchy.
"""

import numpy as np
from scipy import sparse

from .._core.graph import contract, members_of, renumber, symmetrize
from .._core.partition import Solver

_MIN_VERTICES = 4
_SMALL_GRAPH = 2_000
_DENSE = 0.3  # of all pairs in a group
_CONTRAST = 4.0


def _blocks_of(graph: sparse.csr_matrix, solve: Solver) -> np.ndarray | None:
    """The graph's partition, if pairs within parts are far more similar than pairs across."""
    parts = solve(graph)
    sizes = np.bincount(parts)
    pairs_within = (sizes * (sizes - 1)).sum()
    pairs_across = len(parts) * (len(parts) - 1) - pairs_within
    if pairs_within == 0 or pairs_across == 0:
        return None
    within = contract(graph, parts).diagonal().sum()
    return parts if within / pairs_within > _CONTRAST * (1 - within) / pairs_across else None


def split_blocks(graph: sparse.csr_matrix, leaf: np.ndarray, solve: Solver) -> np.ndarray:
    """Replace each dense group by its blocks, and those by theirs."""
    size = graph.shape[0]
    if size > _SMALL_GRAPH and graph.nnz < 0.02 * size**2:
        return leaf
    leaf, waiting = leaf.copy(), members_of(leaf)
    while waiting:
        cells = waiting.pop()
        if len(cells) < _MIN_VERTICES:
            continue
        inside = symmetrize(graph[cells][:, cells])
        if (
            inside.nnz >= _DENSE * len(cells) ** 2
            and (parts := _blocks_of(inside, solve)) is not None
        ):
            leaf[cells] = leaf.max() + 1 + parts
            waiting += [cells[part] for part in members_of(parts)]
    return renumber(leaf)
