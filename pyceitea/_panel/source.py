"""The two passes that are made over expression values: class moments, and gathering columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from .._core.blocks import map_blocks, sum_blocks
from .._core.jit import kernel
from .classes import Classes

Transform = Callable[[sparse.csr_matrix], sparse.csr_matrix]


def unchanged(block: sparse.csr_matrix) -> sparse.csr_matrix:
    return block


@dataclass(frozen=True, eq=False)
class Moments:
    """Classes by genes: sums of values and of their squares, and cells that detect the gene."""

    sizes: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    detected: np.ndarray
    within: np.ndarray
    """Each gene's variance within the original classes."""

    @classmethod
    def of(cls, sizes: np.ndarray, totals: np.ndarray) -> Moments:
        sums, squares, detected = np.ascontiguousarray(np.moveaxis(totals, 2, 0))
        scatter = np.sum(squares - sums**2 / np.maximum(sizes, 1)[:, None], axis=0)
        freedom = max(sizes.sum() - np.count_nonzero(sizes), 1)
        return cls(sizes, sums, squares, detected, np.maximum(scatter, 0) / freedom)

    def columns(self, genes: np.ndarray) -> Moments:
        parts = (self.sums, self.squares, self.detected, self.within)
        return Moments(self.sizes, *(part[..., genes] for part in parts))

    def pooled(self, groups: np.ndarray) -> Moments:
        """The moments of unions of classes, given as a groups by classes mask."""
        merge = sparse.csr_matrix(groups, dtype=float)
        parts = (self.sizes, self.sums, self.squares, self.detected)
        sizes, sums, squares, detected = (merge @ part for part in parts)
        return Moments(sizes, sums, squares, detected, self.within)

    @cached_property
    def means(self) -> np.ndarray:
        return self.sums / np.maximum(self.sizes, 1)[:, None]

    @cached_property
    def scatter(self) -> np.ndarray:
        """Sums of squared deviations from the class mean."""
        return np.maximum(self.squares - self.sums * self.means, 0)

    @cached_property
    def variances(self) -> np.ndarray:
        """Class variances, drawn towards ``within`` by the weight of two cells."""
        return (self.scatter + 2 * self.within) / (np.maximum(self.sizes, 1) + 1)[:, None]


@kernel
def _accumulate(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, codes: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(codes)):
        if codes[row] >= 0:
            totals = out[codes[row]]
            for entry in range(indptr[row], indptr[row + 1]):
                value, gene = np.float64(data[entry]), indices[entry]
                totals[gene, 0] += value
                totals[gene, 1] += value * value
                totals[gene, 2] += value > 0


def _block_totals(
    transforms: tuple[Transform, ...],
    codes: np.ndarray,
    n_classes: int,
    block: sparse.csr_matrix,
    rows: slice,
) -> np.ndarray:
    totals = np.zeros((len(transforms), n_classes, block.shape[1], 3))
    for values, out in zip((transform(block) for transform in transforms), totals, strict=True):
        _accumulate(values.data, values.indices, values.indptr, codes[rows].astype(np.int64), out)
    return totals


def _block_part(
    transform: Transform,
    cells: np.ndarray | None,
    genes: np.ndarray | None,
    block: sparse.csr_matrix,
    rows: slice,
) -> sparse.csr_matrix:
    if cells is not None:
        first, last = np.searchsorted(cells, (rows.start, rows.stop))
        if last - first < block.shape[0]:
            block = block[cells[first:last] - rows.start]
    block = transform(block)
    return block if genes is None else block[:, genes]


@dataclass(frozen=True, eq=False)
class Source:
    """A matrix of any kind, with the transform that each block goes through when it is read."""

    matrix: Any
    transform: Transform = unchanged
    n_jobs: int | None = None

    def read_as(self, transform: Transform) -> Source:
        return replace(self, transform=transform)

    def moments(self, classes: Classes, *others: Transform) -> list[Moments]:
        """The moments of the values, and in the same pass those under ``others`` transforms."""
        totals = partial(_block_totals, (self.transform, *others), classes.codes, len(classes.tips))
        summed = sum_blocks(totals, self.matrix, n_jobs=self.n_jobs)
        return [Moments.of(classes.sizes, parts) for parts in summed]

    def gather(
        self, cells: np.ndarray | None = None, genes: np.ndarray | None = None
    ) -> sparse.csr_matrix:
        """The values of some cells (sorted positions) and genes; ``None`` stands for all."""
        part = partial(_block_part, self.transform, cells, genes)
        return sparse.vstack(list(map_blocks(part, self.matrix, n_jobs=self.n_jobs)), format="csr")
