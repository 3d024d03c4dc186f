import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from pyceitea import Hierarchy, metrics
from pyceitea.metrics import best_f1, clustering_information_distance

# ClusteringInfoDistance of TreeDist 2.12.0, in bits and normalised. A string is one level of
# labels with a letter per tip.
TREEDIST = [
    (["TTTTBBNN", "4488BBNN"], ["4488BBNN"], 1.0, 0.13350734),
    (["AAAAAABBBBBB"], ["AAAAABBBBBBB"], 0.67015366, 0.33848388),
    (["AAAAAABBBBBB", "aaabbbcccddd"], ["ABABABABABAB"], 5.19087450, 0.98965933),
    (["AAAAAABBBBBB", "aaabbbcccddd"], ["AAAAAAAAABBB", "aaaaaabbbccc", "uuuvvvwwwxxx"], 0, 0),
    (["AAAABBBBCCCC"], ["AAAAAAAAAAAA"], 2.75488750, 1.0),
    (["ABBBBBBBBBBB", "abbbbbcccccd"], ["AABBBBCCCCCC", "aabbccdddeee"], 4.90595685, 0.65845964),
    (
        ["CABBACCABACBBAACCBAACBAC", "eacdbeeadbfccabfecaaedbf", "mgjlhnmglipjkgipnjggmlhp"],
        ["XYZZYXYYZYXZXYYXXZYZXZYX", "psvwtpusvtqwpsuqqvswpvtq"],
        9.13600491,
        0.57894095,
    ),
]


def columns(levels):
    return pd.DataFrame({f"level_{i}": list(level) for i, level in enumerate(levels)})


@pytest.mark.parametrize(("a", "b", "bits", "share"), TREEDIST)
def test_distance_agrees_with_treedist(a, b, bits, share):
    a, b = columns(a), Hierarchy.from_labels(columns(b))
    assert clustering_information_distance(a, b, normalize=False) == pytest.approx(bits, abs=1e-7)
    assert clustering_information_distance(b, a) == pytest.approx(share, abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_distance_ignores_the_order_of_cells(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(2, size=(2, 40, 3))
    order = rng.permutation(40)
    distance = clustering_information_distance(a, b)
    assert 0 < distance < 1
    assert clustering_information_distance(a[order], b[order]) == pytest.approx(distance)
    assert clustering_information_distance(a, 1 - a) == 0


def test_trees_without_splits_are_equal():
    assert clustering_information_distance(list("AAAA"), list("ABCD")) == 0


def test_unlabelled_cells_are_left_out():
    a, b = [None, *"AAAAAABBBBBB", "B"], ["A", *"AAAAABBBBBBB", None]
    assert clustering_information_distance(a, b) == pytest.approx(0.33848388)


def test_names_that_look_like_ids_do_not_matter():
    assert clustering_information_distance(np.repeat(["C2", "C", "C1"], 3), list("xxxyyyzzz")) == 0


def test_distance_refuses_what_it_cannot_compare(monkeypatch):
    with pytest.raises(ValueError, match="a has 4 cells and b has 3"):
        clustering_information_distance(list("AABB"), list("AAB"))
    with pytest.raises(ValueError, match="no cell in common"):
        clustering_information_distance(["A", None], [None, "A"])
    monkeypatch.setattr(metrics, "MAX_SPLIT_PAIRS", 8)
    with pytest.raises(ValueError, match="coarser level"):
        clustering_information_distance(list("AABBCC"), list("AABBCC"))


def test_best_f1_is_the_best_over_nodes():
    rng = np.random.default_rng(0)
    levels = rng.integers(2, size=(60, 2))
    labels = np.where(rng.random(60) < 0.7, levels.sum(axis=1), 3)
    tree = Hierarchy.from_labels(levels)
    nodes = [np.isin(np.arange(60), tree.members(node)) for node in tree.nodes.index]
    expected = {c: max(f1_score(labels == c, node) for node in nodes) for c in range(4)}
    assert best_f1(tree, labels).to_dict() == pytest.approx(expected)


def test_best_f1_with_missing_labels_and_cells_outside_the_tree():
    labels = pd.Categorical(["T", None, "B", "B", "NK"], categories=["B", "NK", "T", "unused"])
    scores = best_f1(["x", "x", "y", None, None], labels)
    assert scores.to_dict() == pytest.approx({"B": 2 / 3, "NK": 0, "T": 1})


def test_best_f1_needs_one_label_per_cell():
    with pytest.raises(ValueError, match="each of the tree's 4 cells"):
        best_f1(list("AABB"), list("AAB"))
