"""What all plots share: how text is set, and how a figure is shown or saved."""

import os
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from .._core.messages import log
from .._io.output import new_file

INK, MUTED, FAINT = "#222222", "#6b6b6b", "#d9d9d9"
FONT = 9.0

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text properties under which ``$`` and ``\\`` in a name are drawn as they are."""

Save = bool | str | os.PathLike[str] | None


def shorten(text: object, limit: int = 44) -> str:
    """One line of at most ``limit`` characters. Names tend to differ at the end, which stays."""
    line = " ".join(str(text).split())
    tail = limit // 3
    return line if len(line) <= limit else f"{line[: limit - tail - 1]}…{line[-tail:]}"


def ink_on(color: Any) -> str:
    """The colour of text that can be read on this background."""
    red, green, blue = to_rgb(color)
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 0.55 else "white"


def inches_of(ax: Axes) -> np.ndarray:
    """The width and height of axes."""
    return np.array(ax.bbox.size) / ax.figure.dpi


def new_axes(ax: Axes | None, width: float, height: float) -> Axes:
    """``ax``, or those of a new figure of this size in inches."""
    return ax or plt.figure(figsize=(width, height), layout="constrained").add_subplot()


def _path_of(save: Save, name: str, figure: Figure) -> Path:
    """The file that ``save`` means: a path as it is, or a suffix as in scanpy."""
    if isinstance(save, os.PathLike) or (isinstance(save, str) and Path(save).name != save):
        path, default = Path(save), plt.rcParams["savefig.format"]
    else:
        from scanpy import settings

        path = Path(settings.figdir) / f"{name}{save if isinstance(save, str) else ''}"
        default = settings.file_format_figs
    known = path.suffix[1:].lower() in figure.canvas.get_supported_filetypes()
    return path if known else path.with_name(f"{path.name}.{default}")


def deliver(ax: Axes, name: str, *, own: bool, show: bool | None, save: Save) -> Axes | None:
    """Save and show a plot as scanpy does. Axes that the user gave (not ``own``) wait for them."""
    figure: Any = ax.figure.figure
    if save:
        path = _path_of(save, name, figure)
        dpi = plt.rcParams["savefig.dpi"]
        with new_file(path, overwrite=True) as staged:
            figure.savefig(
                staged,
                format=path.suffix[1:].lower(),
                dpi=max(figure.dpi, 150) if dpi == "figure" else dpi,
                bbox_inches="tight",
            )
        if path != Path(str(save)):
            log.info(f"Saved the figure as {path}.")
    if show is None:
        show = own and ("scanpy" not in sys.modules or sys.modules["scanpy"].settings.autoshow)
    if not show:
        return ax
    plt.show()
    if save and own:
        plt.close(figure)
    return None
