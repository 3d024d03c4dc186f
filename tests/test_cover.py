from itertools import combinations

import highspy
import numpy as np
import pytest
from scipy.sparse import csr_matrix

from pyceitea._core import cover
from pyceitea._core.entropy import partition_cost
from pyceitea._core.graph import as_graph, renumber
from pyceitea.datasets import block_model


def random_program(seed):
    """Single vertices, which are the start, and cheaper pairs and triples that overlap."""
    rng = np.random.default_rng(seed)
    clusters = [{v} for v in range(7)]
    clusters += [set(c) for k in (2, 3) for c in combinations(range(7), k) if rng.random() < 0.3]
    costs = np.array([-rng.uniform(0.8, 1) * (len(cluster) > 1) for cluster in clusters])
    return clusters, csr_matrix([[v in cluster for v in range(7)] for cluster in clusters]), costs


def cheapest_by_search(left, clusters, costs):
    if not left:
        return 0
    return min(
        cost + cheapest_by_search(left - cluster, clusters, costs)
        for cluster, cost in zip(clusters, costs, strict=True)
        if min(left) in cluster and cluster <= left
    )


def cost_of(labels, clusters, costs):
    return sum(costs[clusters.index(set(np.flatnonzero(labels == k)))] for k in set(labels))


@pytest.mark.parametrize("seed", range(12))
def test_cover_is_as_cheap_as_exhaustive_search(seed):
    clusters, candidates, costs = random_program(seed)
    labels = cover.cheapest_cover(candidates, costs, np.arange(7))
    best = cheapest_by_search(set(range(7)), clusters, costs)
    assert cost_of(labels, clusters, costs) == pytest.approx(best)


@pytest.mark.parametrize("limit", ["MAX_INTEGER_CANDIDATES", "MAX_BRANCHES"])
def test_a_search_cut_short_still_gives_a_cover(monkeypatch, limit):
    monkeypatch.setattr(cover, limit, 1)
    for seed in range(6):
        clusters, candidates, costs = random_program(seed)
        assert cost_of(cover.cheapest_cover(candidates, costs, np.arange(7)), clusters, costs) <= 0


def test_a_solver_failure_is_an_error():
    with pytest.raises(RuntimeError, match="Infeasible"):
        cover.cheapest_cover(csr_matrix([[1, 1, 0], [0, 1, 1]]), np.zeros(2), np.array([0]))


def test_other_users_of_highs_may_choose_their_own_threads():
    _, candidates, costs = random_program(0)
    highspy.Highs.resetGlobalScheduler(True)
    for threads in (2, 3):
        other = highspy.Highs()
        other.silent()
        other.setOptionValue("threads", threads)
        other.addVariable(lb=0, ub=1)
        assert other.run() == highspy.HighsStatus.kOk
        assert cover.cheapest_cover(candidates, costs, np.arange(7)).max() < 6


def test_candidate_costs_follow_the_equation():
    graph = as_graph(block_model(30, 3)[0])
    z = np.random.default_rng(0).random((8, 30)) < 0.5
    cohesion, volume = np.diag(z @ graph.toarray() @ z.T), z @ graph.toarray().sum(axis=1)
    expected = 2 * cohesion * np.log2(volume) - cohesion * np.log2(cohesion)
    assert cover.candidate_costs(graph, csr_matrix(z), False) == pytest.approx(expected)


def test_recombine_takes_the_good_half_of_each_partition():
    truth = np.repeat(np.arange(4), 5)
    graph = as_graph(truth[:, None] == truth)
    labels = cover.recombine(graph, [np.maximum(truth, 1) * 7, np.minimum(truth, 2)], False)
    assert renumber(labels).tolist() == truth.tolist()


@pytest.mark.parametrize("structural", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_recombine_is_never_worse_than_its_input(seed, structural):
    matrix, truth = block_model(60, 6, definition="weak", random_state=seed)
    graph, rng = as_graph(matrix), np.random.default_rng(seed)
    partitions = [np.where(rng.random(60) < 0.05, rng.integers(6), truth) for _ in range(6)]
    best = min(partition_cost(graph, labels, structural) for labels in partitions)
    labels = cover.recombine(graph, partitions, structural)
    assert partition_cost(graph, labels, structural) <= best + 1e-12


def test_a_tie_goes_to_the_first_partition():
    clique, whole, apart = as_graph(np.ones((5, 5))), np.zeros(5, int), np.arange(5)
    assert cover.recombine(clique, [whole, apart], False).max() == 0
    assert cover.recombine(clique, [apart, whole], False).max() == 4
