"""Both solvers against the results of the CeiTEA authors' program.

The folder holds NAME.npz (a SciPy sparse graph), optionally NAME.truth.csv (one column per level,
finest first), and reference.csv with the columns graph, te (of the first layer) and cpu_s (of
the whole hierarchy). Times here are CPU seconds on one thread, after compilation; "paper tree" is
the whole hierarchy by the spectral solver, which is what cpu_s measures.
"""

import argparse
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from reporting import show, verdict
from scipy.sparse import csr_matrix, load_npz

import pyceitea as ct

SOLVERS = ["local", "spectral"]
# The target for each method's mean CID on nested graphs.
METHODS = {"adaptive": 0.03, "paper": 0.15}
# reference.csv has five decimals.
ROUNDING = 5e-6


def load(folder: Path, name: str) -> tuple[csr_matrix, pd.DataFrame | None]:
    """A graph and its true levels, coarse to fine."""
    truth = folder / f"{name}.truth.csv"
    levels = pd.read_csv(truth).iloc[:, ::-1] if truth.exists() else None
    return load_npz(folder / f"{name}.npz"), levels


def tree_distance(graph: csr_matrix, truth: pd.DataFrame, method: str) -> float:
    tree = ct.CeiTEA(affinity="precomputed", method=method).fit(graph).hierarchy_
    return ct.metrics.clustering_information_distance(tree, truth)


def cpu_clock(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return function(*args, **options), time.process_time() - start


def measure(graph: csr_matrix, solvers: list[str]) -> dict[str, float]:
    row = {}
    for solver in solvers:
        if solver == "local":
            labels, row["local s"] = cpu_clock(ct.partition, graph, n_jobs=1)
        else:
            model = ct.CeiTEA(affinity="precomputed", method="paper", n_jobs=1)
            labels, row["paper tree s"] = cpu_clock(model.fit_predict, graph)  # its first layer
        row[f"{solver} TE"] = ct.topological_entropy(graph, labels)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=Path, required=True, help="folder of graphs")
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--only", default="", help="regular expression for the graphs' names")
    args = parser.parse_args()
    logging.disable(logging.INFO)

    reference = pd.read_csv(args.graphs / "reference.csv", index_col="graph")
    table = reference.filter(regex=args.only or ".", axis=0)[["te", "cpu_s"]]
    table.columns = ["reference TE", "reference s"]
    measure(ct.datasets.block_model(60, 4, definition="weak")[0], args.solvers)  # compiles
    rows = [measure(load(args.graphs, name)[0], args.solvers) for name in table.index]
    table = table.join(pd.DataFrame(rows, index=table.index))
    show("Reference graphs (blank: the authors' program did not finish)", table.reset_index())

    table = table.dropna()
    for solver in args.solvers:
        excess = table[f"{solver} TE"] - table["reference TE"]
        limit = 0.005 if solver == "spectral" else 0
        print(
            f"- solver={solver!r}: TE minus the reference's is {excess.min():+.5f} to "
            f"{excess.max():+.5f} on {len(table)} graphs; target at most {limit}: "
            f"{verdict(excess.max() <= limit + ROUNDING)}",
            *excess.index[excess > limit + ROUNDING],
        )
    if "spectral" in args.solvers:
        share = table["paper tree s"] / table["reference s"]
        total = table["paper tree s"].sum() / table["reference s"].sum()
        print(
            f"- solver='spectral': share of the reference's time is {total:.3f} in all, "
            f"{np.median(share):.3f} in the median and {share.max():.3f} at worst; "
            f"target roughly 0.1: {verdict(max(total, np.median(share)) <= 0.1)}"
        )


if __name__ == "__main__":
    main()
