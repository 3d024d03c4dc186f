"""The time and peak memory of each public operation, in Python (warm) and on the command line.

The data are simulated counts of 20 types and 2,000 genes. "Continuous" rows use a 2-D embedding
like a UMAP, which has far more nodes. operations.R does the same for R. It needs Linux, and the
extras enrich and r.
"""

import argparse
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from embeddings import continuous
from reporting import clock, peak_gigabytes, run, show

import pyceitea as ct
from pyceitea._core.neighbors import ordered_graph


def in_python(adata: AnnData, folder: Path) -> dict[str, Callable[[], object]]:
    strands = AnnData(obs=adata.obs[[]], obsm={"X_pca": continuous(adata.n_obs)[0]})
    gene_sets = {
        f"set {i}": list(genes) for i, genes in enumerate(np.split(adata.var_names.to_numpy(), 100))
    }
    picture = {"show": False, "save": folder / "plot.png"}
    return {
        "read": lambda: ct.read(folder / "counts.h5ad"),
        "hierarchy, from counts": lambda: ct.tl.hierarchy(adata),
        "hierarchy, from an embedding": lambda: ct.tl.hierarchy(
            adata, use_rep="X_ceitea", key_added="again"
        ),
        "its neighbour search": lambda: ordered_graph(adata.obsm["X_ceitea"], 15),
        "cut": lambda: ct.tl.cut(adata, n_clusters=10),
        "rename": lambda: ct.tl.rename(adata, {"C1": "first"}),
        "abundance": lambda: ct.get.abundance(adata, "label"),
        "diversify": lambda: ct.tl.diversify(adata),
        "node_markers": lambda: ct.tl.node_markers(adata),
        "enrich": lambda: ct.tl.enrich(adata, gene_sets),
        "panel, 50 genes": lambda: ct.tl.panel(adata, 50),
        "evaluate_panel": lambda: ct.tl.evaluate_panel(adata),
        "transfer": lambda: ct.tl.transfer(adata, ct.get.panel(adata)),
        "pl.tree": lambda: ct.pl.tree(adata, "label", **picture),
        "pl.sunburst": lambda: ct.pl.sunburst(adata, **picture),
        "pl.embedding": lambda: ct.pl.embedding(adata, **picture),
        "pl.markers": lambda: ct.pl.markers(adata, **picture),
        "write_report": lambda: ct.write_report(adata, folder / "report.html", overwrite=True),
        "continuous: hierarchy": lambda: ct.tl.hierarchy(strands),
        "continuous: cut": lambda: ct.tl.cut(strands, n_clusters=10),
        "continuous: diversify": lambda: ct.tl.diversify(strands, copy=True),
        "continuous: write_report": lambda: ct.write_report(
            strands, folder / "report.html", overwrite=True
        ),
        "r.to_sce and r.from_sce": lambda: ct.r.from_sce(ct.r.to_sce(adata)),
    }


def in_shell(folder: Path) -> dict[str, list[object]]:
    counts, result, panel = folder / "counts.h5ad", folder / "run", folder / "panel"
    return {
        "ceitea run": ["run", counts, "-o", result],
        "ceitea panel": ["panel", result / "result.h5ad", "-n", 50, "-o", panel],
        "ceitea transfer": ["transfer", panel, counts, "-o", folder / "labels.csv"],
    }


def measure(size: int, *, shell: bool) -> dict[str, str]:
    found = {}
    with tempfile.TemporaryDirectory() as name:
        adata = ct.datasets.nested_counts(size, 2000, types=(5, 4), depth=1000)
        adata.write(Path(name) / "counts.h5ad")
        for operation, call in in_python(adata, Path(name)).items():
            peak_gigabytes()
            found[operation] = clock(call)[1], peak_gigabytes()
        for command, words in in_shell(Path(name)).items() if shell else ():
            found[command] = run(sys.executable, "-m", "pyceitea", *words, "--quiet")
    return {operation: "{:.2f} s, {:.1f} GB".format(*x) for operation, x in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[3000, 30_000, 300_000])
    logging.getLogger("pyceitea").setLevel(logging.WARNING)
    warnings.simplefilter("ignore")
    measure(2500, shell=False)
    table = {f"{size:,} cells": measure(size, shell=True) for size in parser.parse_args().cells}
    show("Operations", pd.DataFrame(table).reset_index(names="operation"))
