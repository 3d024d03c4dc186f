"""``ceitea run`` and ``ceitea demo``, from file to folder."""

import inspect

import anndata
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from embedded_r import needs_r
from scipy import sparse

import pyceitea as ct
from pyceitea._io.tables import read_table
from pyceitea.cli import main, run

USUAL = ["clusters.csv", "markers.csv", "nodes.csv", "report.html", "result.h5ad", "tree.nwk"]
BARE = "--no-markers --no-report --no-h5ad"


@pytest.fixture(scope="module")
def cells():
    return ct.datasets.nested_counts(240, 150, types=(2, 2))


@pytest.fixture(autouse=True)
def folder(cells, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells.write_h5ad("cells.h5ad")
    return tmp_path


def ceitea(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def files(folder):
    return sorted(path.name for path in folder.iterdir())


def test_results_are_those_of_the_library(cells, folder):
    before = (folder / "cells.h5ad").read_bytes()
    result = ceitea("run cells.h5ad -o out")
    expected = ct.tl.hierarchy(cells, copy=True)
    tree = ct.get.hierarchy(expected)
    assert files(folder / "out") == USUAL
    assert str(tree) in result.stdout
    clusters = pd.read_csv("out/clusters.csv", index_col="cell")
    assert list(clusters.index) == list(cells.obs_names)
    assert list(clusters) == ["ceitea", *(f"ceitea_level_{i + 1}" for i in range(tree.depth))]
    assert clusters.to_dict("list") == expected.obs[clusters.columns].to_dict("list")
    assert list(pd.read_csv("out/nodes.csv")["id"]) == list(tree.nodes.index)
    assert (folder / "out/tree.nwk").read_text() == tree.to_newick() + "\n"
    assert set(pd.read_csv("out/markers.csv")["node"]) >= set(clusters["ceitea"])
    saved = anndata.read_h5ad("out/result.h5ad")
    assert (saved.X != cells.X).nnz == 0
    pd.testing.assert_frame_equal(ct.get.hierarchy(saved).nodes, tree.nodes)
    assert (folder / "cells.h5ad").read_bytes() == before


def test_every_option_of_the_library_is_offered_with_its_default():
    offered = {option.name for option in run.command.params}
    parameters = inspect.signature(ct.tl.hierarchy).parameters
    assert set(parameters) - offered == {"adata", "key_added", "copy"}
    words = " ".join(ceitea("run --help").stdout.split())
    assert f"[default: {parameters['resolution'].default}]" in words


def test_a_table_with_metadata_and_options(cells):
    cells.to_df().T.to_csv("counts.csv.gz", sep=";", decimal=",")
    cells.obs[["label"]].iloc[::-1].to_csv("cells.csv")
    options = "--cells-in columns --metadata cells.csv --seed 3 --n-neighbors 8 -k 3"
    ceitea(f"run counts.csv.gz -o out --no-report {options}")
    expected = ct.tl.hierarchy(cells, random_state=3, n_neighbors=8, copy=True)
    cut = ct.get.hierarchy(expected).cut(n_clusters=3)
    assert list(pd.read_csv("out/clusters.csv")["ceitea_k3"]) == list(cut)
    assert set(pd.read_csv("out/markers.csv")["node"]) >= set(cut)
    saved = anndata.read_h5ad("out/result.h5ad")
    assert list(saved.obs["label"]) == list(cells.obs["label"])
    assert saved.uns["ceitea"]["params"]["random_state"] == 3


def test_a_graph_alone_gives_everything_but_markers(folder):
    graph, truth = ct.datasets.block_model(90, 3)
    sparse.save_npz("graph.npz", graph)
    ceitea("run graph.npz -o out")
    assert files(folder / "out") == [name for name in USUAL if name != "markers.csv"]
    found = pd.read_csv("out/clusters.csv")["ceitea"]
    np.testing.assert_array_equal(pd.factorize(found)[0], pd.factorize(np.asarray(truth))[0])


def test_an_rds_file_gives_an_rds_result(cells):
    needs_r("SingleCellExperiment")
    ct.r.write_rds(cells, "cells.rds")
    ceitea(f"run cells.rds -o out {BARE}")
    expected = list(ct.tl.hierarchy(cells, copy=True).obs["ceitea"])
    assert list(pd.read_csv("out/clusters.csv")["ceitea"]) == expected
    assert list(ct.get.hierarchy(ct.read("out/result.rds")).cut()) == expected


def test_names_go_to_the_tree_that_the_user_saw(folder):
    ceitea("run cells.h5ad -o first --seed 5 --n-neighbors 7 --no-markers --no-report")
    first = read_table("first/clusters.csv")["ceitea"]
    named, dropped = first.unique()[:2]
    (folder / "names.csv").write_text(f"node;name\n{named};=1+1\n")
    ceitea(f"run first/result.h5ad -o second --names names.csv --exclude {dropped} --no-report")
    second = read_table("second/clusters.csv")["ceitea"]
    pd.testing.assert_series_equal(second, first.replace(named, "=1+1").where(first != dropped))
    assert ",'=1+1," in (folder / "second/clusters.csv").read_text()
    assert anndata.read_h5ad("second/result.h5ad").uns["ceitea"]["params"]["n_neighbors"] == 7


def test_diversify_is_that_of_the_library(cells):
    ceitea("run cells.h5ad -o out --diversify --no-markers --no-report")
    expected = ct.tl.hierarchy(cells, copy=True)
    ct.tl.diversify(expected)
    found = ct.get.hierarchy(anndata.read_h5ad("out/result.h5ad"))
    pd.testing.assert_frame_equal(found.nodes, ct.get.hierarchy(expected).nodes)


@pytest.mark.parametrize("line", ["run cells.h5ad -q", "--quiet run cells.h5ad"])
def test_quiet_prints_nothing(line, folder, caplog):
    assert ceitea(f"{line} -o out {BARE}").output == caplog.text == ""
    assert files(folder / "out") == ["clusters.csv", "nodes.csv", "tree.nwk"]


def test_results_are_replaced_only_when_asked(folder):
    (folder / "out").mkdir()
    for name in ("report.html", "notes.txt"):
        (folder / "out" / name).write_text("old")
    # Refused before the input is even looked for.
    assert "pass --overwrite." in ceitea("run absent.h5ad -o out", 1).stderr
    ceitea(f"run cells.h5ad -o out --overwrite {BARE}")
    assert files(folder / "out") == ["clusters.csv", "nodes.csv", "notes.txt", "tree.nwk"]


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("absent.h5ad -o out", 1, "absent.h5ad does not exist"),
        ("nodes.csv -o out", 1, "Pass --cells-in 'rows' or --cells-in 'columns'."),
        ("cells.h5ad -o out --use-rep X_scVI", 1, "--use-rep 'X_scVI' is not in obsm"),
        ("cells.h5ad -o out --method best", 1, "--method 'best'"),
        ("cells.h5ad -o out -k 200", 1, "--n-clusters 200"),
        ("cells.h5ad -o out --collapse C99", 1, "no node 'C99'"),
        ("cells.h5ad -o out --keep-tree", 1, "needs data that holds a tree"),
        ("cells.h5ad -o cells.h5ad", 1, "is a file, not a folder"),
        ("nodes.csv -o . --overwrite", 1, "nodes.csv is an input"),
        ("cells.h5ad -o . --overwrite --metadata nodes.csv", 1, "nodes.csv is an input"),
        ("cells.h5ad -o out --rds --lazy", 2, "cannot be lazy"),
        ("cells.h5ad", 2, "Missing option '-o'"),
        ("cells.h5ad -o out --resolutoin 2", 2, "--resolution"),
        ("cells.h5ad -o out --workers 2 --scheduler tcp://127.0.0.1:0", 2, "either --workers or"),
        ("cells.h5ad -o out --workers 2 --memory-limit lots", 1, "--memory-limit 'lots'"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(line, status, cause, folder):
    (folder / "nodes.csv").write_text("id,a,b\nx,1,2\ny,3,4\n")
    before = snapshot(folder)
    (message,) = ceitea(f"run -q {line}", status).stderr.splitlines()
    assert message.startswith("Error: ")
    assert cause in message
    assert snapshot(folder) == before


def test_the_demo_finds_the_blood_cell_types(folder):
    assert "700 cells" in ceitea("demo").stdout
    assert files(folder / "ceitea-demo") == USUAL
    obs = anndata.read_h5ad("ceitea-demo/result.h5ad").obs
    shared = pd.crosstab(obs["ceitea"], obs["bulk_labels"])
    assert {"CD19+ B", "CD14+ Monocyte", "Dendritic"} <= set(shared.idxmax(axis=1))
