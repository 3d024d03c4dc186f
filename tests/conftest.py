"""Small inputs that several test files share."""

import numpy as np
import pytest
from scipy import sparse


@pytest.fixture
def blobs():
    """Gaussian types of the given sizes, each ``distance`` from every other, in random order."""

    def make(sizes, *, distance=12.0, dims=10, seed=0):
        rng = np.random.default_rng(seed)
        types = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        return np.eye(dims)[types] * distance / 2**0.5 + rng.normal(size=(len(types), dims)), types

    return make


@pytest.fixture
def random_graph():
    """A symmetric graph with random weights and no diagonal."""

    def make(size, *, density=0.3, seed=0):
        upper = sparse.triu(sparse.random(size, size, density, random_state=seed), 1)
        return (upper + upper.T).tocsr()

    return make
