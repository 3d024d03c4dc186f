"""A multi-way tree of cells: one table of nodes, and each cell's leaf."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._core.entropy import cluster_cost
from .._core.options import check_count
from . import curate, export
from .table import nearest_marked, parent_rows, subtree_ends, within


class Hierarchy:
    """A multi-way tree of cells.

    Get one from :func:`pyceitea.get.hierarchy`, :attr:`CeiTEA.hierarchy_` or :meth:`from_labels`.
    It never changes: curation returns a new tree. Wherever a method takes a node, give its id or
    its name.

    Attributes
    ----------
    table
        The stored table, with every node of the binary merge tree.
    leaf
        For each cell, the row of its finest group in ``table``, or -1 outside the tree.

    Examples
    --------
    >>> tree = Hierarchy.from_labels({"lineage": list("TTTB"), "type": ["CD4", "CD4", "CD8", "B"]})
    >>> list(tree.cut(level=1))
    ['T', 'T', 'T', 'B']
    >>> tree.to_newick()
    '((CD4,CD8)T,B)C;'
    """

    def __init__(self, table: pd.DataFrame, leaf: np.ndarray) -> None:
        self.table = table
        self.leaf = leaf
        self._parent = parent_rows(table)
        self._ends = subtree_ends(self._parent)
        self._ids = table["id"].to_numpy(object)
        self._rank = table["rank"].to_numpy()
        self._visible = table["visible"].to_numpy()
        self._below = within(table["is_cluster"].to_numpy(), self._ends)
        self._excluded = within(table["excluded"].to_numpy(), self._ends)
        self._own_cells = np.bincount(leaf[leaf >= 0], minlength=len(table))
        names = table["name"].to_numpy(object)
        self._labels = np.where(names == "", self._ids, names)

    @classmethod
    def from_labels(cls, columns: Any, *, graph: Any = None) -> "Hierarchy":
        """Build the tree that columns of labels describe.

        Parameters
        ----------
        columns
            Labels from coarse to fine: a data frame, a mapping or list of columns, a 2-D array
            with a row per cell, or a single column. A label that is used under two parents gives
            two nodes. A cell with no label at all is outside the tree.
        graph
            Similarities between the cells, if the nodes' entropies are wanted.
        """
        from .labels import tree_of_labels

        return cls(*tree_of_labels(columns, graph))

    @property
    def n_cells(self) -> int:
        """The number of cells, excluded ones too."""
        return len(self.leaf)

    @property
    def n_leaves(self) -> int:
        """The number of finest groups with cells that are not excluded: the largest exact cut."""
        return int(np.count_nonzero(self._kept_cells))

    @property
    def depth(self) -> int:
        """The number of levels from the root down to the deepest cluster."""
        clusters = self.table["is_cluster"] & (self._total(self._own_cells) > 0)
        return int(self.table["level"].to_numpy()[clusters].max(initial=0))

    @property
    def nodes(self) -> pd.DataFrame:
        """The visible nodes that hold cells, by id, in drawing order.

        ``entropy`` is the node's term of Eq. 2, ``height`` the number of levels below it and
        ``width`` its number of children. ``split`` and ``support`` describe the weakest division
        among its children, and ``separation`` is the support of the split that set it apart.
        """
        return self._nodes.copy()

    @cached_property
    def _nodes(self) -> pd.DataFrame:
        n_cells = self._total(self._own_cells)
        shown = self._visible & (n_cells > 0)
        owner = self._owner
        height = [0] * len(shown)
        for row in np.flatnonzero(shown)[:0:-1].tolist():
            height[owner[row]] = max(height[owner[row]], height[row] + 1)
        cohesion, volume = self.table["cohesion"].to_numpy(), self.table["volume"].to_numpy()
        outer = np.maximum(volume[np.maximum(owner, 0)], np.finfo(float).tiny)
        nodes = self.table.assign(
            parent=np.append(self._ids, "")[owner],
            n_cells=n_cells,
            entropy=np.append(0 * volume[0], cluster_cost(cohesion / outer, volume / outer)[1:]),
            height=height,
            width=np.bincount(owner[shown][1:], minlength=len(shown)),
            excluded=self._excluded,
        )
        columns = "parent level n_cells entropy support split separation height width name"
        columns += " is_cluster excluded follows_batch batch_mix main_batch color"
        return nodes[shown].set_index("id")[columns.split()]

    @property
    def levels(self) -> pd.DataFrame:
        """For each level from 1, its number of nodes and its entropy (Eq. 3)."""
        cost = cluster_cost(self.table["cohesion"].to_numpy(), self.table["volume"].to_numpy())
        levels = pd.RangeIndex(1, max(self.depth, 1) + 1, name="level")
        cuts = [self._tips(level, None) for level in levels]
        return pd.DataFrame(
            {"n_clusters": [len(tips) for tips in cuts], "entropy": [cost[t].sum() for t in cuts]},
            index=levels,
        )

    def rows(self, nodes: str | Iterable[str]) -> np.ndarray:
        """The rows in ``table`` of the nodes with these ids or names."""
        found = np.zeros(len(self._ids), bool)
        for node in [nodes] if isinstance(nodes, str) else nodes:
            match = (self._ids == node) | (self._labels == node)
            if not match.any():
                known = ", ".join(self.outline()["label"].iloc[:12])
                raise ValueError(f"The tree has no node {node!r}. Its nodes begin {known}.")
            found |= match
        return np.flatnonzero(found)

    def members(self, node: str) -> np.ndarray:
        """The positions of the cells under a node, or under all nodes of that name."""
        marked = np.isin(np.arange(len(self._ids)), self.rows(node))
        return np.flatnonzero(np.append(within(marked, self._ends), False)[self.leaf])

    def subset(self, cells: Any) -> "Hierarchy":
        """The same tree over some of its cells, given as positions or a mask."""
        return Hierarchy(self.table, self.leaf[cells])

    def cut(
        self, *, level: int | None = None, n_clusters: int | None = None, names: bool = True
    ) -> pd.Categorical:
        """One label per cell: the default clusters, a level, or an exact number of nodes.

        All cuts nest. At a level past a cluster's own, that cluster repeats; to go below the
        clusters, give ``n_clusters``. Excluded cells have no label. With ``names``, a named node
        goes by its name, so nodes that share one form one class.
        """
        tips = self._tips(level, n_clusters)
        codes, categories = pd.factorize((self._labels if names else self._ids)[tips])
        of_row = np.full(len(self._ids) + 1, -1)
        for tip, code in zip(tips.tolist(), codes.tolist(), strict=True):
            of_row[tip : self._ends[tip]] = code
        of_row[:-1][self._excluded] = -1
        return pd.Categorical.from_codes(of_row[self.leaf], categories)

    def outline(
        self, *, level: int | None = None, n_clusters: int | None = None, merge: bool = False
    ) -> pd.DataFrame:
        """The visible nodes from the root down to a cut, without excluded ones, in drawing order.

        Its tips are the nodes of ``cut``. With ``merge``, tips that share a name become one, at the
        place of the largest, and nodes with a single child are left out.
        """
        tips = self._tips(level, n_clusters)
        sizes = self._tip_sizes(tips, merge)
        n_cells = self._total(sizes)
        rows = np.flatnonzero((self._visible | (sizes > 0)) & (n_cells > 0))
        owner = np.where(rows > 0, np.searchsorted(rows, self._owner[rows]), -1)
        shown = np.ones(len(rows), bool)
        if merge:
            shown = np.bincount(owner[1:], minlength=len(rows)) != 1
            owner = nearest_marked(owner, shown)
        depth = np.full(len(rows) + 1, -1)
        for place, above in enumerate(owner.tolist()):
            depth[place] = depth[above] + 1
        columns = {
            "parent": np.append(self._ids[rows], "")[owner],
            "level": depth[:-1],
            "label": self._labels[rows],
            "is_tip": sizes[rows] > 0,
            "n_cells": n_cells[rows],
        }
        for name in ("support", "split", "separation", "follows_batch", "color"):
            columns[name] = self.table[name].to_numpy()[rows]
        return pd.DataFrame(columns, pd.Index(self._ids[rows], name="id"))[shown]

    def to_newick(self, *, level: int | None = None, n_clusters: int | None = None) -> str:
        """The tree down to a cut, by default the clusters, in Newick format."""
        return export.newick(self.outline(level=level, n_clusters=n_clusters, merge=True))

    def to_linkage(
        self,
        *,
        level: int | None = None,
        n_clusters: int | None = None,
        tips: Literal["clusters", "cells"] = "clusters",
    ) -> np.ndarray:
        """A SciPy linkage matrix, whose heights follow the order in which splits open.

        Its observations are the categories of ``cut`` for the same arguments, in their order. With
        ``tips="cells"`` they are the cells that have a label, and the tree is complete unless a
        cut is given.
        """
        if tips == "cells" and level is None and n_clusters is None:
            n_clusters = self.n_leaves
        merge = tips == "clusters"
        rows = self._tips(level, n_clusters)
        labels = self.cut(level=level, n_clusters=n_clusters, names=merge)
        rows = rows[self._tip_sizes(rows, merge)[rows] > 0]
        observed = labels.categories.get_indexer((self._labels if merge else self._ids)[rows])
        return export.linkage(self._parent, self._rank, rows, observed, labels.codes, tips)

    def rename(self, names: Mapping[str, str] | pd.Series | pd.DataFrame) -> "Hierarchy":
        """Name nodes, from a mapping or from a table of nodes and names. ``""`` clears a name."""
        return Hierarchy(curate.rename(self.table, names, self.rows), self.leaf)

    def collapse(self, nodes: str | Iterable[str]) -> "Hierarchy":
        """Make each of these nodes one cluster."""
        return Hierarchy(curate.collapse(self.table, self.rows(nodes)), self.leaf)

    def exclude(self, nodes: str | Iterable[str], *, undo: bool = False) -> "Hierarchy":
        """Leave these nodes out of cuts, exports, markers and panels, or take them back in."""
        table = self.table.copy()
        table.loc[self.rows(nodes), "excluded"] = not undo
        tree = Hierarchy(table, self.leaf)
        if tree.n_leaves == 0:
            raise ValueError(f"Excluding {nodes!r} would leave no cells.")
        return tree

    def __str__(self) -> str:
        return export.summary(self.outline(), self.n_cells)

    def __repr__(self) -> str:
        return str(self).partition("\n")[0]

    @cached_property
    def _owner(self) -> np.ndarray:
        """Each row's nearest visible ancestor."""
        return nearest_marked(self._parent, self._visible)

    @cached_property
    def _kept_cells(self) -> np.ndarray:
        return np.where(self._excluded, 0, self._own_cells)

    def _total(self, values: np.ndarray) -> np.ndarray:
        """Sum values over each row's subtree."""
        running = np.append(0, np.cumsum(values))
        return running[self._ends] - running[:-1]

    def _tips(self, level: int | None, n_clusters: int | None) -> np.ndarray:
        """The rows of a cut. Every cut opens the splits up to some rank."""
        filled = self._total(self._kept_cells) > 0
        above = ~self._below
        n_open = int(above.sum())
        if level is not None and n_clusters is not None:
            raise ValueError("Give level or n_clusters, not both.")
        if level is not None:
            check_count("level", level, 0, max(int(self.table["level"].max()), 1))
            n_open = int((above & (self.table["level"] < level)).sum())
        if n_clusters is not None:
            inner = self._rank >= 0
            children = np.bincount(self._parent[filled][1:], minlength=len(filled))
            gain = np.zeros(inner.sum() + 1, int)
            gain[self._rank[inner] + 1] = np.maximum(children[inner] - 1, 0)
            count = 1 + np.cumsum(gain)
            check_count("n_clusters", n_clusters, 1, int(count[-1]))
            exact = np.flatnonzero(count == n_clusters)
            n_open = int(np.clip(n_open, exact[0], exact[-1]))
        is_open = (self._rank >= 0) & (self._rank < n_open)
        return np.flatnonzero(np.append(is_open, True)[self._parent] & ~is_open & filled)

    def _tip_sizes(self, tips: np.ndarray, merge: bool) -> np.ndarray:
        """Cells per tip and 0 elsewhere. With ``merge``, a name's largest tip takes them all."""
        cells, sizes = self._total(self._kept_cells)[tips], np.zeros(len(self._ids), int)
        classes = pd.factorize(self._labels[tips])[0] if merge else np.arange(len(tips))
        largest_first = np.argsort(-cells, kind="stable")
        leaders = largest_first[np.unique(classes[largest_first], return_index=True)[1]]
        sizes[tips[leaders]] = np.bincount(classes, cells)
        return sizes
