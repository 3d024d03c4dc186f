from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.patches import Wedge

from .._prepare.drawing import drawing_of
from .._prepare.stored import KEY
from .._tree.hierarchy import Hierarchy
from ._figure import FONT, MUTED, Save, deliver, ink_on, shorten
from ._sheet import Key, Sheet, text_width
from ._source import compositions_of, tree_of

if TYPE_CHECKING:
    from anndata import AnnData
    from matplotlib.axes import Axes

_HOLE, _BAND = 0.48, 0.22
_SIZE = FONT - 1
_TEXT_HEIGHT = 1.15 * _SIZE / 72


class _Disc:
    """Rings around a centre. Angles are in turns, clockwise from the top."""

    def __init__(self, sheet: Sheet, centre: float) -> None:
        self.sheet, self.centre = sheet, centre

    def at(self, turn: float, radius: float) -> tuple[float, float]:
        angle = 2 * np.pi * turn
        return self.centre + radius * np.sin(angle), self.centre - radius * np.cos(angle)

    def sectors(self, bounds: np.ndarray, colors: Sequence[str], gap: float) -> None:
        """Fill sectors given as rows of first turn, last turn, inner and outer radius."""
        centre = (self.centre, self.centre)
        wedges = [
            Wedge(centre, outer, 360 * first - 90, 360 * last - 90, width=outer - inner)
            for first, last, inner, outer in bounds
        ]
        # An edge must not hide a thin sector.
        edges = (
            np.minimum(gap, 100 * (bounds[:, 1] - bounds[:, 0]) * bounds[:, 2]) * self.sheet.scale
        )
        sectors = PatchCollection(wedges, facecolors=colors, edgecolors="white", linewidths=edges)
        self.sheet.ax.add_collection(sectors, autolim=False)

    def label_inside(self, text: str, bounds: np.ndarray, color: str) -> None:
        """Write along the radius or else along the ring, or not at all if neither fits."""
        first, last, inner, outer = bounds
        turn, radius, length = (first + last) / 2, (inner + outer) / 2, text_width(text, _SIZE)
        arc = 2 * np.pi * (last - first)
        chord = 2 * np.sqrt(max(outer**2 - (radius + _TEXT_HEIGHT / 2) ** 2, 0))
        if length < min(0.85 * arc * radius, chord):
            rotation = -360 * turn + 180 * (0.25 < turn < 0.75)
        elif length < outer - inner - 0.04 and arc * (radius - length / 2) > _TEXT_HEIGHT:
            rotation = 90 - 360 * turn + 180 * (turn > 0.5)
        else:
            return
        style = {"size": _SIZE, "ha": "center", "rotation": rotation, "color": ink_on(color)}
        self.sheet.text(*self.at(turn, radius), text, **style)

    def labels_around(self, texts: list[str], turns: np.ndarray, radius: float) -> None:
        """Write outside the rings, moving crowded labels apart and pointing back to their place."""
        from scipy.optimize import isotonic_regression

        step = min(_TEXT_HEIGHT / (2 * np.pi * (radius + 0.2)), 1 / len(texts))
        ladder = step * np.arange(len(texts))
        moved = np.clip(isotonic_regression(turns - ladder).x, step / 2, 1 - step / 2 - ladder[-1])
        leaders = []
        for text, turn, place in zip(texts, turns, moved + ladder, strict=True):
            leaders.append(
                [self.at(turn, radius), self.at(turn, radius + 0.04), self.at(place, radius + 0.17)]
            )
            self.sheet.text(
                *self.at(place, radius + 0.2),
                text,
                size=_SIZE,
                ha="right" if place > 0.5 else "left",
                rotation=90 - 360 * place + 180 * (place > 0.5),
            )
        self.sheet.lines(leaders, colors=MUTED, width=0.5)


def sunburst(
    adata: AnnData | Hierarchy,
    color: str | Sequence[str] | None = None,
    *,
    level: int | None = None,
    n_clusters: int | None = None,
    node: str | None = None,
    key: str = KEY,
    ax: Axes | None = None,
    show: bool | None = None,
    save: Save = None,
) -> Axes | None:
    """Draw the tree as rings, one per level, in which a node's angle is its share of the cells.

    Each column of labels in ``color`` adds an outer ring that divides every tip by those labels.
    The other arguments and the result are those of :func:`tree`.
    """
    drawing = drawing_of(tree_of(adata, key), level=level, n_clusters=n_clusters, node=node)
    parts = compositions_of(adata, drawing, color, key)
    for part in parts:
        if not part.categories:
            raise ValueError(
                f"color={part.name!r} is a quantity, and a ring needs labels. Make the column "
                "categorical, or show its means with pl.tree."
            )
    nodes, is_tip = drawing.nodes, drawing.nodes["is_tip"].to_numpy()
    depth, n_cells = nodes["level"].to_numpy(), nodes["n_cells"].to_numpy()
    labels = [shorten(label, 32) for label in nodes["label"]]
    tip_labels = np.array(labels)[is_tip].tolist()
    radius = max(min(1.1 + 0.35 * depth.max(), 2.6), len(tip_labels) * _TEXT_HEIGHT / 4.2)
    rim = radius + (_BAND + 0.04) * len(parts)
    centre = rim + 0.25 + text_width(tip_labels, _SIZE)
    keys = [Key(part.name, part.categories, part.colors, 2 * centre / len(parts)) for part in parts]
    width = 2 * centre + max((legend.width + 0.2 for legend in keys), default=0)
    height = max(2 * centre, sum(legend.height for legend in keys))
    sheet = Sheet(ax, width, height, stretch=False)
    disc = _Disc(sheet, centre)

    share = n_cells / n_cells[0]
    first = np.cumsum(share * is_tip) - share * is_tip
    ring = (radius - _HOLE) / max(depth.max(), 1)
    inner = _HOLE + ring * np.maximum(depth - 1, 0)
    bounds = np.column_stack([first, first + share, inner, np.where(is_tip, radius, inner + ring)])
    drawn = (depth > 0) | is_tip
    disc.sectors(bounds[drawn], nodes["color"][drawn].tolist(), 0.9)
    for row in np.flatnonzero(drawn & ~is_tip):
        disc.label_inside(labels[row], bounds[row], nodes["color"].iloc[row])
    disc.labels_around(tip_labels, (first + share / 2)[is_tip], rim)
    sheet.text(centre, centre - 0.08, shorten(labels[0], 12), ha="center")
    sheet.text(
        centre, centre + 0.09, f"{n_cells[0]:,} cells", size=FONT - 2, color=MUTED, ha="center"
    )

    top = (height - sum(legend.height for legend in keys)) / 2
    for number, (part, legend) in enumerate(zip(parts, keys, strict=True)):
        counts = part.values[is_tip]
        tip, category = np.nonzero(counts)
        edges = np.append(0, np.cumsum(counts[tip, category])) / n_cells[0]
        outer = np.full(len(tip), radius + (_BAND + 0.04) * (number + 1))
        band = np.column_stack([edges[:-1], edges[1:], outer - _BAND, outer])
        disc.sectors(band, [part.colors[code] for code in category], 0)
        borders = [
            [disc.at(turn, outer[0] - _BAND), disc.at(turn, outer[0])] for turn in first[is_tip]
        ]
        sheet.lines(borders, colors="white", width=0.9)
        legend.draw(sheet, 2 * centre + 0.2, top)
        top += legend.height
    return deliver(sheet.ax, "sunburst", own=ax is None, show=show, save=save)
