"""Simulated embeddings of any size, with the true type of each cell."""

import numpy as np


def separated(n_cells: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """30 dimensions: 5 lineages of 4 types, of unequal sizes, each type a slightly long cloud."""
    rng = np.random.default_rng(seed)
    centers = np.repeat(rng.normal(0, 2.5, (5, 30)), 4, axis=0) + rng.normal(0, 1.3, (20, 30))
    types = rng.choice(20, n_cells, p=rng.dirichlet(np.full(20, 2.0)))
    points = rng.standard_normal((n_cells, 30), dtype=np.float32)
    points *= np.linspace(1.5, 0.7, 30, dtype=np.float32)
    points += centers.astype(np.float32)[types]
    return points, types


def continuous(n_cells: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """2 dimensions, like a UMAP: 40 curved strands, some of which touch."""
    rng = np.random.default_rng(seed)
    strands, time = rng.integers(40, size=n_cells), rng.random((n_cells, 1))
    start, speed, bend = rng.uniform(-20, 20, (40, 2)), *rng.normal(0, 2, (2, 40, 2))
    points = start[strands] + speed[strands] * time + bend[strands] * time**2
    return (points + rng.normal(0, 0.3, points.shape)).astype(np.float32), strands


SHAPES = {"separated": separated, "continuous": continuous}
