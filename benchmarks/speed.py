"""The hierarchy beside scanpy's neighbours and Leiden, warm and in one process."""

import argparse
import logging

import pandas as pd
from embeddings import SHAPES
from peers import leiden, with_neighbors
from reporting import clock, show, verdict
from sklearn.metrics import adjusted_rand_score as ari

import pyceitea as ct


def compare(shape: str, size: int) -> list[dict]:
    points, truth = SHAPES[shape](size)
    adata, neighbors_time = clock(with_neighbors, points)
    labels, leiden_time = clock(leiden, adata)
    graph_alone = ct.CeiTEA(affinity="precomputed")
    tasks = [
        ("graph alone", 3, leiden_time, lambda: graph_alone.fit(adata.obsp["connectivities"])),
        (
            "graph, with support",
            2,
            leiden_time,
            lambda: ct.tl.hierarchy(adata, obsp="connectivities"),
        ),
        ("embedding", 3, neighbors_time + leiden_time, lambda: ct.tl.hierarchy(adata)),
    ]
    rows = []
    for name, target, peer_time, task in tasks:
        model, seconds = clock(task)
        found = adata.obs["ceitea"].cat.codes if model is None else model.labels_
        rows.append(
            {
                "data": shape,
                "cells": f"{size:,}",
                "from": name,
                "ceitea s": f"{seconds:.2f}",
                "scanpy s": f"{peer_time:.2f}",
                "speed": f"{peer_time / seconds:.1f}x",
                "target": f"{target}x {verdict(peer_time >= target * seconds)}",
                "ceitea ARI": f"{ari(truth, found):.2f}",
                "Leiden ARI": f"{ari(truth, labels):.2f}",
            }
        )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    logging.getLogger("pyceitea").setLevel(logging.WARNING)
    for warm_up in options.shapes:
        compare(warm_up, 12_000)
    for n_cells in options.cells:
        table = pd.DataFrame([row for kind in options.shapes for row in compare(kind, n_cells)])
        show(f"{n_cells:,} cells", table)
