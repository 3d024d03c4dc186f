import anndata
import numpy as np
import pytest
from embedded_r import in_r, needs_r

import pyceitea as ct


@pytest.fixture
def adata():
    needs_r()
    return anndata.AnnData(np.eye(3))


def test_a_file_is_replaced_only_when_asked(adata, tmp_path):
    path = tmp_path / 'a "quoted" é.rds'
    ct.r.write_rds(adata, path)
    with pytest.raises(ValueError, match="already exists"):
        ct.r.write_rds(adata[:2], path)
    assert in_r("is(readRDS(x), 'SingleCellExperiment')", str(path))[0]
    assert ct.r.read_rds(path).n_obs == 3
    ct.r.write_rds(adata[:2], path, overwrite=True)
    assert ct.r.read_rds(path).n_obs == 2
    assert list(tmp_path.iterdir()) == [path]


def test_files_that_hold_no_cells_are_refused_with_the_cause(adata, tmp_path):
    path = tmp_path / "cells.rds"
    with pytest.raises(ValueError, match=r"cells\.rds"):
        ct.r.read_rds(path)
    ct.r.write_rds(adata, path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ValueError, match="R cannot read"):
        ct.r.read_rds(path)
    in_r("save(x, file = x)", str(path))
    with pytest.raises(ValueError, match=r"saveRDS\(\), not save\(\)"):
        ct.r.read_rds(path)
    in_r("saveRDS(list(1), x)", str(path))
    with pytest.raises(ValueError, match="class 'list'"):
        ct.r.read_rds(path)
    in_r(
        "object <- structure(1, class = structure('New', package = 'absent'))\n"
        "writeBin(serialize(asS4(object), NULL), x)",
        str(path),
    )
    with pytest.raises(ImportError, match=r'BiocManager::install\("absent"\)'):
        ct.r.read_rds(path)
