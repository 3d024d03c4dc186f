"""Calls whose arguments or results are Python objects, in terms of plain values."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from anndata import AnnData

import pyceitea as ct

from ..tl._store import store as store_tree

CALLS: dict[str, Callable[..., Any]] = {}


def _call(function: Callable[..., Any]) -> Callable[..., Any]:
    CALLS[function.__name__] = function
    return function


@_call
def example(**options: Any) -> dict[str, Any]:
    adata = ct.datasets.nested_counts(**options)
    return {"counts": adata.X, "obs": adata.obs, "var": adata.var}


@_call
def from_labels(columns: list[pd.Categorical]) -> dict[str, Any]:
    tree = ct.Hierarchy.from_labels(columns)
    return {"nodes": tree.table, "leaf": tree.leaf}


@_call
def store(adata: AnnData, key: str) -> None:
    store_tree(adata, key, ct.get.hierarchy(adata, key), adata.uns[key]["params"])


@_call
def nodes(adata: AnnData, key: str) -> pd.DataFrame:
    return ct.get.hierarchy(adata, key).nodes


@_call
def levels(adata: AnnData, key: str) -> pd.DataFrame:
    return ct.get.hierarchy(adata, key).levels.reset_index()


@_call
def distance(adata: AnnData, key: str, other: str, normalize: bool) -> float:
    first, second = ct.get.hierarchy(adata, key), ct.get.hierarchy(adata, other)
    return ct.metrics.clustering_information_distance(first, second, normalize)


@_call
def best_f1(adata: AnnData, key: str, column: str) -> pd.DataFrame:
    scores = ct.metrics.best_f1(ct.get.hierarchy(adata, key), adata.obs[column])
    return pd.DataFrame({"label": scores.index.astype(str), "f1": scores.to_numpy()})
