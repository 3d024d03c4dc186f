"""A smooth version of the margins, which scores whole sets of genes quickly.

A cell's nearness to an anchor (a class centre, or another cell) is minus their squared distance
over the chosen genes. A softmax turns nearness into a chance for every class, and the loss is the
square of the chance that goes to other classes, so one mislabelled cell can cost only so much. In a
tree, part of the loss is the same square for the cell's ancestors, averaged over the levels.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numba
import numpy as np
from scipy import sparse

from .._core.jit import kernel
from .anchors import Anchors

N_LEVELS = 32
FLOOR = -30.0  # of exponents, which keeps products of two chances normal in float32
ANCESTRY = 0.5  # the ancestors' part of the loss
LEAST_LOSS = 0.01
SOFTENING = 0.35  # a sharper loss fits the noise of the training cells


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
    kinship: np.ndarray,
    ancestry: float,
    weights: np.ndarray,
) -> np.ndarray:
    """The loss after adding each gene in turn, with the gene's factors tabulated by level."""
    n_anchors = len(stretch)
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
            total = _dot(row, factor, 0, n_anchors)
            miss = 1 - _dot(row, factor, spans[home, 0], spans[home, 1]) / total
            cost = (1 - ancestry) * miss**2
            if ancestry:
                cost += ancestry * (1 - _dot(kinship[cell], factor, 0, n_anchors) / total) ** 2
            factor[home] = shared
            losses[place] += weights[cell] * cost
    return losses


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
        scale = (N_LEVELS - 1) / np.maximum(values.max() - low, 1e-30)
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
    """The loss of gene sets over some weighted cells. ``paths`` is ``Classes.paths``."""

    def __init__(
        self, values: sparse.csr_matrix, weights: np.ndarray, anchors: Anchors, paths: np.ndarray
    ) -> None:
        self.values, self.weights = values, weights / weights.sum()
        self.anchors, self.paths = anchors, paths
        self.homes = homes = anchors.homes
        self.cells = np.arange(len(homes))
        self.sharpness = 1.0
        self._by_gene = np.ascontiguousarray(anchors.values.T, np.float32)
        codes = anchors.codes
        self._spans = np.column_stack([codes.searchsorted(codes), codes.searchsorted(codes + 1)])
        related = np.array([np.equal.outer(nodes, nodes) for nodes in paths[:, codes]])
        self._ancestry = ANCESTRY if len(paths) > 1 else 0.0
        self._parts = [(1 - self._ancestry, related[-1].astype(np.float32)[homes])]
        if self._ancestry:
            self._parts.append((ANCESTRY, related[:-1].mean(axis=0, dtype=np.float32)[homes]))

    def part(self, cells: np.ndarray, weights: np.ndarray) -> MarginLoss:
        """The same loss over some of the cells, with new weights."""
        anchors = replace(self.anchors, homes=self.homes[cells])
        part = MarginLoss(self.values[cells], weights, anchors, self.paths)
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

    def costs(self, chances: np.ndarray) -> np.ndarray:
        """Each cell's loss, from 0 to 1."""
        misses = [(part, 1 - np.einsum("ik,ik->i", chances, kin)) for part, kin in self._parts]
        return np.sum([part * miss**2 for part, miss in misses], axis=0)

    def of(self, chances: np.ndarray) -> float:
        return float(self.weights @ self.costs(chances))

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
            chances * self._parts[-1][1] if self._ancestry else chances,
            self._ancestry,
            self.weights,
        )

    def slopes(self, chances: np.ndarray, genes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The derivative of the loss by the weight of each of ``genes``, given their columns."""
        pull = np.zeros_like(chances)
        for part, kin in self._parts:
            credit = np.einsum("ik,ik->i", chances, kin)
            rates = 2 * part * self.sharpness * self.weights * (1 - credit)
            pull += (kin - credit[:, None]) * rates.astype(np.float32)[:, None]
        pull *= chances
        anchors = self._by_gene[genes]
        return np.sum(anchors * (anchors * pull.sum(axis=0) - 2 * (columns @ pull)), axis=1)

    def calibrate(self, distances: np.ndarray) -> None:
        """Set the sharpness below the one that fits best, so that wider margins still count.

        Classes that are fully apart fit better at any sharpness, so it stops where the loss is low.
        """
        spread = np.mean(distances.mean(axis=1) - distances.min(axis=1))
        self.sharpness = best_sharpness = 0.5 / max(float(spread), 1e-20)
        best = enough = np.inf
        for _ in range(24):
            loss = self.of(self.chances(distances))
            if loss > best or SOFTENING * best_sharpness > enough:
                break
            best, best_sharpness = loss, self.sharpness
            if loss < LEAST_LOSS:
                enough = min(enough, self.sharpness)
            self.sharpness *= 1.4
        self.sharpness = min(SOFTENING * best_sharpness, enough)
