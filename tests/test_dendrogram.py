import anndata as ad
import numpy as np
import pytest
from drawn import blood, figures  # noqa: F401
from scipy.cluster.hierarchy import is_valid_linkage

import pyceitea as ct


@pytest.mark.parametrize("column", ["ceitea", "ceitea_level_1"])
def test_scanpy_follows_the_tree_after_saving(column, tmp_path):
    import scanpy as sc

    adata = blood()
    ct.tl.rename(adata, {"C1.2": "shared", "C3": "shared", "C2.2": "A"})
    adata.write_h5ad(tmp_path / "cells.h5ad")
    adata = ad.read_h5ad(tmp_path / "cells.h5ad")
    axes = sc.pl.dotplot(adata, ["T_0", "B_0"], column, dendrogram=True, show=False)
    expected = ["C1.1", "shared", "C2.1", "A"] if column == "ceitea" else ["C1", "C2", "shared"]
    assert [label.get_text() for label in axes["mainplot_ax"].get_yticklabels()] == expected
    assert len(axes["group_extra_ax"].lines) == len(expected) - 1


def test_a_multiway_split_is_at_one_height():
    entry = blood().uns["dendrogram_ceitea"]
    links = np.hstack([entry["dendrogram_info"][name] for name in ("icoord", "dcoord")])
    assert sorted(links.tolist()) == [
        [5, 5, 15, 15, 0, 1, 1, 0],
        [10, 10, 30, 30, 1, 2, 2, 1],
        [25, 25, 35, 35, 0, 1, 1, 0],
        [30, 30, 45, 45, 1, 2, 2, 0],
    ]
    assert is_valid_linkage(entry["linkage"])


def test_a_shared_name_stands_at_its_largest_node():
    adata = blood()
    ct.tl.rename(adata, {"C2.2": "shared", "C1.2": "shared"})
    adata = adata[(adata.obs["type"] != "T.CD8") | (np.arange(adata.n_obs) % 5 == 0)].copy()
    ct.tl.cut(adata)
    entry = adata.uns["dendrogram_ceitea"]
    assert entry["categories_ordered"] == ["C1.1", "C2.1", "shared", "C3"]
    ordered = adata.obs["ceitea"].cat.categories[entry["categories_idx_ordered"]]
    assert list(ordered) == entry["categories_ordered"]


def test_one_cluster_has_no_dendrogram():
    adata = blood()
    ct.tl.collapse(adata, "C")
    assert "dendrogram_ceitea" not in adata.uns
