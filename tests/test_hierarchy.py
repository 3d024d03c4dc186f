from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, is_monotonic, is_valid_linkage
from sklearn.metrics import adjusted_rand_score as ari

import pyceitea as ct


@pytest.fixture(scope="module", params=["adaptive", "paper"])
def fitted(request):
    graph, truth = ct.datasets.nested_block_model(160, (3, 8), random_state=3)
    model = ct.CeiTEA(affinity="precomputed", method=request.param, solver="local").fit(graph)
    return graph, truth, model.hierarchy_


@pytest.fixture
def labelled():
    return ct.Hierarchy.from_labels(
        {
            "lineage": ["T"] * 7 + ["B"] * 3 + ["Myeloid"] * 2,
            "type": ["CD4"] * 4 + ["CD8"] * 2 + ["(none)"] + ["B"] * 3 + ["(none)", "DC"],
        }
    )


def nests(coarse, fine):
    return (pd.crosstab(fine, coarse).gt(0).sum(axis=1) == 1).all()


def test_planted_levels_come_back(fitted):
    _, truth, tree = fitted
    assert ari(truth["level_1"], tree.cut(level=1)) == ari(truth["level_2"], tree.cut()) == 1


def test_five_clusters_lie_between_levels_of_three_and_eight(fitted):
    tree = fitted[2]
    five = tree.cut(n_clusters=5)
    assert tree.levels["n_clusters"].tolist() == [3, 8]
    assert len(set(five)) == 5
    assert nests(tree.cut(level=1), five)
    assert nests(five, tree.cut(level=2))


def test_entropies_match_their_equations(fitted):
    graph, _, tree = fitted
    for level, entropy in tree.levels["entropy"].items():
        assert entropy == pytest.approx(ct.topological_entropy(graph, tree.cut(level=level)))
    for node, row in tree.nodes.iloc[1:].iterrows():
        cells, outer = tree.members(node), graph[tree.members(row["parent"])].sum()
        s, v = graph[cells][:, cells].sum() / outer, graph[cells].sum() / outer
        assert row["entropy"] == pytest.approx(-s * np.log2(s / v**2))


@pytest.mark.parametrize("seed", range(4))
def test_every_cut_is_exact_and_nests_in_any_subset(blobs, seed):
    rng = np.random.default_rng(seed)
    points, types = blobs(rng.integers(30, 90, size=5), distance=7, seed=seed)
    tree = ct.CeiTEA().fit(points).hierarchy_
    tree = tree.subset((types != seed) & (rng.random(len(types)) < 1 / (1 + seed)))
    cuts = [tree.cut(n_clusters=k) for k in range(1, tree.n_leaves + 1)]
    assert [len(set(cut)) for cut in cuts] == list(range(1, tree.n_leaves + 1))
    assert all(nests(a, b) for a, b in pairwise(cuts))
    for cut in [tree.cut(), *(tree.cut(level=level) for level in tree.levels.index)]:
        assert ari(cut, cuts[len(cut.categories) - 1]) == 1

    linkage = tree.to_linkage(tips="cells")
    assert is_valid_linkage(linkage)
    assert is_monotonic(linkage)
    assert all(ari(cut, fcluster(linkage, k, "maxclust")) == 1 for k, cut in enumerate(cuts, 1))

    nodes = tree.nodes
    children = nodes.groupby("parent")
    inner = nodes[nodes["width"] > 0]
    assert inner["n_cells"].eq(children["n_cells"].sum()[inner.index]).all()
    assert inner["height"].eq(children["height"].max()[inner.index] + 1).all()
    assert inner["width"].eq(children.size()[inner.index]).all()
    assert [len(tree.members(node)) for node in nodes.index] == nodes["n_cells"].tolist()


def test_ids_are_paths_with_the_largest_child_first(labelled):
    assert labelled.nodes["name"].to_dict() == {
        "C": "",
        "C1": "T",
        "C1.1": "CD4",
        "C1.2": "CD8",
        "C1.3": "T/(none)",
        "C2": "B",
        "C3": "Myeloid",
        "C3.1": "Myeloid/(none)",
        "C3.2": "DC",
    }


@pytest.mark.parametrize("seed", range(5))
def test_label_columns_come_back_as_levels(seed):
    steps = np.random.default_rng(seed).integers(3, size=(14, 3)).astype(str)
    columns = [["-".join(row[: depth + 1]) for row in steps] for depth in range(3)]
    for given in (columns, np.transpose(columns), pd.DataFrame(np.transpose(columns))):
        tree = ct.Hierarchy.from_labels(given)
        assert [list(tree.cut(level=level)) for level in (1, 2, 3)] == columns


def test_missing_labels_are_accounted_for():
    tree = ct.Hierarchy.from_labels([["T", "T", "B", None], ["CD4", None, None, "x"]])
    assert tree.cut().tolist()[:3] == ["CD4", "T (unspecified)", "B"]
    assert tree.cut().isna().tolist() == [False, False, False, True]


def test_newick_quotes_users_text():
    tree = ct.Hierarchy.from_labels(["it's (1)"] * 3 + ["a_b, c:2"] * 2 + ["NK"])
    assert tree.to_newick() == "('it''s (1)','a_b, c:2',NK)C;"


def test_curation_reaches_cuts_and_exports(labelled):
    tree = labelled.rename({"CD8": "killer", "DC": "killer"}).exclude("T/(none)")
    assert tree.cut().value_counts().to_dict() == {
        "CD4": 4,
        "killer": 3,
        "B": 3,
        "Myeloid/(none)": 1,
    }
    assert tree.members("killer").tolist() == [4, 5, 11]
    assert tree.to_newick() == "((CD4,killer)T,B,'Myeloid/(none)')C;"
    assert tree.to_linkage().shape == (3, 4)
    assert tree.collapse("T").cut().value_counts()["T"] == 6
    assert len(tree.collapse("T").cut(n_clusters=5, names=False).categories) == 5
    assert not tree.exclude("C1.3", undo=True).cut().isna().any()
    assert labelled.cut().value_counts()["CD8"] == 2


def test_names_come_from_a_table(labelled):
    table = pd.DataFrame({"Name": ["x", None], "ID": ["C1.1", "C2"], "note": 1})
    assert labelled.rename(table).cut().categories[[0, 3]].tolist() == ["x", "C2"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: tree.cut(n_clusters=7), "from 1 to 6"),
        (lambda tree: tree.cut(level=3), "from 0 to 2"),
        (lambda tree: tree.cut(level=1, n_clusters=2), "not both"),
        (lambda tree: tree.members("C9"), "no node 'C9'"),
        (lambda tree: tree.rename({"C1": "C2"}), "id of another node"),
        (lambda tree: tree.rename({"C1": "a", "T": "b"}), "two names"),
        (lambda tree: tree.collapse("T").collapse("CD4"), "at or above"),
        (lambda tree: tree.exclude("C"), "no cells"),
        (lambda tree: tree.from_labels([[1, 2], [1]]), "differ in length"),
        (lambda tree: tree.from_labels([None, None]), "missing"),
    ],
)
def test_bad_requests_name_their_cause(labelled, call, message):
    with pytest.raises(ValueError, match=message):
        call(labelled)
