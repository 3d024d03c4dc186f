import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyceitea import datasets
from pyceitea.datasets import _counts


def test_counts_are_sparse_whole_numbers_with_nested_labels():
    adata = datasets.nested_counts(240, 100, types=(3, 2, 2))
    assert adata.shape == (240, 100)
    assert adata.X.format == "csr"
    assert adata.X.has_canonical_format
    assert (adata.X.data >= 1).all()
    assert (adata.X.data % 1 == 0).all()
    assert adata.obs.nunique().to_dict() == {"level_1": 3, "level_2": 6, "level_3": 12, "label": 12}
    assert (adata.obs.groupby("level_3", observed=True)["level_1"].nunique() == 1).all()


def test_unbalanced_tree_with_a_rare_type():
    obs = datasets.nested_counts(
        200, 50, types=["T.CD4.naive", "T.CD4.memory", "T.CD8", "B"], proportions=[50, 30, 19, 1]
    ).obs
    assert obs["level_2"].value_counts().to_dict() == {"T.CD4": 160, "T.CD8": 38, "B": 2}
    assert set(obs["level_3"]) == {"T.CD4.naive", "T.CD4.memory", "T.CD8", "B"}


def test_no_types():
    adata = datasets.nested_counts(50, 20, types=())
    assert adata.obs.nunique().to_dict() == {"label": 1}
    assert (adata.var["marker_of"] == "").all()


@pytest.mark.parametrize("mean", [0.05, 0.9, 8, 60])
def test_counts_follow_the_negative_binomial(mean):
    adata = datasets.nested_counts(20_000, 1, types=(), depth=mean, depth_spread=0, dispersion=0.5)
    counts = np.sort(adata.X.toarray().ravel())
    grid = np.arange(counts.max())
    observed = np.searchsorted(counts, grid, side="right") / len(counts)
    assert observed == pytest.approx(stats.nbinom.cdf(grid, 2, 2 / (2 + mean)), abs=0.012)


@pytest.mark.parametrize(("node", "sibling", "change"), [("A", "B", 2), ("A.1", "A.2", 1)])
def test_markers_have_the_stated_fold_change(node, sibling, change):
    adata = datasets.nested_counts(2000, 200, types=(2, 2), effect=2, effect_decay=0.5)
    inside, outside = (
        adata.X[adata.obs["label"].str.startswith(name).to_numpy()].mean(axis=0).A1
        for name in (node, sibling)
    )
    changes = pd.Series(np.log2(inside / outside)).groupby(adata.var["marker_of"].to_numpy())
    assert changes.median()[node] - changes.median()[""] == pytest.approx(change, abs=0.15)


def test_batches_shift_genes():
    adata = datasets.nested_counts(2000, 200, types=(), n_batches=2, batch_effect=1)
    first, second = (
        adata.X[(adata.obs["batch"] == name).to_numpy()].mean(axis=0).A1
        for name in ("batch_1", "batch_2")
    )
    assert np.log2(first / second).std() == pytest.approx(np.sqrt(2), abs=0.2)


def test_counts_depend_on_the_seed_alone(monkeypatch):
    monkeypatch.setattr(_counts, "BLOCK_ENTRIES", 700)
    one, three, other = (
        datasets.nested_counts(100, 50, random_state=seed, n_jobs=n_jobs).X.toarray()
        for seed, n_jobs in [(1, 1), (1, 3), (2, 1)]
    )
    assert np.array_equal(one, three)
    assert not np.array_equal(one, other)
    assert len(np.unique(one, axis=0)) == 100


def test_pbmc():
    adata = datasets.pbmc()
    assert adata.shape == (700, 765)
    assert adata.obs["bulk_labels"].nunique() == 10


@pytest.mark.parametrize(
    ("definition", "noise", "within", "between"),
    [("strong", 0, 0.9, 0.03), ("weak", 0, 0.7, 0.075), ("weak", 0.1, 0.692, 0.092)],
)
def test_block_model_densities(definition, noise, within, between):
    graph, blocks = datasets.block_model(600, 30, definition=definition, noise=noise)
    weights = graph.toarray()
    same = blocks[:, None] == blocks
    assert len(set(blocks)) == 30
    assert np.array_equal(weights, weights.T)
    assert not weights.diagonal().any()
    assert (weights[same & ~np.eye(600, dtype=bool)] > 0).mean() == pytest.approx(within, abs=0.04)
    assert (weights[~same] > 0).mean() == pytest.approx(between, abs=0.004)
    assert (graph.data.mean(), graph.data.var()) == pytest.approx((1 / 2, 1 / 24), rel=0.03)


def test_nested_weights_grow_tenfold_per_level():
    graph, levels = datasets.nested_block_model(200, (2, 5, 12))
    assert levels.nunique().tolist() == [2, 5, 12]
    assert len(levels.drop_duplicates()) == 12
    edges = graph.tocoo()
    shared = (levels.to_numpy()[edges.row] == levels.to_numpy()[edges.col]).sum(axis=1)
    means = pd.Series(edges.data).groupby(shared).mean()
    assert means.tolist() == pytest.approx([0.5, 0.5, 5, 50], rel=0.15)


@pytest.mark.parametrize(
    ("simulate", "options"),
    [
        (datasets.nested_counts, {"n_cells": 3}),
        (datasets.nested_counts, {"n_genes": 4}),
        (datasets.nested_counts, {"types": 3}),
        (datasets.nested_counts, {"types": (2, 0)}),
        (datasets.nested_counts, {"types": ["T", "T.CD4"]}),
        (datasets.nested_counts, {"proportions": [1, 2]}),
        (datasets.nested_counts, {"dispersion": 0}),
        (datasets.nested_counts, {"effect": np.nan}),
        (datasets.block_model, {"n_vertices": 10**6}),
        (datasets.block_model, {"n_blocks": 201}),
        (datasets.block_model, {"definition": "medium"}),
        (datasets.block_model, {"noise": 2}),
        (datasets.nested_block_model, {"n_blocks": (10, 2)}),
    ],
)
def test_bad_options_are_named(simulate, options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}="):
        simulate(**options)
