"""``tl.evaluate_panel``: honest held-out scores."""

import anndata
import numpy as np
import pandas as pd
import pytest
from marked_cells import LABELS, MARKERS, marked_cells
from sklearn.metrics import precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

import pyceitea as ct
from pyceitea._panel import scores, trials


def score(adata, genes, **options):
    options = {"labels": LABELS, "baselines": False, "sizes": [], "n_splits": 2, **options}
    return ct.tl.evaluate_panel(adata, genes, **options)


def test_a_panel_beside_its_baselines(tmp_path):
    cells = marked_cells(n_others=110)
    ct.tl.panel(cells, 4, labels=LABELS)
    result = ct.tl.evaluate_panel(cells, n_splits=2, sizes=[2, 6])
    summary = result.summary.droplevel("n_genes")
    assert list(summary.index) == ["panel", "one_vs_all", "random", "all_genes"]
    assert list(summary) == ["measured", "knn_3", "knn_5", "knn_15", "kmeans"]
    assert summary.loc["panel"].min() > 0.9 > 0.6 > summary.loc["random"].max()
    assert result.accuracy == summary.loc["panel", "measured"]
    curve = result.curve.query("method == 'panel' and score == 'measured'")
    assert curve["n_genes"].tolist() == [2, 4, 6]
    assert curve["accuracy"].is_monotonic_increasing
    assert (result.confusion().sum(axis=1) == 2 * 18).all()

    cells.write_h5ad(tmp_path / "cells.h5ad")
    stored = ct.get.panel_evaluation(anndata.read_h5ad(tmp_path / "cells.h5ad"))
    assert repr(stored) == repr(result)
    pd.testing.assert_frame_equal(stored.nodes, result.nodes)
    ct.tl.panel(cells, 5, labels=LABELS)
    with pytest.raises(ValueError, match="No evaluation"):
        ct.get.panel_evaluation(cells)


def test_a_user_s_list_is_scored_by_node_and_level(caplog):
    result = score(marked_cells(), ["cd3e", "ENSG00000000004", "MS4A1", "CD14", "CD8B"])
    assert "'CD8B' (nearest match: 'CD8A')" in caplog.text
    assert result.params["n_genes"] == 4
    top, fine = result.levels.query("score == 'measured'")["accuracy"]
    assert top > 0.98
    assert 0.7 < fine < 0.9  # nothing tells CD4 from CD8
    nodes = result.nodes.query("score == 'measured'").set_index("label")
    assert nodes.loc["T", "f1"] > 0.98 > 0.7 > nodes.loc["CD4", "f1"]
    pairs = result.predictions.query("score == 'measured'")
    literal = precision_recall_fscore_support(
        pairs["true"],
        pairs["predicted"],
        labels=["CD4", "DC"],
        average=None,
        sample_weight=pairs["n_cells"],
    )
    found = nodes.loc[["CD4", "DC"], ["precision", "recall", "f1", "n_cells"]]
    np.testing.assert_allclose(found.T.astype(float), literal)


def test_reselecting_keeps_chance_markers_from_looking_good():
    rng = np.random.default_rng(0)
    obs = pd.DataFrame({"type": list("ab") * 40}, index=map(str, range(80)))
    cells = anndata.AnnData(rng.poisson(2, (80, 1500)).astype(np.float32), obs=obs)
    panel = ct.tl.panel(cells, 15, labels="type")
    honest, flattered = (
        score(cells, panel, labels=None, n_splits=4, reselect=again).accuracy
        for again in (True, False)
    )
    assert honest < 0.62 < 0.8 < flattered


def test_the_measured_score_ignores_genes_outside_the_panel():
    cells, genes = marked_cells(), ["CD3E", "LYZ", "N0", "N1"]
    before = score(cells, genes).summary.iloc[0]
    counts = cells.X.toarray()
    counts[cells.obs["type"].isin(["CD4", "DC"]), 20:] *= 30
    cells.X = counts
    after = score(cells, genes).summary.iloc[0]
    assert after["measured"] == before["measured"]
    assert after["knn_15"] > before["knn_15"] + 0.2


def test_holding_out_donors_exposes_a_marker_of_one_donor():
    cells = marked_cells((80, 80, 0, 0, 0))
    cells.obs["donor"] = np.arange(160) % 2
    counts, is_cd4 = cells.X.toarray(), (cells.obs["type"] == "CD4").to_numpy()
    counts[:, 7] += 30 * (is_cd4 & (cells.obs["donor"] == 0))
    counts[:, 8] += 30 * (is_cd4 & (cells.obs["donor"] == 1))
    cells.X = counts
    panel = ct.tl.panel(cells, 3, labels="type", exclude=list(MARKERS))
    assert score(cells, panel, labels=None).accuracy > 0.95
    assert score(cells, panel, labels=None, donor_key="donor").summary["knn_15"].iloc[0] < 0.7


def test_threads_agree_and_large_data_is_sampled(monkeypatch):
    monkeypatch.setattr(trials, "MAX_CELLS", 200)
    cells = marked_cells((300, 300, 300, 90, 10))
    panel = ct.tl.panel(cells, 5, labels=LABELS)
    one, two = (score(cells, panel, n_jobs=n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one.curve, two.curve)
    assert one.params["n_cells"] == 3 * 60 + 30 + 10


def test_neighbours_vote_as_in_scikit_learn():
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(700, 4)), rng.integers(2, size=700)
    near = scores.nearest_classes(points[:400], codes[:400], points[400:])
    for k in scores.NEIGHBORS:
        expected = KNeighborsClassifier(k).fit(points[:400], codes[:400]).predict(points[400:])
        np.testing.assert_array_equal(scores.vote(near[:, :k]), expected)


@pytest.mark.parametrize(
    ("genes", "options", "message"),
    [
        (None, {}, "Run tl.panel first"),
        (["XYZ"], {}, "No gene of the panel"),
        ([], {}, "it is empty"),
        (["CD4"], {"sizes": [2]}, "sizes=2"),
        (["CD4"], {"n_splits": 0}, "n_splits=0"),
        (["CD4"], {"donor_key": "patient"}, "donor_key='patient'"),
        (["CD4"], {"donor_key": "one"}, "one donor"),
    ],
)
def test_bad_input_names_its_cause(genes, options, message):
    cells = marked_cells()
    cells.obs["one"] = "a"
    with pytest.raises(ValueError, match=message):
        score(cells, genes, **options)
    assert not cells.uns
