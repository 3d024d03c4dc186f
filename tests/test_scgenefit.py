"""``ScGeneFit``: the paper's simulations, scikit-learn's conventions and bad input."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.utils.estimator_checks import check_estimator

import pyceitea as ct
from pyceitea._panel import selection


def planted(n_cells=120, n_genes=40, seed=0):
    """Four classes, of which the genes 3, 13, 23 and 33 each mark one."""
    labels = np.arange(n_cells) % 4
    values = np.random.default_rng(seed).poisson(1, (n_cells, n_genes)).astype(float)
    values[np.arange(n_cells), 3 + 10 * labels] += 6
    return values, labels


def chosen(values, labels, size, **options):
    return ct.ScGeneFit(size, **options).fit(values, labels).get_support(indices=True).tolist()


def held_out_accuracy(values, labels, genes):
    model = KNeighborsClassifier(5).fit(values[::2, genes], labels[::2])
    return model.score(values[1::2, genes], labels[1::2])


@pytest.mark.parametrize("seed", range(3))
def test_concentric_circles_need_pairwise(seed):
    rng = np.random.default_rng(seed)
    labels, angles = np.repeat([0, 1], 120), rng.uniform(0, 2 * np.pi, 240)
    values = rng.normal(size=(240, 50))
    values[:, [17, 31]] = (1 + labels[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    assert chosen(values, labels, 2, constraints="pairwise") == [17, 31]
    with pytest.warns(UserWarning, match="coincide.*constraints='pairwise'"):
        chosen(values, labels, 2)


def test_classes_that_differ_in_covariance_get_their_own_labelling_s_genes():
    rng = np.random.default_rng(0)
    values, labellings = rng.normal(size=(360, 300)), []
    for block, n_classes in enumerate((3, 4)):
        labels = rng.integers(n_classes, size=360)
        for label in range(n_classes):
            factors = rng.normal(size=(np.sum(labels == label), 2)) @ rng.normal(size=(2, 25))
            values[labels == label, 25 * block : 25 * (block + 1)] = factors / np.sqrt(2)
        labellings.append(labels)
    for block, labels in enumerate(labellings):
        genes = chosen(values, labels, 10, constraints="pairwise")
        assert {gene // 25 for gene in genes} == {block}
        assert held_out_accuracy(values, labels, genes) > 0.8


def test_combinatorial_gene_groups_need_fewer_markers_than_classes():
    rng = np.random.default_rng(0)
    # A type is one mode of each of three groups. Two genes code four modes, and one codes two.
    modes = np.array([(a, b, c) for a in range(4) for b in range(2) for c in range(4)])[::2]
    modes[:, 2] += rng.integers(2, size=len(modes))
    bits = np.column_stack(
        [modes[:, 0] // 2, modes[:, 0] % 2, modes[:, 1], modes[:, 2] // 2, modes[:, 2] % 2]
    )
    labels = np.repeat(np.arange(len(modes)), 30)
    values = rng.normal(size=(len(labels), 200))
    values[:, :50] += np.repeat(bits[labels] * [9, 8, 7, 6, 5], 10, axis=1)  # ten copies of each
    genes = chosen(values, labels, 5)
    assert {gene // 10 for gene in genes} >= {0, 1, 2, 3}
    assert held_out_accuracy(values, labels, genes) > 0.98


@pytest.mark.parametrize("constraints", selection.FAMILIES)
@pytest.mark.parametrize("refine", [True, False])
def test_every_family_finds_planted_markers(constraints, refine):
    assert chosen(*planted(), 4, constraints=constraints, refine=refine) == [3, 13, 23, 33]


def test_a_deep_split_is_not_drowned_by_many_coarse_markers():
    rng = np.random.default_rng(0)
    fine = np.arange(300) % 3
    values = rng.normal(size=(300, 60))
    values[fine == 2, :30] += 8
    values[fine == 1, 45] += 2.5
    labels = pd.DataFrame({"coarse": np.array(list("AAB"))[fine], "fine": fine})
    model = ct.ScGeneFit(2).fit(values, labels)
    assert model.table_.loc[45, ["label", "split", "direction"]].tolist() == ["1", "A", "up"]
    tree = ct.Hierarchy.from_labels(labels)
    for form in (tree, labels.to_numpy(), [labels["coarse"], labels["fine"]]):
        np.testing.assert_array_equal(ct.ScGeneFit(2).fit(values, form).markers_, model.markers_)


def test_rare_weight_decides_between_a_rare_type_and_a_common_one():
    labels = np.repeat([0, 1, 2], [500, 500, 8])
    values = np.random.default_rng(0).normal(size=(len(labels), 10))
    values[labels == 1, 0] += 3
    values[labels == 1, 1] += 2.5
    values[labels == 2, 2] += 3
    assert chosen(values, labels, 2, rare_weight=0) == [0, 1]
    assert chosen(values, labels, 2, rare_weight=1) == [0, 2]


def test_forms_of_input_and_threads_agree(monkeypatch):
    monkeypatch.setattr(selection, "FOCUS_CELLS", 500)
    values, labels = planted(2500)
    expected = ct.ScGeneFit(7, n_jobs=1).fit(values, labels).table_
    assert set(expected.index[:4]) == {3, 13, 23, 33}
    for form in (sparse.csr_matrix, sparse.csc_array, np.int32):
        pd.testing.assert_frame_equal(
            ct.ScGeneFit(7, n_jobs=2).fit(form(values), labels).table_, expected
        )


def test_transform_keeps_sparse_input_sparse_and_knows_names():
    values, labels = planted()
    assert sparse.issparse(ct.ScGeneFit(4).fit_transform(sparse.csr_matrix(values), labels))
    model = ct.ScGeneFit(4).fit(pd.DataFrame(values).add_prefix("g"), labels)
    assert (
        set(model.get_feature_names_out()) == set(model.table_.index) == {"g3", "g13", "g23", "g33"}
    )


def test_the_margin_search_uses_the_classifier():
    class Counting(NearestCentroid):
        calls = 0

        def fit(self, X, y):
            type(self).calls += 1
            return super().fit(X, y)

    model = ct.ScGeneFit(4, margin="search", classifier=Counting(), refine=False).fit(*planted())
    assert Counting.calls >= 20
    assert 0.1 <= model.margin_ <= 10
    assert sorted(model.markers_) == [3, 13, 23, 33]


@pytest.mark.filterwarnings("ignore:The centres", "ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_s_checks():
    check_estimator(ct.ScGeneFit(1))


def test_constant_and_duplicate_cells_give_a_result():
    model = ct.ScGeneFit(2).fit(np.ones((6, 4)), [0, 0, 0, 1, 1, 1])
    assert model.get_support().sum() == 2
    assert any("Only 0 of the 2" in note for note in model.notes_)


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"n_markers": 41}, None, "n_markers=41 is more than the 40"),
        ({"n_markers": 0}, None, "n_markers=0"),
        ({"constraints": "pairs"}, None, "constraints='pairs'"),
        ({"margin": -1}, None, "margin=-1"),
        ({"rare_weight": 2}, None, "rare_weight=2"),
        ({}, lambda x, y: (x, y * 0), "one class"),
        ({}, lambda x, y: (x, y[1:]), "labels for 119 cells, but X has 120"),
        ({}, lambda x, y: (np.where(x == 4, np.nan, x), y), "NaN"),
        ({}, lambda x, y: (np.tile(x, (20, 1)), np.arange(2400)), "2,400 classes"),
    ],
)
def test_bad_input_names_its_cause(options, change, message):
    data = change(*planted()) if change else planted()
    with pytest.raises(ValueError, match=message):
        ct.ScGeneFit(**{"n_markers": 4, **options}).fit(*data)
