"""Changes that an analyst makes to a tree's table. Ids never change."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from .table import finish, parent_rows, subtree_ends, within


def _pairs(names: Mapping[str, str] | pd.Series | pd.DataFrame) -> list[tuple[str, str]]:
    if isinstance(names, pd.DataFrame):
        columns = {str(column).strip().lower(): column for column in names.columns}
        node = next((columns[key] for key in ("id", "node", "cluster") if key in columns), None)
        if "name" in columns and (node is not None or not isinstance(names.index, pd.RangeIndex)):
            nodes = names.index if node is None else names[node]
            return list(zip(nodes, names[columns["name"]], strict=True))
        if names.shape[1] not in (1, 2):
            raise ValueError(
                f"The table of names has the columns {list(names.columns)}. "
                "Give it the columns 'id' and 'name'."
            )
        nodes = names.index if names.shape[1] == 1 else names.iloc[:, 0]
        return list(zip(nodes, names.iloc[:, -1], strict=True))
    return [(str(node), name) for node, name in names.items()]


def rename(
    table: pd.DataFrame,
    names: Mapping[str, str] | pd.Series | pd.DataFrame,
    rows_of: Callable[[str], np.ndarray],
) -> pd.DataFrame:
    """Set the names of nodes; ``rows_of`` finds a node by its id or present name."""
    new: dict[int, str] = {}
    ids = table["id"].tolist()
    row_of_id = {node: row for row, node in enumerate(ids)}
    for node, given in _pairs(names):
        name = "" if pd.isna(given) else str(given).strip()
        for row in [row_of_id[node]] if node in row_of_id else rows_of(node).tolist():
            if row_of_id.get(name, row) != row:
                raise ValueError(f"{name!r} is the id of another node, so it cannot name {node!r}.")
            if new.setdefault(row, name) != name:
                raise ValueError(f"Node {ids[row]} is given two names: {new[row]!r} and {name!r}.")
    table = table.copy()
    table.loc[list(new), "name"] = list(new.values())
    return table


def collapse(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Move the clusters up to these rows."""
    parent = parent_rows(table)
    ends = subtree_ends(parent)
    is_cluster = table["is_cluster"].to_numpy()
    inside_cluster = within(is_cluster, ends) & ~is_cluster
    for row in rows:
        if inside_cluster[row] or not table["visible"][row]:
            raise ValueError(
                f"Node {table['id'][row]} cannot be collapsed: choose a visible node at or above "
                "the clusters."
            )
    chosen = is_cluster | np.isin(np.arange(len(table)), rows)
    highest = chosen & ~np.append(within(chosen, ends), False)[parent]
    collapsed = finish(table.assign(is_cluster=highest), table["rank"].to_numpy())
    return collapsed.assign(color=table["color"])
