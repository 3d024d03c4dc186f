import anndata
import numpy as np
import pandas as pd
import pytest
from embedded_r import holds_in_r, in_r, needs_r
from scipy import sparse

import pyceitea as ct

SCE = """
counts <- matrix(1:12, 3, dimnames = list(c("g1", "g2", "g3"), c("a", "b", "c", "d")))
x <- SingleCellExperiment(list(counts = counts, logcounts = log2(counts + 1)))
"""


@pytest.fixture(scope="module")
def clustered():
    needs_r()
    adata = ct.datasets.nested_counts(200, 60)
    values = np.log1p(adata.X.toarray())
    adata.obsm["X_pca"] = np.linalg.svd(values - values.mean(0), full_matrices=False)[0][:, :6]
    ct.tl.hierarchy(adata, use_rep="X_pca")
    # Like an h5ad file, R keeps no name for a column's categories.
    leaves = adata.obs["ceitea_leaf"].cat
    adata.obs["ceitea_leaf"] = leaves.rename_categories(list(leaves.categories))
    return adata


@pytest.fixture
def adata(clustered):
    return clustered.copy()


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def test_every_slot_survives(adata):
    adata.raw = adata
    adata = adata[:, :50].copy()
    adata.layers["log"] = np.log1p(adata.X.toarray())
    adata.obsm["protein"] = pd.DataFrame({"CD3": 1.5, "CD4": 2.5}, adata.obs_names)
    adata.varm["PCs"] = np.arange(100.0).reshape(50, 2)
    adata.obsp["distances"] = sparse.random(200, 200, 0.02, "csr", rng=0)
    adata.varp["links"] = sparse.random(50, 50, 0.1, "csr", rng=0)
    sce = ct.r.to_sce(adata)
    holds_in_r(
        sce,
        "validObject(x, test = TRUE)",
        "assayNames(x) == c('counts', 'log')",
        "is(counts(x), 'dgCMatrix')",
        "is.factor(as.data.frame(colData(x))[-1, ]$ceitea)",
        "metadata(x)$ceitea$params$embedding == 'PCA'",
        "rownames(reducedDim(x, 'PCA')) == colnames(x)",
    )
    back = ct.r.from_sce(sce)
    pd.testing.assert_frame_equal(back.obs, adata.obs)
    pd.testing.assert_frame_equal(back.var, adata.var)
    pd.testing.assert_frame_equal(back.obsm["protein"], adata.obsm["protein"])
    pd.testing.assert_frame_equal(back.raw.var, adata.raw.var)
    np.testing.assert_array_equal(dense(back.X), dense(adata.X))
    np.testing.assert_array_equal(dense(back.raw.X), dense(adata.raw.X))
    for slot in ("layers", "obsm", "varm", "obsp", "varp"):
        assert set(getattr(back, slot)) == set(getattr(adata, slot))
        for name, values in getattr(adata, slot).items():
            np.testing.assert_array_equal(dense(getattr(back, slot)[name]), dense(values))
    assert set(back.uns) == set(adata.uns)
    assert back.uns["ceitea"]["params"] == adata.uns["ceitea"]["params"]


def test_the_tree_and_panel_survive_rds_and_then_h5ad(adata, tmp_path):
    panel = ct.tl.panel(adata, 5)
    ct.r.write_rds(adata, tmp_path / "cells.rds")
    ct.r.read_rds(tmp_path / "cells.rds").write_h5ad(tmp_path / "cells.h5ad")
    back = anndata.read_h5ad(tmp_path / "cells.h5ad")
    pd.testing.assert_frame_equal(ct.get.hierarchy(back).nodes, ct.get.hierarchy(adata).nodes)
    pd.testing.assert_frame_equal(ct.get.panel(back).genes, panel.genes)
    ct.tl.transfer(back, ct.get.panel(back))
    ct.tl.transfer(adata, panel)
    pd.testing.assert_frame_equal(back.obs, adata.obs)


def test_the_tree_follows_cells_that_r_subsets(adata):
    back = ct.r.from_sce(in_r("x[, 150:1]", ct.r.to_sce(adata)))
    assert list(ct.get.hierarchy(back).cut()) == list(adata.obs["ceitea"][149::-1])


def test_x_is_named_for_what_it_holds(adata):
    def names(data):
        return list(in_r("assayNames(x)", ct.r.to_sce(data)))

    adata.layers["counts"] = adata.X.copy()
    assert names(adata) == ["counts"]
    assert set(ct.r.from_sce(ct.r.to_sce(adata)).layers) == set(adata.layers)
    adata.X = adata.X * 2
    assert names(adata) == ["counts.X", "counts"]
    adata.X = adata.X.log1p()
    assert names(adata) == ["logcounts", "counts"]
    adata.X = adata.X.toarray() - 1
    assert names(adata) == ["scaled", "counts"]
    assert names(ct.r.from_sce(in_r(f"{SCE}; assayNames(x)[1] <- 'tpm'; x"))) == [
        "tpm",
        "logcounts",
    ]


def test_backed_objects_and_views_are_read(adata, tmp_path):
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for data, expected in [
        (backed, adata.X),
        (backed[:9], adata.X[:9]),
        (adata[::-2], adata.X[::-2]),
    ]:
        np.testing.assert_array_equal(dense(ct.r.from_sce(ct.r.to_sce(data)).X), dense(expected))
    backed.file.close()


@pytest.mark.filterwarnings("ignore:.*names are not unique")
def test_names_may_repeat_or_be_missing():
    needs_r()
    repeated = in_r(
        f"{SCE}; rownames(x)[2] <- 'g1'; colnames(x)[2] <- 'a'; reducedDim(x) <- diag(4); x"
    )
    back = ct.r.from_sce(ct.r.to_sce(ct.r.from_sce(repeated)))
    assert (list(back.obs_names), list(back.var_names)) == (list("aacd"), ["g1", "g1", "g3"])
    bare = ct.r.from_sce(in_r("SummarizedExperiment(matrix(1:6, 2))"))
    assert list(bare.obs_names) == ["0", "1", "2"]
    assert bare.X.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert ct.r.from_sce(ct.r.to_sce(anndata.AnnData(obs=bare.obs))).shape == (3, 0)


def test_subclasses_and_delayed_assays_are_read():
    code = """
    counts(x) <- DelayedArray::DelayedArray(as(counts, "dgCMatrix"))
    logcounts(x) <- DelayedArray::DelayedArray(counts) + 1
    x$place <- matrix(1:8, 4)
    setClass("Sub", contains = "SingleCellExperiment", representation(note = "list"),
        where = globalenv())
    new("Sub", x)
    """
    sce = in_r(SCE + code)
    with pytest.warns(UserWarning, match=r"AnnData: slot note\.$"):
        adata = ct.r.from_sce(sce)
    assert adata.X.format == "csr"
    np.testing.assert_array_equal(adata.layers["logcounts"], adata.X.toarray() + 1)
    assert adata.obsm["place"].shape == (4, 2)


def test_alternative_experiments_follow_their_cells(tmp_path):
    sce = in_r(f"{SCE}; altExp(x, 'ADT') <- x[1:2, ]; x")
    ct.r.from_sce(sce).write_h5ad(tmp_path / "cells.h5ad")
    adata = anndata.read_h5ad(tmp_path / "cells.h5ad")[["d", "a"]].copy()
    holds_in_r(ct.r.to_sce(adata), "counts(altExp(x, 'ADT')) == c(10, 11, 1, 2)")
    adata.obs_names = ["new", "a"]
    with pytest.warns(UserWarning, match="'ADT'.*lacks some cells"):
        ct.r.to_sce(adata)


def test_whatever_is_left_out_is_named(adata):
    adata.uns["model"] = object()
    adata.obsm["cube"] = np.zeros((200, 2, 2))
    with pytest.warns(UserWarning, match=r"obsm\['cube'\], uns\['model'\]"):
        ct.r.to_sce(adata)
    code = """
    reducedDim(x, "PCA") <- structure(diag(4), rotation = 1)
    colPair(x, "knn") <- SelfHits(1:2, 3:4, nnode = 4, x = c(5, 6), kind = "a")
    rowRanges(x) <- setNames(GRanges("1", IRanges(1:3, 9)), rownames(x))
    metadata(x)$fit <- lm(1:3 ~ 1)
    x
    """
    with pytest.warns(UserWarning, match=r"rotation of .*kind of .*rowRanges, metadata\$fit"):
        back = ct.r.from_sce(in_r(SCE + code))
    assert back.obsp["knn"][1, 3] == 6


def test_seurat_gives_its_measured_assay_and_its_tree(adata):
    code = """
    rownames(x) <- gsub("_", "-", rownames(x))
    s <- SeuratObject::CreateSeuratObject(counts(x), meta.data = as.data.frame(colData(x)))
    s[["SCT"]] <- SeuratObject::CreateAssayObject(counts(x)[1:5, ] * 2)
    s <- SeuratObject::SetAssayData(s, "data", log1p(counts(x)))
    s <- SeuratObject::SetAssayData(s, "scale.data", as.matrix(counts(x)[1:3, ]))
    points <- reducedDim(x)
    colnames(points) <- paste0("PC_", 1:6)
    s[["pca"]] <- SeuratObject::CreateDimReducObject(points, key = "PC_", assay = "RNA")
    s@graphs$RNA_snn <- SeuratObject::as.Graph(Matrix::crossprod(counts(x)) + 0)
    s@misc <- metadata(x)
    s@misc$ceitea$params$embedding <- "pca"
    SeuratObject::DefaultAssay(s) <- "SCT"
    s
    """
    seurat = in_r(code, ct.r.to_sce(adata), "SeuratObject")
    with pytest.warns(UserWarning, match=r"AnnData: scale.data of assay 'RNA'\.$"):
        back = ct.r.from_sce(seurat)
    counts = adata.X.toarray().astype(float)
    np.testing.assert_array_equal(back.X.toarray(), counts)
    np.testing.assert_allclose(back.layers["logcounts"].toarray(), np.log1p(counts))
    np.testing.assert_array_equal(back.obsp["RNA_snn"].toarray(), counts @ counts.T)
    np.testing.assert_array_equal(back.obsm["X_pca"], adata.obsm["X_pca"])
    assert back.uns["altExps"]["SCT"].shape == (200, 5)
    assert back.uns["ceitea"]["params"]["embedding"] == "X_pca"
    assert list(ct.get.hierarchy(back).cut()) == list(adata.obs["ceitea"])


def test_the_users_converters_and_definitions_change_nothing(adata):
    import anndata2ri

    in_r("assign('lapply', function(...) stop('masked'), globalenv())")
    try:
        with anndata2ri.converter.context():
            back = ct.r.from_sce(ct.r.to_sce(adata))
    finally:
        in_r("rm('lapply', envir = globalenv())")
    pd.testing.assert_frame_equal(back.obs, adata.obs)


def test_spatial_experiments_keep_their_coordinates():
    code = "SpatialExperiment::SpatialExperiment(list(counts), spatialCoords = diag(4)[, 1:2])"
    adata = ct.r.from_sce(in_r(SCE + code, 0, "SpatialExperiment"))
    np.testing.assert_array_equal(adata.obsm["spatial"], np.eye(4)[:, :2])
