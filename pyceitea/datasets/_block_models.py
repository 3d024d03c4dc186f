"""The stochastic block models of the CeiTEA paper's Table 1."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

# Ranges of the edge probability within a block and between two blocks.
PROBABILITIES = {"strong": ((0.8, 1.0), (0.01, 0.05)), "weak": ((0.6, 0.8), (0.05, 0.1))}
LEVEL_WEIGHT_RATIO = 10.0
# The graphs are dense, so memory grows with the square of their size.
MAX_VERTICES = 10_000


def block_model(
    n_vertices: int = 200,
    n_blocks: int = 10,
    *,
    definition: str = "strong",
    noise: float = 0.0,
    random_state: int = 0,
) -> tuple[csr_matrix, np.ndarray]:
    """Simulate a weighted graph with planted blocks.

    Block sizes are proportional to uniform draws, so some blocks are single vertices. Each block
    and each pair of blocks draws its own edge probability, and an edge's weight is the mean of
    two uniform draws.

    Parameters
    ----------
    n_vertices, n_blocks
        Size of the graph, up to 10,000 vertices, and its number of blocks.
    definition
        ``"strong"`` has edge probabilities of 0.8 to 1 within blocks and 0.01 to 0.05 between
        them; ``"weak"`` has 0.6 to 0.8 and 0.05 to 0.1.
    noise
        A pair of vertices gains or loses its edge when the mean of two uniform draws is below
        this, so 0.1 flips 2% of pairs.
    random_state
        Seed.

    Returns
    -------
    The symmetric graph, without a diagonal, and each vertex's block.

    Examples
    --------
    >>> graph, blocks = block_model(100, 5, definition="weak", noise=0.1)
    >>> graph.shape, len(set(blocks))
    ((100, 100), 5)
    """
    _check(n_vertices, [n_blocks], definition, noise)
    rng = np.random.default_rng(random_state)
    blocks = _plant(n_vertices, rng.uniform(0, 1, n_blocks), rng)
    return csr_matrix(_weights(blocks, 1.0, definition, noise, rng)), blocks


def nested_block_model(
    n_vertices: int = 200,
    n_blocks: Sequence[int] = (2, 6, 16),
    *,
    definition: str = "strong",
    noise: float = 0.0,
    random_state: int = 0,
) -> tuple[csr_matrix, pd.DataFrame]:
    """Simulate a weighted graph with blocks inside blocks: the sum of one block model per level.

    The finest blocks differ in size by up to three times, and each level groups the blocks below
    it at random. Weights within a block are ten times those of the level above, and those
    between blocks are the coarsest level's.

    Parameters
    ----------
    n_vertices
        Size of the graph, up to 10,000 vertices.
    n_blocks
        Number of blocks at each level, coarse to fine.
    definition, noise, random_state
        As in :func:`block_model`.

    Returns
    -------
    The symmetric graph, without a diagonal, and each vertex's blocks in columns ``level_1``,
    ``level_2`` ..., coarse to fine.

    Examples
    --------
    >>> graph, levels = nested_block_model(100, (2, 4, 10))
    >>> levels.nunique().to_dict()
    {'level_1': 2, 'level_2': 4, 'level_3': 10}
    """
    _check(n_vertices, n_blocks, definition, noise)
    rng = np.random.default_rng(random_state)
    levels = [_plant(n_vertices, rng.uniform(0.5, 1.5, n_blocks[-1]), rng)]
    for n_children, n_parents in pairwise(reversed(n_blocks)):
        parents = np.r_[:n_parents, rng.integers(n_parents, size=n_children - n_parents)]
        levels.insert(0, rng.permutation(parents)[levels[0]])
    weights = sum(
        _weights(blocks, LEVEL_WEIGHT_RATIO**level, definition, noise, rng)
        for level, blocks in enumerate(levels)
    )
    return csr_matrix(weights), pd.DataFrame({f"level_{i + 1}": b for i, b in enumerate(levels)})


def _check(n_vertices: int, n_blocks: Sequence[int], definition: str, noise: float) -> None:
    if not 1 <= n_vertices <= MAX_VERTICES:
        raise ValueError(f"n_vertices={n_vertices!r} must be between 1 and {MAX_VERTICES:,}.")
    if not len(n_blocks) or any(a > b for a, b in pairwise([1, *n_blocks, n_vertices])):
        raise ValueError(
            f"n_blocks={list(n_blocks)} must lie between 1 and n_vertices={n_vertices}, "
            "with the coarsest level first."
        )
    if definition not in PROBABILITIES:
        raise ValueError(f"definition={definition!r} must be 'strong' or 'weak'.")
    if not 0 <= noise <= 1:
        raise ValueError(f"noise={noise!r} must be between 0 and 1.")


def _plant(n_vertices: int, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blocks in proportion to ``shares``, none of them empty, in random vertex order."""
    ends = np.rint(shares.cumsum() / shares.sum() * (n_vertices - len(shares))).astype(int)
    return rng.permutation(np.repeat(np.arange(len(shares)), 1 + np.diff(ends, prepend=0)))


def _weights(
    blocks: np.ndarray, scale: float, definition: str, noise: float, rng: np.random.Generator
) -> np.ndarray:
    """One level's dense weight matrix, with the weights within blocks multiplied by ``scale``."""
    n, n_blocks = len(blocks), blocks.max() + 1
    within, between = PROBABILITIES[definition]
    chance = np.triu(rng.uniform(*between, (n_blocks, n_blocks)), 1)
    chance += chance.T + np.diag(rng.uniform(*within, n_blocks))
    edges = rng.random((n, n)) < chance[np.ix_(blocks, blocks)]
    edges ^= rng.triangular(0, 0.5, 1, (n, n)) < noise  # distributed as the mean of two uniforms
    weights = np.triu(edges * rng.triangular(0, 0.5, 1, (n, n)), 1)
    weights[blocks[:, None] == blocks] *= scale
    return weights + weights.T
