"""One colour per node, in which children are shades of their parent.

Colours are chosen in Oklab, where equal distances look equal, as a hue (in turns), a step from
that hue's usual lightness, and a chroma.
"""

import numpy as np

_CHROMA, _INNER_CHROMA = 0.15, 0.12
_FIRST_HUE = 0.70  # blue, for the largest branch
_SLATE = (0.7, 0, 0.035)
_WIDEST_FAMILY = 0.3  # turns
_LARGEST_FAMILY = 7  # clusters, unless that leaves a third of them to other families
_SHADES = np.array(
    [
        (0, _CHROMA),
        (0.14, 0.11),
        (-0.15, 0.13),
        (0.07, 0.16),
        (-0.08, 0.07),
        (-0.24, 0.1),
        (0.1, 0.05),
    ]
)
_DISTINCT = 0.11  # a distance at which two colours are told apart at a glance
_COMPARED = 20
_INNER_STEPS = (
    (0.09, 0.03),
    (-0.1, -0.03),
    (0.02, -0.06),
    (-0.05, 0.06),
    (0.15, -0.03),
    (-0.16, 0.03),
)

_OKLAB_TO_CONES = np.linalg.inv(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
_CONES_TO_RGB = np.linalg.inv(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)


def _linear_rgb(lab: np.ndarray) -> np.ndarray:
    return (lab @ _OKLAB_TO_CONES.T) ** 3 @ _CONES_TO_RGB.T


def _oklab(hue: np.ndarray, step: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """Oklab colours, made greyer until a screen can show them. Yellow is light and blue dark."""
    angle = 2 * np.pi * hue
    lightness = np.clip(0.67 + 0.08 * np.cos(angle - 1.75) + step, 0.36, 0.87)
    lab = np.stack([lightness, chroma * np.cos(angle), chroma * np.sin(angle)], axis=-1)
    for _ in range(12):
        lab[(np.abs(_linear_rgb(lab) - 0.5) > 0.5).any(axis=-1), 1:] *= 0.92
    return lab


def _hex(lab: np.ndarray) -> list[str]:
    linear = np.clip(_linear_rgb(lab), 0, 1)
    rgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return [f"#{code:06x}" for code in (np.rint(255 * rgb).astype(int) @ [65536, 256, 1]).tolist()]


def _shades(hues: np.ndarray, compared: int = _COMPARED) -> np.ndarray:
    """For each hue, the first shade that stands out from the colours before it, or the best."""
    options = _oklab(hues[:, None], *_SHADES.T)
    chosen, colors = np.zeros(len(hues), int), options[:, 0].copy()
    for row in range(1, len(hues)):
        earlier = colors[max(row - compared, 0) : row]
        gaps = ((options[row, :, None] - earlier) ** 2).sum(axis=2).min(axis=1)
        chosen[row] = np.minimum(gaps, _DISTINCT**2).argmax()
        colors[row] = options[row, chosen[row]]
    return _SHADES[chosen]


def _cluster_hues(family: np.ndarray, new_parent: np.ndarray) -> np.ndarray:
    """Hues for clusters in drawing order, each nearer its own family's centre than any other's."""
    _, first, member, sizes = np.unique(family, True, True, True)
    widths = (sizes - 1.0) ** 0.7
    steps = np.maximum(widths, np.roll(widths, -1)) + 1.7
    centres = (np.cumsum(steps) - steps) / steps.sum()
    widths = np.minimum(widths / steps.sum(), np.minimum(0.04 * (sizes - 1), _WIDEST_FAMILY))
    place = np.cumsum(1.0 + new_parent)
    low, high = place[first], place[first + sizes - 1]
    offset = (place - (low + high)[member] / 2) / np.maximum(high - low, 1)[member]
    # Two families would otherwise be exact opposites: blue and a dull yellow.
    return _FIRST_HUE + centres[member] * (0.92 if len(sizes) == 2 else 1) + offset * widths[member]


def node_colors(
    owner: np.ndarray, ends: np.ndarray, visible: np.ndarray, is_cluster: np.ndarray
) -> list[str]:
    """Colours for a table's rows, given each row's nearest visible ancestor and subtree end.

    Each child of the trunk heads a family with a range of hues. The trunk is the root and any node
    with so many of the clusters that one range would not do; it is slate. A family's clusters
    spread over its range, in shades that set them apart. A node above them has their middle hue,
    and one below varies its parent's colour.
    """
    size, clusters = len(owner), np.flatnonzero(is_cluster)
    before = np.append(0, np.cumsum(is_cluster))
    n_clusters = before[ends] - before[:-1]
    trunk = visible & (n_clusters > max(_LARGEST_FAMILY, 2 * len(clusters) / 3))
    trunk[0] = len(clusters) > 1
    family = np.maximum.accumulate(np.where(visible & trunk[owner], np.arange(size), 0))
    hues = _cluster_hues(family[clusters], np.diff(owner[clusters], prepend=0) != 0)
    first, last = np.minimum(before[:-1], len(hues) - 1), before[ends] - 1
    hue, step, chroma = (hues[first] + hues[last]) / 2, np.zeros(size), np.full(size, _CHROMA)
    step[clusters], chroma[clusters] = _shades(hues).T
    below = n_clusters == 0
    level = np.zeros(size, int)
    for row in np.flatnonzero(~below & ~trunk).tolist():
        level[row] = level[owner[row]] + 1
    for depth in range(2, level.max() + 1):
        rows = np.flatnonzero((level == depth) & visible & ~is_cluster)
        step[rows], chroma[rows] = _shades(hue[rows]).T
    seen = [0] * size
    for row, above in zip(np.flatnonzero(below).tolist(), owner[below].tolist(), strict=True):
        lighter, turn = _INNER_STEPS[seen[above] % len(_INNER_STEPS)]
        hue[row], step[row] = hue[above] + turn, 0.7 * step[above] + lighter
        seen[above] += bool(visible[row])
    chroma[below] = _INNER_CHROMA
    hue[trunk], step[trunk], chroma[trunk] = _SLATE
    return _hex(_oklab(hue, step, chroma))


def distinct_colors(n_colors: int) -> list[str]:
    """Colours for unrelated categories, such as batches. The first few never change."""
    hues = 0.15 + 0.382 * np.arange(n_colors)
    return _hex(_oklab(hues, *_shades(hues, n_colors).T))
