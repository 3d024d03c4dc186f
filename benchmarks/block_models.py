"""The CeiTEA paper's simulations: flat block models (its Table 1) and nested ones.

With --graphs, the nested graphs nest_*.npz in that folder are scored too.
"""

import argparse
import logging
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from reference_graphs import METHODS, SOLVERS, load, tree_distance
from reporting import show, verdict
from sklearn.metrics import adjusted_rand_score

import pyceitea as ct

BLOCKS = {
    100: (2, 5, 10),
    200: (2, 5, 10, 20),
    500: (2, 5, 10, 20, 50),
    1000: (2, 5, 10, 20, 50, 100),
}
SETTINGS = list(product(("strong", "weak"), (0.0, 0.1)))
LEVELS = range(2, 7)


def flat_scores(sizes: list[int], solvers: list[str], repeats: int) -> Iterator[dict]:
    shapes = [(n, k) for n in sizes for k in BLOCKS[n]]
    for repeat, (n, k), (i, (definition, noise)) in product(
        range(repeats), shapes, enumerate(SETTINGS)
    ):
        seed = int(np.random.default_rng([repeat, n, k, i]).integers(10**6))
        graph, truth = ct.datasets.block_model(
            n, k, definition=definition, noise=noise, random_state=seed
        )
        planted = ct.topological_entropy(graph, truth)
        for solver in solvers:
            labels = ct.partition(graph, solver=solver)
            yield {
                "solver": solver,
                "vertices": n,
                "blocks": k,
                "setting": f"{definition}, noise {noise:g}",
                "seed": seed,
                "ARI": adjusted_rand_score(truth, labels),
                "TE above planted": ct.topological_entropy(graph, labels) - planted,
            }


def nested_scores(sizes: list[int], methods: list[str], repeats: int) -> Iterator[dict]:
    for repeat, n, n_levels, (i, (definition, noise)) in product(
        range(repeats), sizes, LEVELS, enumerate(SETTINGS)
    ):
        rng = np.random.default_rng([repeat, n, n_levels, i])
        # As in the paper, the finest level has at most a tenth as many blocks as vertices.
        blocks = sorted(rng.choice(np.arange(2, n // 10 + 1), n_levels, replace=False).tolist())
        seed = int(rng.integers(10**6))
        graph, truth = ct.datasets.nested_block_model(
            n, blocks, definition=definition, noise=noise, random_state=seed
        )
        case = f"{n} vertices, blocks {blocks}, {definition}, noise {noise:g}, seed {seed}"
        for method in methods:
            cid = tree_distance(graph, truth, method)
            yield {"method": method, "levels": n_levels, "graph": case, "CID": cid}


def folder_scores(folder: Path, methods: list[str]) -> Iterator[dict]:
    for path in sorted(folder.glob("nest_*.npz")):
        graph, truth = load(folder, path.stem)
        for method in methods:
            cid = tree_distance(graph, truth, method)
            yield {"method": method, "levels": truth.shape[1], "graph": path.stem, "CID": cid}


def report_flat(scores: pd.DataFrame) -> None:
    for solver, own in scores.groupby("solver"):
        table = own.pivot_table("ARI", ["vertices", "blocks"], "setting", aggfunc="median")
        table["worst TE above planted"] = own.groupby(["vertices", "blocks"])[
            "TE above planted"
        ].max()
        show(f"Table 1, solver={solver!r}: median ARI", table.reset_index())
        median, excess = own["ARI"].median(), own["TE above planted"].max()
        targets = [
            f"; target at least 0.9933: {verdict(median >= 0.9933)}",
            f"; target at most 0.005: {verdict(excess <= 0.005)}",
        ]
        ari_target, te_target = targets if solver == "local" else ["", ""]
        print(f"- Median ARI of {len(own)} graphs {median:.4f} (paper 0.9933){ari_target}")
        print(f"- Worst TE above the planted partition's {excess:+.4f}{te_target}\n")
        misses = own[own["TE above planted"] > 0.005]
        if solver == "local" and len(misses):
            show("Graphs that miss the TE target", misses)


def report_nested(title: str, scores: pd.DataFrame) -> None:
    show(f"{title}: mean CID", scores.pivot_table("CID", "levels", "method").reset_index())
    for method, own in scores.groupby("method"):
        mean, target = own["CID"].mean(), METHODS[method]
        worst = own.loc[own["CID"].idxmax()]
        print(
            f"- method={method!r}: mean CID of {len(own)} graphs {mean:.4f} (paper 0.15, SEAT "
            f"0.39); target at most {target}: {verdict(mean <= target)}. "
            f"Worst {worst['CID']:.4f}: {worst['graph']}"
        )
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=Path, help="folder of graphs, as for reference_graphs.py")
    parser.add_argument("--solvers", nargs="*", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument("--sizes", nargs="+", type=int, choices=BLOCKS, default=list(BLOCKS))
    parser.add_argument("--nested-sizes", nargs="+", type=int, choices=BLOCKS, default=[100, 200])
    parser.add_argument("--repeats", type=int, default=1, help="graphs per configuration")
    args = parser.parse_args()
    if args.graphs and not any(args.graphs.glob("nest_*.npz")):
        parser.error(f"{args.graphs} holds no nest_*.npz")
    logging.disable(logging.INFO)

    if args.solvers:
        report_flat(pd.DataFrame(flat_scores(args.sizes, args.solvers, args.repeats)))
    if args.methods:
        scores = nested_scores(args.nested_sizes, args.methods, args.repeats)
        report_nested("Nested block models", pd.DataFrame(scores))
    if args.methods and args.graphs:
        scores = folder_scores(args.graphs, args.methods)
        report_nested("Nested reference graphs", pd.DataFrame(scores))


if __name__ == "__main__":
    main()
