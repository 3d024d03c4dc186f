import re
from colorsys import rgb_to_yiq

import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from scipy.spatial.distance import pdist

import pyceitea as ct
from pyceitea._tree.colors import distinct_colors


def families(sizes):
    pairs = [
        (f"f{family}", f"f{family}.{n}") for family, size in enumerate(sizes) for n in range(size)
    ]
    return ct.Hierarchy.from_labels(np.array(pairs)).outline()


def rgb(colors):
    return to_rgba_array(list(colors))[:, :3]


def hue(colors):
    """In turns, in another colour space than the one that they were chosen in."""
    _, i, q = rgb_to_yiq(*rgb(colors).T)
    return np.arctan2(q, i) / (2 * np.pi)


@pytest.mark.parametrize("sizes", [(2, 2), (3, 2, 1), (4, 4, 4), (5, 3, 3, 2), (5, 1)])
def test_children_are_nearest_their_own_parent_in_hue(sizes):
    nodes = families(sizes)
    top, tips = nodes[nodes["level"] == 1], nodes[nodes["level"] == 2]
    turns = hue(tips["color"])[:, None] - hue(top["color"])
    assert list(top.index[np.abs((turns + 0.5) % 1 - 0.5).argmin(axis=1)]) == list(tips["parent"])


@pytest.mark.parametrize("sizes", [(1, 1), (3, 2, 1), (5, 3, 3, 2), (15, 1), (1,) * 12])
def test_clusters_can_be_told_apart(sizes):
    nodes = families(sizes)
    assert pdist(rgb(nodes["color"][nodes["is_tip"]])).min() > 0.14


def test_a_branch_with_nearly_all_clusters_uses_the_whole_wheel():
    nodes = families((15, 1))
    hues = np.sort(hue(nodes["color"][nodes["level"] == 2]))
    assert np.diff(hues, append=hues[0] + 1).max() < 0.25


@pytest.mark.parametrize("sizes", [(1,), (20,) * 10])
def test_every_node_has_a_colour_that_shows_on_white(sizes):
    colors = families(sizes)["color"]
    assert all(re.fullmatch("#[0-9a-f]{6}", color) for color in colors)
    assert rgb(colors).min(axis=1).max() < 0.9


def test_category_colours_are_distinct_and_stable():
    assert distinct_colors(30)[:8] == distinct_colors(8)
    assert pdist(rgb(distinct_colors(12))).min() > 0.15
    assert distinct_colors(0) == []
