"""Files of each released format version open whole. They hold simulated cells."""

from pathlib import Path

import anndata
import pandas as pd
import pytest
from embedded_r import needs_r

import pyceitea as ct

VERSION_1 = Path(__file__).parent / "stored" / "1"


@pytest.fixture
def adata():
    return anndata.read_h5ad(VERSION_1 / "cells.h5ad")


def test_a_curated_tree(adata):
    tree = ct.get.hierarchy(adata)
    assert tree.to_newick() == "(('T/NK',C1.2)C1,C2.1)C;"
    assert tree.nodes.loc["C", "support"] == pytest.approx(8.0, abs=0.05)
    for column, level in (("ceitea", None), ("ceitea_level_1", 1)):
        assert list(tree.cut(level=level).astype(str)) == list(adata.obs[column].astype(str))


def test_markers_enrichment_and_evaluation(adata, tmp_path):
    assert len(ct.get.node_markers(adata, "T/NK")) == 3
    assert ct.get.enrichment(adata)["label"].tolist() == ["C1", "T/NK"]
    assert ct.get.panel_evaluation(adata).confusion().index.tolist() == ["T/NK", "C1.2", "C2.1"]
    ct.write_report(adata, tmp_path / "report.html")
    assert "Gene32" in (tmp_path / "report.html").read_text()


def test_a_panel_in_uns_and_in_files_still_labels_cells(adata):
    panel = ct.Panel.load(VERSION_1 / "panel")
    assert panel.names == ["Gene32", "Gene14", "Gene26", "Gene38", "Gene12", "Gene21"]
    for table in ("genes", "spares", "nodes", "profiles"):
        pd.testing.assert_frame_equal(getattr(ct.get.panel(adata), table), getattr(panel, table))
    ct.tl.transfer(adata, panel, key_added="again")
    known = adata.obs.dropna(subset="ceitea").astype(str)
    assert (known["again_best"] == known["ceitea"]).mean() > 0.9


def test_an_experiment_that_r_saved():
    needs_r("SingleCellExperiment")
    adata = ct.r.read_rds(VERSION_1 / "cells.rds")
    assert ct.get.hierarchy(adata).cut().value_counts().tolist() == [32, 20, 14, 13, 30, 11]
    assert ct.get.panel(adata).names[:2] == ["Gene175", "Gene161"]
