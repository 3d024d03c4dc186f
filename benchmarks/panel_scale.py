"""Time and memory of panel selection on large simulated data, and node markers beside scanpy.

python benchmarks/panel_scale.py [--only wide|large|markers]
"""

import argparse
import logging
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from reporting import clock, show, verdict

import pyceitea as ct

LEVELS = ["level_1", "level_2"]


def seconds(function: Callable[[], Any]) -> float:
    return clock(function)[1]


def peak_bytes(function: Callable[[], Any]) -> int:
    """The most memory held at once in Python and NumPy; the solver's few megabytes are not seen."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def wide() -> None:
    adata = ct.datasets.nested_counts(10_000, 10_000, types=(8, 5), effect=2, marker_fraction=0.005)
    values = adata.X.log1p()
    sparse_bytes = sum(part.nbytes for part in (values.data, values.indices, values.indptr))
    rows = []
    for form in ("sparse", "dense"):
        matrix = values if form == "sparse" else values.toarray()

        def fit(matrix: Any = matrix) -> None:
            ct.ScGeneFit(50).fit(matrix, adata.obs["label"])

        size = sparse_bytes if form == "sparse" else matrix.nbytes
        elapsed, ratio = seconds(fit), 1 + peak_bytes(fit) / size
        rows.append((form, elapsed, round(size / 1e6), ratio, verdict(elapsed < 60 and ratio <= 3)))
    columns = [
        "matrix",
        "seconds",
        "matrix (MB)",
        "peak with the matrix, in matrices (target 3)",
        "",
    ]
    show("50 genes of 10,000 for 10,000 cells in 40 classes", pd.DataFrame(rows, columns=columns))


def large() -> None:
    adata = ct.datasets.nested_counts(
        100_000, 5000, types=(10, 10), effect=2, marker_fraction=0.005
    )
    elapsed = seconds(lambda: ct.tl.panel(adata, 300, labels=LEVELS))
    measured = adata[:, ct.get.panel(adata).names].copy()
    labelling = seconds(lambda: ct.tl.transfer(measured, ct.get.panel(adata)))
    rows = [("tl.panel", elapsed, verdict(elapsed < 75)), ("tl.transfer", labelling, "")]
    title = "300 genes of 5,000 for 100,000 cells in 100 types (target: about a minute)"
    show(title, pd.DataFrame(rows, columns=["step", "seconds", ""]))


def markers() -> None:
    import scanpy as sc

    def race(adata: AnnData) -> tuple[float, float]:
        sc.pp.normalize_total(adata)
        sc.pp.log1p(adata)
        ours = seconds(lambda: ct.tl.node_markers(adata, labels=LEVELS))
        return ours, seconds(lambda: sc.tl.rank_genes_groups(adata, "label", method="wilcoxon"))

    race(ct.datasets.nested_counts())  # compile both
    rows = []
    for n_cells in (3000, 30_000):
        ours, theirs = race(ct.datasets.nested_counts(n_cells, 10_000, types=(4, 3)))
        rows.append((n_cells, ours, theirs, theirs / ours, verdict(theirs >= 10 * ours)))
    columns = ["cells", "node_markers (s)", "scanpy's Wilcoxon (s)", "speed-up (target 10)", ""]
    show("Markers of 12 clusters among 10,000 genes", pd.DataFrame(rows, columns=columns))


def main() -> None:
    parts = {"wide": wide, "large": large, "markers": markers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("pyceitea").setLevel(logging.ERROR)
    small = ct.datasets.nested_counts()
    ct.tl.transfer(small, ct.tl.panel(small, 10, labels=LEVELS))  # compile
    ct.ScGeneFit(5).fit(np.log1p(small.X.toarray()), small.obs["label"])
    for name in [args.only] if args.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
