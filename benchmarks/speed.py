"""The hierarchy beside scanpy's neighbours and Leiden, warm and in one process."""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import read_h5ad
from embeddings import SHAPES
from peers import leiden, with_neighbors
from reporting import clock, show, verdict
from sklearn.metrics import adjusted_rand_score as ari

import pyceitea as ct


def compare(name: str, points: np.ndarray, truth: np.ndarray) -> list[dict]:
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
    for start, target, peer_time, task in tasks:
        model, seconds = clock(task)
        found = adata.obs["ceitea"].cat.codes if model is None else model.labels_
        rows.append(
            {
                "data": name,
                "cells": f"{len(points):,}",
                "from": start,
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
    parser.add_argument("--embedding", type=Path, help="an h5ad file of one, with obs['label']")
    options = parser.parse_args()
    logging.getLogger("pyceitea").setLevel(logging.WARNING)
    for shape in options.shapes:
        compare(shape, *SHAPES[shape](12_000))  # compile
    if options.embedding:
        real = read_h5ad(options.embedding)
        rows = compare(options.embedding.stem, real.to_df().to_numpy(), real.obs["label"])
        show("A real embedding", pd.DataFrame(rows))
    for size in options.cells:
        rows = [row for shape in options.shapes for row in compare(shape, *SHAPES[shape](size))]
        show(f"{size:,} cells", pd.DataFrame(rows))
