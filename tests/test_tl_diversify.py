import anndata as ad
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import pyceitea as ct


@pytest.fixture
def coarse():
    """Counts of three lineages with subtypes, whose stored PCA shows only the lineages."""
    adata = ct.datasets.nested_counts(400, 300, types=["A.1", "A.2", "B.1", "B.2", "C"])
    lineage = np.eye(8)[adata.obs["level_1"].cat.codes]
    adata.obsm["X_pca"] = 10 * lineage + np.random.default_rng(0).normal(size=lineage.shape)
    ct.tl.hierarchy(adata)
    return adata


def test_every_branch_is_embedded_afresh_until_nothing_is_supported(coarse):
    assert coarse.obs["ceitea"].nunique() == 3
    ct.tl.diversify(coarse)
    assert ari(coarse.obs["label"], coarse.obs["ceitea"]) == 1
    tree = ct.get.hierarchy(coarse)
    assert [len(set(tree.cut(n_clusters=k))) for k in range(1, 12)] == list(range(1, 12))
    assert ari(coarse.obs["level_1"], tree.cut(level=1)) == 1
    assert ct.tl.diversify(coarse, copy=True).obs["ceitea"].equals(coarse.obs["ceitea"])


@pytest.mark.parametrize("node", ["C1", "C2"])
def test_other_nodes_keep_their_ids_and_cells(coarse, node):
    ct.tl.rename(coarse, {node: "chosen"})
    before = ct.get.hierarchy(coarse)
    ct.tl.diversify(coarse, "chosen")
    after = ct.get.hierarchy(coarse)
    for other in before.nodes.index[~before.nodes.index.str.startswith(f"{node}.")]:
        assert after.members(other).tolist() == before.members(other).tolist()
    assert set(after.cut()[after.members("chosen")]) == {f"{node}.1", f"{node}.2"}


def test_a_batch_correction_is_never_undone():
    adata = ct.datasets.nested_counts(480, 300, types=(), n_batches=12, batch_effect=1.0)
    uncorrected = ct.tl.hierarchy(adata, copy=True)
    assert uncorrected.obs["ceitea"].nunique() > 6
    adata.obsm["X_pca"] = uncorrected.obsm["X_ceitea"]
    adata.obsm["X_harmony"] = np.random.default_rng(0).normal(size=(480, 20))
    ct.tl.hierarchy(adata)
    ct.tl.diversify(adata)
    assert set(adata.obs["ceitea"]) == {"C"}


def test_a_users_embedding_of_one_branch(coarse, blobs):
    cells = ct.get.hierarchy(coarse).members("C3")
    coarse.obsm["branch"] = np.full((400, 10), np.nan)
    coarse.obsm["branch"][cells], types = blobs([30, len(cells) - 30])
    ct.tl.diversify(coarse, "C3", use_rep="branch")
    assert ari(types, coarse.obs["ceitea"].iloc[cells]) == 1
    with pytest.raises(ValueError, match="'branch' has NaN"):
        ct.tl.diversify(coarse, "C1", use_rep="branch")


def test_the_papers_threshold_decides_when_to_stop():
    graph, _ = ct.datasets.nested_block_model(100, (2, 4), random_state=0)
    adata = ad.AnnData(shape=(100, 0), obsp={"graph": graph})
    ct.tl.hierarchy(adata, method="paper", solver="local")
    ct.tl.collapse(adata, ["C1", "C2"])
    counts = [
        ct.tl.diversify(adata, threshold=threshold, copy=True).obs["ceitea"].nunique()
        for threshold in (-10, -0.2, 0)
    ]
    assert 2 == counts[0] < counts[1] <= counts[2]


def test_curation_inside_a_branch_is_not_lost(coarse):
    ct.tl.rename(coarse, {"C2": "kept"})
    with pytest.raises(ValueError, match="lose the name or exclusion of C2"):
        ct.tl.diversify(coarse, "C")
