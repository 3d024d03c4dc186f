"""Example data, and simulations whose true hierarchy is known."""

from ._block_models import block_model, nested_block_model
from ._counts import nested_counts
from ._pbmc import pbmc

__all__ = ["block_model", "nested_block_model", "nested_counts", "pbmc"]
