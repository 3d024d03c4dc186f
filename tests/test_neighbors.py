import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from pyceitea._core.neighbors import nearest_neighbors


@pytest.mark.parametrize("dims", [2, 12])
def test_small_searches_are_exact(dims):
    points = np.random.default_rng(0).normal(1000, 1, size=(1100, dims)).astype(np.float32)
    distances, expected = NearestNeighbors(n_neighbors=7).fit(points.astype(float)).kneighbors()
    found, found_distances = nearest_neighbors(points, 7)
    assert (found == expected).mean() > 0.999
    np.testing.assert_allclose(found_distances, distances, atol=1e-3)


def test_large_search_has_high_recall_on_any_number_of_threads(blobs):
    points, _ = blobs([3000] * 4, dims=15)
    found, _ = nearest_neighbors(points, 10, n_jobs=1)
    expected = NearestNeighbors().fit(points).kneighbors(points[:200], 11, return_distance=False)
    assert np.mean([np.isin(a, b) for a, b in zip(found, expected, strict=False)]) > 0.93
    assert (found == nearest_neighbors(points, 10, n_jobs=3)[0]).all()


@pytest.mark.parametrize("shape", [(40, 2), (40, 8), (10_500, 8)])
def test_a_duplicate_is_never_its_own_neighbour(shape):
    found, distances = nearest_neighbors(np.ones(shape), 5)
    assert (found != np.arange(shape[0])[:, None]).all()
    assert not distances.any()
