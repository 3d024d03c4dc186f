"""One colour per node, in which children are shades of their parent."""

import numpy as np

_HUE_SHARE = 0.7  # of a node's range of hues that its children use; the rest sets it apart
_LIGHTNESS = (0.0, 0.14, -0.14, 0.07, -0.07)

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


def _hex(lightness: np.ndarray, chroma: np.ndarray, turns: np.ndarray) -> list[str]:
    """sRGB codes of colours in Oklab's polar form, where equal steps look equal."""
    angle = 2 * np.pi * turns
    lab = np.column_stack([lightness, chroma * np.cos(angle), chroma * np.sin(angle)])
    linear = np.clip((lab @ _OKLAB_TO_CONES.T) ** 3 @ _CONES_TO_RGB.T, 0, 1)
    rgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return [f"#{code:06x}" for code in (np.rint(255 * rgb).astype(int) @ [65536, 256, 1]).tolist()]


def node_colors(
    owner: np.ndarray, ends: np.ndarray, visible: np.ndarray, is_cluster: np.ndarray
) -> list[str]:
    """Colours for a table's rows, given each row's nearest visible ancestor and subtree end.

    Children divide their parent's range of hues by their number of clusters, and successive
    clusters alternate in lightness. Nodes below a cluster vary its lightness alone.
    """
    before = np.append(0, np.cumsum(is_cluster))
    n_clusters, passed = (before[ends] - before[:-1]).tolist(), before.tolist()
    size = len(owner)
    start, span, lightness = [0.05] * size, [1.0] * size, [0.68] * size
    seen = [0] * size
    for row, above in enumerate(owner.tolist()[1:], 1):
        if n_clusters[row]:
            share = span[above] / n_clusters[above]
            full = share * n_clusters[row]
            span[row] = _HUE_SHARE * full
            offset = share * (passed[row] - passed[above])
            start[row] = start[above] + offset + (full - span[row]) / 2
            if is_cluster[row] and above:
                lightness[row] += _LIGHTNESS[passed[row] % len(_LIGHTNESS)]
        else:
            start[row], span[row] = start[above], span[above]
            step = _LIGHTNESS[1 + seen[above] % (len(_LIGHTNESS) - 1)]
            lightness[row] = min(max(lightness[above] + 0.7 * step, 0.4), 0.88)
            seen[above] += bool(visible[row])
    chroma = np.append(0.0, np.full(size - 1, 0.14))
    return _hex(np.array(lightness), chroma, np.array(start) + np.array(span) / 2)
