"""The flat partition of lowest entropy, by either solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from .distances import as_similarities
from .graph import renumber
from .local import local_partition
from .options import as_seed, check_choice


@dataclass(frozen=True)
class Solver:
    """A solver with its settings. Calling it partitions a validated graph."""

    name: str = "local"
    objective: str = "topological"
    seed: int = 0
    n_jobs: int | None = None
    betas: Sequence[float] | None = None
    n_eigenvectors: int | None = None
    small: int = 2000
    """The most vertices for which the local solver makes several starts."""

    def __post_init__(self) -> None:
        check_choice("solver", self.name, ("local", "spectral"))
        check_choice("objective", self.objective, ("topological", "structural"))
        if self.name == "local" and not (self.betas is None and self.n_eigenvectors is None):
            raise ValueError("betas and n_eigenvectors need solver='spectral'.")

    def __call__(self, graph: sparse.csr_matrix) -> np.ndarray:
        structural = self.objective == "structural"
        if graph.nnz == 0:
            return np.arange(graph.shape[0], dtype=np.int32)
        if self.name == "local":
            return local_partition(
                graph, structural=structural, small=self.small, seed=self.seed, n_jobs=self.n_jobs
            )
        from .spectral import spectral_partition

        return renumber(
            spectral_partition(
                graph,
                structural=structural,
                betas=self.betas,
                n_eigenvectors=self.n_eigenvectors,
                n_jobs=self.n_jobs,
            )
        )


def partition(
    graph: Any,
    solver: Literal["local", "spectral"] = "local",
    objective: Literal["topological", "structural"] = "topological",
    random_state: Any = 0,
    *,
    betas: Sequence[float] | None = None,
    n_eigenvectors: int | None = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Find a flat partition of low entropy.

    On a neighbour graph of cells this gives small groups of about 30 cells, not cell types. For
    those, use :class:`CeiTEA` or :func:`pyceitea.tl.hierarchy`.

    Parameters
    ----------
    graph
        Square matrix of non-negative similarities, dense or sparse.
    solver
        ``"local"`` makes multilevel local moves, in linear time. ``"spectral"`` is the paper's
        solver, for small graphs.
    objective
        The entropy to minimise.
    random_state
        Seed of the local solver's starts.
    betas
        The spectral solver's sweep; by default 0.01, 0.02 ... 2.
    n_eigenvectors
        Splits that the spectral solver keeps per beta; by default 10, or all up to 100 vertices.
    n_jobs
        Threads. The result does not depend on them.

    Returns
    -------
    One integer label per vertex, from 0.

    Examples
    --------
    >>> import numpy as np
    >>> partition(np.kron(np.eye(2), np.ones((3, 3)))).tolist()
    [0, 0, 0, 1, 1, 1]
    """
    solve = Solver(solver, objective, as_seed(random_state), n_jobs, betas, n_eigenvectors)
    return solve(as_similarities(graph))
