"""A smooth version of the margins, which scores whole sets of genes quickly.

A cell's nearness to an anchor (a class centre, or another cell) is minus their squared distance
over the chosen genes. A softmax turns nearness into a chance for every class, and the loss is minus
the log of the chance given to the cell's own class and, in part, to its relatives in the tree.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np
from scipy import sparse

from .._core.jit import kernel

N_LEVELS = 32
FLOOR = -30.0  # of exponents, which keeps products of two chances normal in float32
DOUBT = 0.1  # bounds what one mislabelled cell can cost
LEAST_LOSS = 0.03
SOFTENING = 0.5


@dataclass(frozen=True, eq=False)
class Anchors:
    """Points to which cells are compared, sorted by class.

    ``stretch`` multiplies the distance from a cell to the anchor that it helped to place, which
    gives the distance had the cell been left out. It is ``None`` where the anchors are the
    cells themselves, and a cell is not compared with itself.
    """

    values: np.ndarray
    codes: np.ndarray
    log_weights: np.ndarray
    stretch: np.ndarray | None


@numba.njit(fastmath={"reassoc", "contract"})
def _dot(first: np.ndarray, second: np.ndarray, start: int, stop: int) -> np.float32:
    total = np.float32(0)
    for position in range(np.uint64(start), np.uint64(stop)):
        total += first[position] * second[position]
    return total


@kernel
def _losses_with(
    genes: np.ndarray,
    levels: np.ndarray,
    grid: np.ndarray,
    anchors: np.ndarray,
    stretch: np.ndarray,
    sharpness: float,
    chances: np.ndarray,
    homes: np.ndarray,
    spans: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """The loss after adding each gene in turn, with the gene's factors tabulated by level."""
    n_anchors, n_tiers = len(stretch), spans.shape[1]
    losses = np.zeros(len(genes))
    factors = np.empty((N_LEVELS, n_anchors), np.float32)
    home_factors = np.empty((N_LEVELS, n_anchors), np.float32)
    for place, gene in enumerate(genes):
        for level in range(N_LEVELS):
            distances = (grid[gene, level] - anchors[gene]) ** 2 * np.float32(sharpness)
            nearest = distances.min()
            for anchor in range(n_anchors):
                own = distances[anchor] * stretch[anchor]
                factors[level, anchor] = np.exp(np.float32(max(nearest - distances[anchor], FLOOR)))
                home_factors[level, anchor] = np.exp(np.float32(max(nearest - own, FLOOR)))
        for cell in range(len(weights)):
            level, home = levels[gene, cell], homes[cell]
            row, factor = chances[cell], factors[level]
            shared = factor[home]
            factor[home] = home_factors[level, home]
            start, stop = spans[cell, n_tiers - 1, 0], spans[cell, n_tiers - 1, 1]
            mass = credit = _dot(row, factor, start, stop)
            for tier in range(n_tiers - 2, -1, -1):
                mass += _dot(row, factor, spans[cell, tier, 0], start)
                mass += _dot(row, factor, stop, spans[cell, tier, 1])
                start, stop = spans[cell, tier, 0], spans[cell, tier, 1]
                credit += mass
            credit /= np.float32(n_tiers) * _dot(row, factor, 0, n_anchors)
            factor[home] = shared
            losses[place] -= weights[cell] * np.log(credit + np.float32(DOUBT))
    return losses + np.log1p(DOUBT)


@kernel
def _look_up(levels: np.ndarray, grid: np.ndarray, genes: np.ndarray) -> np.ndarray:
    values = np.empty((len(genes), levels.shape[1]), np.float32)
    for place, gene in enumerate(genes):
        for cell in range(levels.shape[1]):
            values[place, cell] = grid[gene, levels[gene, cell]]
    return values


@kernel
def _quantise(
    data: np.ndarray, indices: np.ndarray, indptr: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """Genes by cells of small integers, and the mean value that each integer stands for."""
    levels = np.empty((len(indptr) - 1, n_cells), np.uint8)
    grid = np.zeros((len(levels), N_LEVELS), np.float32)
    for gene in range(len(levels)):
        values = np.zeros(n_cells, np.float32)
        for entry in range(indptr[gene], indptr[gene + 1]):
            values[indices[entry]] = data[entry]
        low = values.min()
        scale = (N_LEVELS - 1) / max(values.max() - low, 1e-30)
        sums, counts = np.zeros(N_LEVELS), np.zeros(N_LEVELS)
        for cell in range(n_cells):
            level = int((values[cell] - low) * scale + 0.5)
            levels[gene, cell] = level
            sums[level] += values[cell]
            counts[level] += 1
        for level in range(N_LEVELS):
            grid[gene, level] = sums[level] / max(counts[level], 1)
    return levels, grid


class MarginLoss:
    """The loss of gene sets over some cells.

    ``homes`` is the anchor that each cell helped to place, and ``paths`` is ``Classes.paths``.
    """

    def __init__(
        self,
        values: sparse.csr_matrix,
        homes: np.ndarray,
        weights: np.ndarray,
        anchors: Anchors,
        paths: np.ndarray,
    ) -> None:
        self.values, self.homes, self.weights = values, homes, weights / weights.sum()
        self.anchors, self.paths = anchors, paths
        self.cells = np.arange(len(homes))
        self.sharpness = 1.0
        self._by_gene = np.ascontiguousarray(anchors.values.T, np.float32)
        nodes = paths[:, anchors.codes]
        related = np.array([np.equal.outer(row, row) for row in nodes])
        self._credit = related.mean(axis=0, dtype=np.float32)[homes]
        spans = [[np.searchsorted(row, row, side) for side in ("left", "right")] for row in nodes]
        self._spans = np.ascontiguousarray(np.transpose(spans, (2, 0, 1))[homes])

    def part(self, cells: np.ndarray, weights: np.ndarray) -> MarginLoss:
        """The same loss over some of the cells, with new weights."""
        part = MarginLoss(self.values[cells], self.homes[cells], weights, self.anchors, self.paths)
        part.sharpness = self.sharpness
        return part

    @cached_property
    def _quantised(self) -> tuple[np.ndarray, np.ndarray]:
        columns = self.values.tocsc()
        return _quantise(columns.data, columns.indices, columns.indptr, len(self.cells))

    def columns(self, genes: np.ndarray) -> np.ndarray:
        """Genes by cells: the values, rounded to the levels on which candidates are scored."""
        return _look_up(*self._quantised, np.ascontiguousarray(genes, dtype=np.int64))

    def distances(self, genes: np.ndarray, *, rounded: bool = True) -> np.ndarray:
        """Cells by anchors: squared distances over ``genes``."""
        cells = self.columns(genes).T if rounded else self.values[:, genes].toarray()
        anchors = self._by_gene[genes]
        distances = cells @ (-2 * anchors)
        distances += np.sum(anchors**2, axis=0)
        distances += np.einsum("ij,ij->i", cells, cells)[:, None]
        if self.anchors.stretch is not None:
            distances[self.cells, self.homes] *= self.anchors.stretch[self.homes]
        return distances

    def chances(self, distances: np.ndarray) -> np.ndarray:
        """The softmax over anchors."""
        chances = distances * np.float32(-self.sharpness)
        chances += self.anchors.log_weights
        if self.anchors.stretch is None:
            chances[self.cells, self.homes] = -np.inf
        chances -= chances.max(axis=1, keepdims=True)
        np.exp(np.maximum(chances, FLOOR, out=chances), out=chances)
        if self.anchors.stretch is None:
            chances[self.cells, self.homes] = 0
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def credit(self, chances: np.ndarray) -> np.ndarray:
        """Each cell's chance of its own node, averaged over the levels of the tree."""
        return np.einsum("ik,ik->i", chances, self._credit)

    def of(self, chances: np.ndarray) -> float:
        return float(-self.weights @ np.log((self.credit(chances) + DOUBT) / (1 + DOUBT)))

    def with_each(self, chances: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """The loss after adding each of ``genes`` to the set that gave ``chances``."""
        stretch = self.anchors.stretch
        return _losses_with(
            np.ascontiguousarray(genes, dtype=np.int64),
            *self._quantised,
            self._by_gene,
            np.ones(chances.shape[1], np.float32) if stretch is None else stretch,
            self.sharpness,
            chances,
            self.homes,
            self._spans,
            self.weights,
        )

    def slopes(self, chances: np.ndarray, genes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The derivative of the loss by the weight of each of ``genes``, given their columns."""
        credit = self.credit(chances)
        pull = chances * (self._credit - credit[:, None])
        pull *= (self.sharpness * self.weights / (credit + DOUBT)).astype(np.float32)[:, None]
        anchors = self._by_gene[genes]
        return np.sum(anchors * (anchors * pull.sum(axis=0) - 2 * (columns @ pull)), axis=1)

    def calibrate(self, distances: np.ndarray) -> None:
        """Set the sharpness below the one that fits best, so that wider margins still count."""
        spread = np.mean(distances.mean(axis=1) - distances.min(axis=1))
        self.sharpness = best_sharpness = 0.5 / max(float(spread), 1e-20)
        best = np.inf
        for _ in range(24):
            loss = self.of(self.chances(distances))
            if loss > best or (loss < LEAST_LOSS and best < np.inf):
                break
            best, best_sharpness = loss, self.sharpness
            self.sharpness *= 1.4
        self.sharpness = SOFTENING * best_sharpness
