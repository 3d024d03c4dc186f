"""Real R for the tests of ``ct.r``. Where it is missing they are skipped, except in CI."""

import os

import pytest

import pyceitea as ct

NOT_IN_DEBIAN = {"CellChat", "monocle3", "SpatialExperiment"}


def r_function(code, *packages):
    """Compile an R function. Skip unless R and ``packages`` are there; in CI, fail."""
    try:
        ct.r.require_r()
        from rpy2.robjects import r

        for package in packages:
            if not r["requireNamespace"](package, quietly=True)[0]:
                raise ImportError(f"The R package {package} is not installed.")
    except ImportError as error:
        if os.environ.get("CI") == "true" and not NOT_IN_DEBIAN & set(packages):
            raise
        pytest.skip(str(error))
    return r(f"function(x) {{ {code} }}")


def needs_r(*packages):
    r_function("NULL", *packages)


def in_r(code, x=0, *packages):
    """Run R code on ``x``, with SingleCellExperiment attached."""
    attach = "suppressPackageStartupMessages(library(SingleCellExperiment))"
    return r_function(f"{attach}\n{code}", *packages)(x)


def holds_in_r(x, *conditions):
    for condition in conditions:
        assert in_r(f"isTRUE(all({condition}))", x)[0], condition
