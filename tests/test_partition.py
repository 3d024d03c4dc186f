import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.neighbors import kneighbors_graph

import pyceitea as ct
from pyceitea._core.neighbors import neighbor_graph

OBJECTIVES = {"topological": ct.topological_entropy, "structural": ct.structural_entropy}


def all_partitions(size):
    if size == 0:
        return [[]]
    return [[*p, x] for p in all_partitions(size - 1) for x in range(max(p, default=-1) + 2)]


@pytest.mark.parametrize("seed", range(3))
def test_local_solver_finds_the_optimum_of_a_tiny_graph(random_graph, seed):
    graph = random_graph(6, density=0.7, seed=seed)
    best = min(ct.topological_entropy(graph, labels) for labels in all_partitions(6))
    assert ct.topological_entropy(graph, ct.partition(graph)) == pytest.approx(best)


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("seed", range(3))
def test_no_single_move_lowers_the_entropy(random_graph, objective, seed):
    graph, entropy = random_graph(18, seed=seed), OBJECTIVES[objective]
    labels = ct.partition(graph, objective=objective)
    moves = [np.where(np.arange(18) == v, c, labels) for v in range(18) for c in {*labels, 99}]
    assert min(entropy(graph, move) for move in moves) == pytest.approx(entropy(graph, labels))


@pytest.mark.parametrize(("size", "blocks"), [(200, 10), (2400, 12)])
def test_planted_blocks_come_back(size, blocks):
    graph, planted = ct.datasets.block_model(size, blocks, random_state=1)
    labels = ct.partition(graph)
    assert ari(planted, labels) > 0.98
    assert ct.topological_entropy(graph, labels) <= ct.topological_entropy(graph, planted) + 0.005


def test_clique_isolated_vertex_and_components():
    assert set(ct.partition(np.ones((12, 12)))) == {0}
    graph = np.pad(np.kron(np.eye(2), np.ones((4, 4))), (0, 1))
    assert ct.partition(graph).tolist() == [0] * 4 + [1] * 4 + [2]


def test_threads_do_not_change_the_result(random_graph):
    graph = random_graph(120, density=0.1)
    assert (ct.partition(graph, n_jobs=1) == ct.partition(graph, n_jobs=3)).all()


@pytest.mark.parametrize("dims", [2, 10, 30])
def test_distances_are_refused_and_similarities_are_not(blobs, dims):
    points, _ = blobs([60, 60], distance=6, dims=dims)
    distances = cdist(points, points)
    for wrong in (distances, kneighbors_graph(points, 10, mode="distance")):
        with pytest.raises(ValueError, match="looks like distances"):
            ct.partition(wrong)
    for right in (1 / (1 + distances), kneighbors_graph(points, 10), neighbor_graph(points, 10)):
        assert len(ct.partition(right)) == 120


@pytest.mark.parametrize(
    "options",
    [{"solver": "fast"}, {"objective": "x"}, {"betas": [1]}, {"random_state": -1}, {"n_jobs": 0}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ct.partition(np.ones((3, 3)), **options)
