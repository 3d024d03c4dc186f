"""Plots of a hierarchy and of a gene panel, with scanpy's ``ax``, ``show`` and ``save``."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
