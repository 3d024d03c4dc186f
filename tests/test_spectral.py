import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag
from scipy.sparse.linalg import ArpackNoConvergence

import pyceitea as ct
from pyceitea._core import spectral
from pyceitea._core.entropy import partition_cost
from pyceitea._core.graph import as_graph, renumber

FEW_BETAS = np.arange(1, 21) / 10


def solve(graph, **options):
    return ct.partition(graph, solver="spectral", **{"betas": FEW_BETAS, **options}).tolist()


def ring_of_cliques(n_cliques, size):
    truth = np.repeat(np.arange(n_cliques), size)
    return (truth[:, None] == truth) + np.roll(np.eye(len(truth)), 1, axis=1), truth.tolist()


def all_partitions(n):
    if n == 1:
        return [[0]]
    return [[*labels, new] for labels in all_partitions(n - 1) for new in range(max(labels) + 2)]


def test_the_papers_settings_find_planted_blocks():
    graph, levels = ct.datasets.nested_block_model(60, (2, 6))
    assert solve(graph, betas=None) == renumber(levels["level_2"]).tolist()


@pytest.mark.parametrize("objective", ["topological", "structural"])
@pytest.mark.parametrize("seed", range(3))
def test_entropy_is_at_most_the_planted_partitions(seed, objective):
    graph, truth = ct.datasets.block_model(120, 6, definition="weak", random_state=seed)
    entropy = getattr(ct, f"{objective}_entropy")
    labels = ct.partition(graph, "spectral", objective)
    assert entropy(graph, labels) <= entropy(graph, truth) + 0.005


@pytest.mark.parametrize("seed", range(5))
def test_tiny_graphs_reach_the_optimum(seed):
    graph = as_graph(np.random.default_rng(seed).random((6, 6)) ** 6)
    best = min(partition_cost(graph, np.array(labels)) for labels in all_partitions(6))
    assert partition_cost(graph, np.array(solve(graph))) == pytest.approx(best)


@pytest.mark.parametrize("size", [2, 3, 4, 25])
def test_a_clique_is_one_cluster(size):
    assert solve(np.ones((size, size))) == [0] * size


def test_one_vertex():
    assert spectral.spectral_partition(sparse.csr_matrix((1, 1)), structural=False).tolist() == [0]


def test_components_and_isolated_vertices():
    ring, truth = ring_of_cliques(3, 6)
    graph = block_diag(np.zeros((2, 2)), np.ones((2, 2)), ring, np.ones((4, 4)))
    assert solve(graph) == [0, 1, 2, 2, *(3 + np.array(truth)), 6, 6, 6, 6]


def test_sparse_eigensolver_gives_the_same_on_any_thread_count():
    graph, _ = ct.datasets.block_model(spectral.MAX_FULL_SPECTRUM + 1, 30, definition="weak")
    options = {"betas": [0.2, 0.5, 1, 2], "n_eigenvectors": 4}
    assert solve(graph, n_jobs=1, **options) == solve(graph, n_jobs=3, **options)


@pytest.mark.parametrize("converges", [True, False])
def test_low_end_of_the_spectrum_finds_the_cliques(monkeypatch, converges):
    def give_up(*args, **options):
        raise ArpackNoConvergence("No convergence", [], [])

    if not converges:
        monkeypatch.setattr(spectral, "eigsh", give_up)
    graph, truth = ring_of_cliques(8, 80)
    assert solve(graph, betas=[0.5, 1]) == truth


def test_options_limit_the_candidates():
    graph, _ = ring_of_cliques(8, 5)
    assert max(solve(graph, betas=[1], n_eigenvectors=1)) == 1


def test_halves_are_scored_like_whole_partitions():
    graph, rng = as_graph(ct.datasets.block_model(40, 3)[0]), np.random.default_rng(0)
    labels, sides = rng.integers(3, size=40, dtype=np.int32), rng.integers(0, 2, (40, 5), np.uint8)
    expected = [partition_cost(graph, 2 * labels + side) for side in sides.T]
    assert spectral._halves_cost(graph, labels, sides, False).sum(axis=0) == pytest.approx(expected)


def test_a_large_graph_is_sent_to_the_local_solver():
    with pytest.raises(ValueError, match=r"up to 5,000 vertices.*solver='local'"):
        solve(sparse.eye(5001, k=1))


@pytest.mark.parametrize(
    "options", [{"betas": []}, {"betas": [1, np.nan]}, {"betas": "many"}, {"n_eigenvectors": 0}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"^{next(iter(options))}="):
        solve(np.ones((3, 3)), **options)
