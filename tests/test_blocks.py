"""Every kind of matrix gives the same blocks."""

import anndata
import dask
import dask.array as da
import numpy as np
import pytest
from scipy import sparse

from pyceitea._core.blocks import BLOCK_ROWS, as_block, map_blocks, sum_blocks

N_ROWS = 2 * BLOCK_ROWS + 17


@pytest.fixture(scope="module")
def values():
    rng = np.random.default_rng(0)
    return rng.poisson(0.4, (N_ROWS, 12)) * rng.random((N_ROWS, 12))


def chunked(values, chunks, kind):
    return da.from_array(values, chunks=chunks).map_blocks(kind, meta=kind((0, 0)))


def backed(values, kind, folder):
    anndata.AnnData(kind(values)).write_h5ad(folder / "cells.h5ad")
    return anndata.read_h5ad(folder / "cells.h5ad", backed="r").X


FORMS = {
    "dense": lambda values, _: values,
    "fortran": lambda values, _: np.asfortranarray(values),
    "csr": lambda values, _: sparse.csr_matrix(values),
    "csc_array": lambda values, _: sparse.csc_array(values),
    "coo": lambda values, _: sparse.coo_matrix(values),
    "backed_dense": lambda values, folder: backed(values, np.asarray, folder),
    "backed_csr": lambda values, folder: backed(values, sparse.csr_matrix, folder),
    "backed_csc": lambda values, folder: backed(values, sparse.csc_matrix, folder),
    "dask_dense": lambda values, _: da.from_array(values, chunks=(1000, 5)),
    "dask_one_chunk": lambda values, _: da.from_array(values, chunks=-1),
    "dask_csr": lambda values, _: chunked(values, (700, -1), sparse.csr_matrix),
    "dask_csr_array": lambda values, _: chunked(values, (3000, -1), sparse.csr_array),
    "dask_csc": lambda values, _: chunked(values, (-1, 5), sparse.csc_matrix),
}


@pytest.mark.parametrize("form", FORMS)
def test_blocks_are_the_same_rows_in_the_same_form(form, values, tmp_path):
    found = list(map_blocks(lambda block, rows: (block, rows), FORMS[form](values, tmp_path)))
    assert [(rows.start, rows.stop) for _, rows in found] == [
        (0, BLOCK_ROWS),
        (BLOCK_ROWS, 2 * BLOCK_ROWS),
        (2 * BLOCK_ROWS, N_ROWS),
    ]
    for block, rows in found:
        expected = sparse.csr_matrix(values[rows].astype(np.float32))
        assert isinstance(block, sparse.csr_matrix)
        for part in ("data", "indices", "indptr"):
            np.testing.assert_array_equal(
                getattr(block, part), getattr(expected, part), strict=True
            )


def test_sums_are_identical_on_any_threads_and_scheduler(values):
    def moments(block, rows):
        dense = block.toarray()
        return dense.sum(axis=0), dense.T @ dense

    expected = sum_blocks(moments, values, n_jobs=1)
    np.testing.assert_allclose(expected[1], values.T @ values, rtol=1e-4)
    lazy = da.from_array(values, chunks=(333, 7))
    found = [sum_blocks(moments, values, n_jobs=3), sum_blocks(moments, lazy, n_jobs=2)]
    with dask.config.set(scheduler="synchronous"):
        found.append(sum_blocks(moments, lazy))
    for totals, gram in found:
        np.testing.assert_array_equal(totals, expected[0])
        np.testing.assert_array_equal(gram, expected[1])


def test_a_dask_array_is_read_once_and_only_as_results_are_taken():
    read = []

    def chunk(block_id):
        read.append(block_id[0])
        return np.ones((BLOCK_ROWS, 1))

    lazy = da.map_blocks(chunk, chunks=((BLOCK_ROWS,) * 20, (1,)), meta=np.empty((0, 0)))
    results = map_blocks(lambda block, rows: block.nnz, lazy, n_jobs=1)
    assert next(results) == BLOCK_ROWS
    assert len(read) < 10
    assert sum(results) == 19 * BLOCK_ROWS
    assert sorted(read) == list(range(20))


def test_repeated_and_zero_entries_are_settled_without_changing_the_input():
    matrix = sparse.csr_matrix((np.float32([1, 0, 2]), [1, 0, 1], [0, 3]), shape=(1, 2))
    block = as_block(matrix)
    assert (list(block.indices), list(block.data)) == ([1], [3])
    assert (list(matrix.indices), list(matrix.data)) == ([1, 0, 1], [1, 0, 2])


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, da.from_array])
def test_values_that_are_not_finite_are_refused(kind, bad):
    with pytest.raises(ValueError, match="NaN or infinite"):
        sum_blocks(lambda block, rows: 0, kind(np.array([[1.0, bad]])))


def test_a_dask_array_of_unknown_length_names_the_fix():
    lazy = da.ones((4, 2))
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        sum_blocks(lambda block, rows: 0, lazy[lazy[:, 0] > 0])
