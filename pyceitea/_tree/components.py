"""Which clusters a trajectory could pass between."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._core.graph import degrees

_MIN_LINK = 0.002  # of the smaller cluster's volume; less is a few stray cells


def connected_parts(clusters: sparse.csr_matrix) -> np.ndarray:
    """Number the connected parts of a graph of clusters, ignoring stray links."""
    links, volume = clusters.tocoo(copy=True), degrees(clusters)
    links.data *= links.data >= _MIN_LINK * np.minimum(volume[links.row], volume[links.col])
    links.eliminate_zeros()
    return connected_components(links, directed=False)[1]
