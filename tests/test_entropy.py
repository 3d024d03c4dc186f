import numpy as np
import pytest
from scipy import sparse

import pyceitea as ct


def literal(graph, labels):
    """Eq. 3 and Eq. 1, term by term."""
    weights = graph.toarray() / graph.sum()
    degree = weights.sum(axis=1)
    topological = structural = 0.0
    for label in set(labels):
        inside = labels == label
        s, v = weights[np.ix_(inside, inside)].sum(), degree[inside].sum()
        topological -= s * np.log2(s / v**2) if s else 0
        structural -= (v - s) * np.log2(v) + sum(d * np.log2(d / v) for d in degree[inside])
    return topological, structural


@pytest.mark.parametrize("seed", range(5))
def test_entropies_match_the_equations(random_graph, seed):
    graph, labels = random_graph(30, seed=seed), np.random.default_rng(seed).integers(8, size=30)
    found = ct.topological_entropy(graph, labels), ct.structural_entropy(graph, labels)
    assert found == pytest.approx(literal(graph, labels), abs=1e-12)


def test_form_scale_diagonal_and_direction_do_not_matter(random_graph):
    graph, labels = random_graph(20), np.array(list("abcd") * 5)
    expected = ct.topological_entropy(graph, labels)
    for form in (graph.toarray(), 1e200 * graph, graph + sparse.eye(20), sparse.triu(graph)):
        assert ct.topological_entropy(form, labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (np.ones((2, 3)), "square"),
        (np.zeros((0, 0)), "empty"),
        (np.eye(2), "no edges"),
        ([[0, np.nan], [1, 0]], "NaN or infinite"),
        ([[0, np.inf], [1, 0]], "NaN or infinite"),
        ([[0, -1], [-1, 0]], "negative"),
    ],
)
def test_bad_graphs_are_refused(graph, message):
    with pytest.raises(ValueError, match=message):
        ct.topological_entropy(graph, [0, 1])


@pytest.mark.parametrize(("labels", "message"), [([0], "2 vertices"), (["a", None], "missing")])
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        ct.structural_entropy(np.ones((2, 2)), labels)
