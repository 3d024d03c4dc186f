"""Calls whose arguments or results are Python objects, in terms of plain values."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from anndata import AnnData

import pyceitea as ct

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
    """Write the columns that are derived from a stored tree."""
    ct.tl.rename(adata, {}, key=key)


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


def _as_panel(panel: Any) -> Any:
    return ct.Panel.from_dict(panel) if isinstance(panel, dict) else panel


@_call
def select_panel(adata: AnnData, **options: Any) -> dict[str, Any]:
    return ct.tl.panel(adata, inplace=False, **options).to_dict()


@_call
def evaluate_panel(adata: AnnData, panel: Any, **options: Any) -> dict[str, Any]:
    return ct.tl.evaluate_panel(adata, _as_panel(panel), inplace=False, **options).to_dict()


@_call
def transfer(adata: AnnData, panel: Any, **options: Any) -> None:
    ct.tl.transfer(adata, _as_panel(panel), **options)


@_call
def save_panel(panel: Any, folder: str, overwrite: bool) -> None:
    _as_panel(panel).save(folder, overwrite=overwrite)


@_call
def read_panel(folder: str) -> dict[str, Any]:
    return ct.Panel.load(folder).to_dict()


@_call
def enrich(adata: AnnData, key: str, **options: Any) -> pd.DataFrame:
    ct.tl.enrich(adata, key=key, **options)
    return ct.get.enrichment(adata, key=key)


@_call
def write_report(adata: AnnData, **options: Any) -> str:
    return str(ct.write_report(adata, **options))
