"""Simulated counts for nested cell types."""

from collections.abc import Sequence
from itertools import product
from numbers import Integral

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from .._core.jit import kernel
from .._core.threads import thread_map

BLOCK_ENTRIES = 2_000_000
# Above this mean, walking up the distribution function is slower than a gamma and a Poisson draw.
MAX_INVERTED_MEAN = 20.0


def nested_counts(
    n_cells: int = 600,
    n_genes: int = 500,
    *,
    types: Sequence[int] | Sequence[str] = (3, 2),
    proportions: Sequence[float] | None = None,
    effect: float = 3.0,
    effect_decay: float = 0.75,
    marker_fraction: float = 0.05,
    n_batches: int = 1,
    batch_effect: float = 0.5,
    depth: float | None = None,
    depth_spread: float = 0.3,
    dispersion: float = 0.2,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> AnnData:
    """Simulate negative binomial counts for a tree of cell types.

    Every node of the tree raises its own marker genes, and its descendants inherit them.

    Parameters
    ----------
    n_cells, n_genes
        Shape of the result.
    types
        The tree. Either children per node at each level, so that ``(3, 2)`` is three types of two
        subtypes each and ``()`` is a single population, or the finest types as dotted paths, such
        as ``["T.CD4.naive", "T.CD4.memory", "T.CD8", "B"]``.
    proportions
        Relative size of each finest type, in order. Equal by default.
    effect
        Log2 fold change of the first level's markers.
    effect_decay
        Factor by which the log2 fold change shrinks at each further level.
    marker_fraction
        Share of the genes that mark each node; less where the tree would run out of genes.
    n_batches
        Number of batches, to which cells are assigned at random.
    batch_effect
        Standard deviation of each gene's log2 fold change in each batch.
    depth
        Median counts per cell. Twice the number of genes by default, up to 2,000.
    depth_spread
        Standard deviation of the cells' natural log depth.
    dispersion
        A count of mean ``m`` has variance ``m + dispersion * m**2``.
    random_state
        Seed.
    n_jobs
        Threads; the result does not depend on them.

    Returns
    -------
    Cells in random order, with float32 CSR counts in ``X`` and these columns:

    ``obs["level_1"]``, ``obs["level_2"]`` ...
        The type at each level, coarse to fine. A shallow type repeats.
    ``obs["label"]``
        The finest type.
    ``obs["batch"]``
        The batch, if there are several.
    ``var["marker_of"]``
        The node that a gene marks, or ``""``.

    Examples
    --------
    >>> adata = nested_counts(90, 50, types=["T.CD4", "T.CD8", "B"])
    >>> adata.obs["level_1"].value_counts().to_dict()
    {'T': 60, 'B': 30}
    """
    depth = min(2 * n_genes, 2000) if depth is None else depth
    for name, value in [
        ("n_cells", n_cells),
        ("n_genes", n_genes),
        ("n_batches", n_batches),
        ("depth", depth),
        ("dispersion", dispersion),
        ("marker_fraction", marker_fraction),
    ]:
        if not 0 < value < np.inf:
            raise ValueError(f"{name}={value!r} must be a positive number.")
    paths = _type_paths(types)
    rng = np.random.default_rng(random_state)
    cell_type = rng.permutation(
        np.repeat(np.arange(len(paths)), _type_sizes(n_cells, len(paths), proportions))
    )
    log_means, marker_of = _type_profiles(
        paths, n_genes, effect, effect_decay, marker_fraction, rng
    )
    batch = rng.permutation(np.arange(n_cells) % n_batches)
    shifts = rng.normal(0, batch_effect if n_batches > 1 else 0, (n_batches, n_genes))
    profiles = np.exp2(log_means[:, None] + shifts).reshape(-1, n_genes)
    profiles /= profiles.sum(axis=1, keepdims=True)
    if not np.isfinite(profiles).all():
        raise ValueError(
            f"effect={effect!r}, effect_decay={effect_decay!r} and batch_effect={batch_effect!r} "
            "must give finite fold changes."
        )
    depths = depth * rng.lognormal(0, depth_spread, n_cells)
    counts = _counts(profiles, cell_type * n_batches + batch, depths, dispersion, rng, n_jobs)

    obs = pd.DataFrame(index=[f"cell_{i}" for i in range(n_cells)])
    for level in range(1, max(map(len, paths)) + 1):
        obs[f"level_{level}"] = pd.Categorical([".".join(p[:level]) for p in paths])[cell_type]
    obs["label"] = pd.Categorical([".".join(path) or "A" for path in paths])[cell_type]
    if n_batches > 1:
        obs["batch"] = pd.Categorical([f"batch_{i + 1}" for i in range(n_batches)])[batch]
    var = pd.DataFrame(
        {"marker_of": pd.Categorical(marker_of)}, index=[f"Gene{i + 1}" for i in range(n_genes)]
    )
    return AnnData(counts, obs=obs, var=var)


def _type_paths(types: Sequence[int] | Sequence[str]) -> list[tuple[str, ...]]:
    """The names on the way from the root to each finest type."""
    if not np.iterable(types) or isinstance(types, str):
        raise ValueError(f"types={types!r} must be a sequence, such as ({types!r},).")
    if all(isinstance(width, Integral) and int(width) > 0 for width in types):
        names = [
            [str(i + 1) if level else chr(ord("A") + i % 26) * (i // 26 + 1) for i in range(width)]
            for level, width in enumerate(map(int, types))
        ]
        return list(product(*names))
    if not all(isinstance(path, str) and path for path in types):
        raise ValueError(f"types={types!r} must be positive integers, or paths such as 'T.CD4'.")
    paths = [tuple(str(path).split(".")) for path in types]
    inner = {path[:level] for path in paths for level in range(len(path))}
    if len(set(paths) - inner) < len(paths):
        raise ValueError(f"types={types!r} must list only the finest types, each of them once.")
    return paths


def _type_sizes(n_cells: int, n_types: int, proportions: Sequence[float] | None) -> np.ndarray:
    shares = np.ones(n_types) if proportions is None else np.asarray(proportions, dtype=float)
    if shares.shape != (n_types,) or not (np.isfinite(shares) & (shares > 0)).all():
        raise ValueError(
            f"proportions={proportions!r} must be {n_types} positive numbers, one per finest type."
        )
    sizes = np.diff(np.rint(shares.cumsum() / shares.sum() * n_cells).astype(int), prepend=0)
    if not sizes.all():
        raise ValueError(f"n_cells={n_cells} leaves a type without cells; simulate more cells.")
    return sizes


def _type_profiles(
    paths: list[tuple[str, ...]],
    n_genes: int,
    effect: float,
    effect_decay: float,
    marker_fraction: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Log2 mean of each gene in each finest type, and the node that each gene marks."""
    nodes = list(dict.fromkeys(path[: i + 1] for path in paths for i in range(len(path))))
    if len(nodes) > n_genes:
        raise ValueError(f"n_genes={n_genes} must be at least {len(nodes)}, one for each node.")
    n_markers = min(max(round(marker_fraction * n_genes), 1), n_genes // max(len(nodes), 1))
    log_means = np.tile(rng.normal(0, 1.5, n_genes), (len(paths), 1))
    marker_of = np.full(n_genes, "", dtype=object)
    markers = rng.permutation(n_genes)[: len(nodes) * n_markers].reshape(-1, n_markers)
    for node, genes in zip(nodes, markers, strict=True):
        below = np.flatnonzero([path[: len(node)] == node for path in paths])
        log_means[np.ix_(below, genes)] += effect * effect_decay ** (len(node) - 1)
        marker_of[genes] = ".".join(node)
    return log_means, marker_of


def _counts(
    profiles: np.ndarray,
    profile_of: np.ndarray,
    depths: np.ndarray,
    dispersion: float,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> csr_matrix:
    """Draw the matrix block by block, growing it in place so that it is never held twice."""
    n_cells, n_genes = len(depths), profiles.shape[1]
    step = max(BLOCK_ENTRIES // n_genes, 1)
    starts = range(0, n_cells, step)

    def draw(block: tuple[int, np.random.Generator]) -> tuple[np.ndarray, ...]:
        rows = slice(block[0], block[0] + step)
        return _draw_rows(profiles, profile_of[rows], depths[rows], 1 / dispersion, block[1])

    data, indices, lengths = np.empty(0, np.float32), np.empty(0, np.int32), [np.zeros(1, int)]
    blocks = zip(starts, rng.spawn(len(starts)), strict=True)
    for values, genes, row_lengths in thread_map(draw, blocks, n_jobs=n_jobs):
        for whole, part in [(data, values), (indices, genes)]:
            filled = len(whole)
            whole.resize(filled + len(part), refcheck=False)
            whole[filled:] = part
        lengths.append(row_lengths)
    return csr_matrix((data, indices, np.concatenate(lengths).cumsum()), (n_cells, n_genes))


@kernel
def _draw_rows(
    profiles: np.ndarray,
    profile_of: np.ndarray,
    depths: np.ndarray,
    shape: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Negative binomial rows by inversion: their nonzero values, genes and lengths."""
    n_genes = profiles.shape[1]
    values = np.empty(len(depths) * n_genes, np.float32)
    genes = np.empty(len(values), np.int32)
    lengths = np.zeros(len(depths), np.int64)
    filled = 0
    for cell in range(len(depths)):
        for gene in range(n_genes):
            mean = depths[cell] * profiles[profile_of[cell], gene]
            if mean > MAX_INVERTED_MEAN:
                count = rng.poisson(rng.gamma(shape, mean / shape))
            else:
                left = rng.random()
                if left < 1 - mean:  # a bound on the chance of zero, which spares the power
                    continue
                ratio = mean / (mean + shape)
                chance = (1 - ratio) ** shape
                count = 0
                while left > chance > 0:
                    left -= chance
                    chance *= ratio * (count + shape) / (count + 1)
                    count += 1
            if count:
                values[filled] = count
                genes[filled] = gene
                filled += 1
                lengths[cell] += 1
    return values[:filled], genes[:filled], lengths
