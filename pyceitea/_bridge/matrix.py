"""An R assay as a matrix of cells by genes, read only when it is needed."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from anndata.abc import CSRDataset
from scipy import sparse

from .._core.blocks import as_block

CELLS_PER_READ = 1024


@CSRDataset.register  # so that AnnData takes it as X, and leaves it unread
class Assay:
    """``read`` fetches the cells at some positions from R.

    What R holds in memory is copied once, at the first use. A delayed assay is read again for
    every pass, so that it is never held whole.
    """

    format = "csr"
    dtype = np.dtype(np.float32)

    def __init__(
        self, shape: tuple[int, int], read: Callable[[np.ndarray], Any], *, delayed: bool
    ) -> None:
        self.shape = shape
        self._read = read
        self._delayed = delayed
        self._whole: sparse.csr_matrix | None = None
        self._lock = threading.Lock()

    def _fetch(self, cells: np.ndarray) -> sparse.csr_matrix:
        starts = range(0, max(len(cells), 1), CELLS_PER_READ)
        parts = [as_block(self._read(cells[start : start + CELLS_PER_READ])) for start in starts]
        return sparse.vstack(parts, format="csr")

    def to_memory(self) -> sparse.csr_matrix:
        with self._lock:
            if self._whole is None:
                self._whole = self._fetch(np.arange(self.shape[0]))
            return self._whole

    def __getitem__(self, index: Any) -> Any:
        if not self._delayed:
            return self.to_memory()[index]
        rows, *columns = index if isinstance(index, tuple) else (index,)
        block = self._fetch(np.arange(self.shape[0])[rows].ravel())
        return block[:, columns[0]] if columns else block
