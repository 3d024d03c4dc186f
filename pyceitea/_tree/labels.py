"""The tree that a user's label columns describe."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._core.graph import as_graph, contract
from .layers import tree_of_layers
from .table import tabulate

UNSPECIFIED = "(unspecified)"


def _as_frame(columns: Any) -> pd.DataFrame:
    """The columns as text, with "" for a missing label."""
    if isinstance(columns, Mapping):
        columns = list(columns.values())
    if isinstance(columns, list | tuple) and len(columns) and np.ndim(columns[0]) == 1:
        lengths = [len(column) for column in columns]
        if len(set(lengths)) > 1:
            raise ValueError(f"The label columns differ in length: {lengths}.")
        columns = {number: np.asarray(column, object) for number, column in enumerate(columns)}
    frame = pd.DataFrame(columns)
    if frame.empty:
        raise ValueError("The label columns are empty.")
    text = {}
    for number in range(frame.shape[1]):
        codes, values = pd.factorize(frame.iloc[:, number])
        text[number] = np.array([*map(str, values), ""], object)[codes]
    return pd.DataFrame(text)


def _distinct_paths(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Each row's labels without gaps; a row that stops above others' labels gets its own tip."""
    paths = []
    for row in rows:
        path = [label for label in row if label] if row[0] else []
        while len(path) > 1 and path[-1] == path[-2]:  # a shallow class repeats its label
            path.pop()
        paths.append(tuple(path))
    inner = {path[:length] for path in paths for length in range(1, len(path))}
    return [
        (*path, row[len(path)] or f"{path[-1]} {UNSPECIFIED}") if path in inner else path
        for row, path in zip(rows, paths, strict=True)
    ]


def _names(paths: set[tuple[str, ...]]) -> dict[tuple[str, ...], str]:
    """A node's own label, or its whole path where another branch uses that label too."""
    origins = Counter(path[-1] for path in paths if path[-1] not in path[:-1])
    return {path: "/".join(path) if origins[path[-1]] > 1 else path[-1] for path in paths}


def tree_of_labels(columns: Any, graph: Any = None) -> tuple[pd.DataFrame, np.ndarray]:
    """The table and leaves for label columns, given from coarse to fine."""
    frame = _as_frame(columns)
    row_of_cell = frame.groupby(list(frame.columns), sort=False).ngroup().to_numpy()
    paths = _distinct_paths(list(frame.drop_duplicates().itertuples(index=False, name=None)))
    tips = list(dict.fromkeys(path for path in paths if path))
    if not tips:
        raise ValueError("Every label in the first column is missing.")
    number = {path: position for position, path in enumerate(tips)}
    leaf = np.array([number.get(path, -1) for path in paths])[row_of_cell]

    groups = sparse.csr_matrix((len(tips), len(tips)))
    if graph is not None:
        graph = as_graph(graph)
        if graph.shape[0] != len(leaf):
            raise ValueError(f"The graph has {graph.shape[0]} vertices for {len(leaf)} cells.")
        groups = contract(graph[leaf >= 0][:, leaf >= 0], leaf[leaf >= 0])

    layers, keep, by_layer = [], [], [tips]
    for length in range(max(map(len, tips)) - 1, -1, -1):
        upper: dict[tuple[str, ...], int] = {}
        layers.append(np.array([upper.setdefault(p[:length], len(upper)) for p in by_layer[-1]]))
        keep.append(np.array([path not in number for path in upper]))
        by_layer.append(list(upper))
    tree, placed = tree_of_layers(leaf, groups, layers[:-1], keep=keep)

    names = _names({path for layer in by_layer for path in layer if path})
    tree.name = np.full(len(tree.parent), "", object)
    for nodes, layer in zip(placed[:-1], by_layer[:-1], strict=True):
        tree.name[nodes] = [names[path] for path in layer]
    if graph is None:
        tree.cohesion[:] = tree.volume[:] = np.nan
        tree.component[:] = 0
    return tabulate(tree)
