"""Write a new or changed tree, and keep what is derived from it in step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._prepare.stored import write_tree
from .._tree.hierarchy import Hierarchy

if TYPE_CHECKING:
    from anndata import AnnData


def store(adata: AnnData, key: str, tree: Hierarchy, params: Mapping[str, Any]) -> None:
    """Store ``tree`` under ``key``."""
    write_tree(adata, key, tree, params)
