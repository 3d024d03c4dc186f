"""From expression values to an embedding: normalise, choose genes, take principal components."""

import numpy as np
from scipy import linalg, sparse

from .._core.blocks import map_blocks, sum_blocks
from .._core.threads import single_threaded
from .values import Expression

N_GENES = 2000
N_COMPONENTS = 30


def embed(expression: Expression, *, n_jobs: int | None = None) -> np.ndarray:
    """Principal components of the most variable genes."""
    log, (size, n_genes) = expression.log, expression.matrix.shape

    def moments(block: sparse.csr_matrix, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        values = log(block)
        return (
            np.bincount(values.indices, values.data, n_genes),
            np.bincount(values.indices, values.data**2, n_genes),
        )

    total, squares = sum_blocks(moments, expression.matrix, n_jobs=n_jobs)
    genes = np.sort(np.argsort(total**2 / size - squares, kind="stable")[:N_GENES])
    mean = (total / size)[genes].astype(np.float32)

    def gram(block: sparse.csr_matrix, rows: slice) -> np.ndarray:
        values = log(block)[:, genes].toarray() - mean
        return values.T @ values

    covariance = sum_blocks(gram, expression.matrix, n_jobs=n_jobs)
    with single_threaded():
        first = max(len(genes) - N_COMPONENTS, 0)
        axes = linalg.eigh(covariance, subset_by_index=(first, len(genes) - 1))[1][:, ::-1]

    def project(block: sparse.csr_matrix, rows: slice) -> np.ndarray:
        return log(block)[:, genes] @ axes - mean @ axes

    return np.concatenate(list(map_blocks(project, expression.matrix, n_jobs=n_jobs)))
