"""Whole processes: start-up, counts to clusters beside scanpy, and growth with cells."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from anndata import AnnData
from embeddings import SHAPES
from reporting import run, show, verdict

import pyceitea as ct

CEITEA = (sys.executable, "-m", "pyceitea")
TABLE_ONLY = ("--quiet", "--overwrite", "--no-report", "--no-markers", "--no-h5ad")
SCANPY = """
import sys, scanpy as sc
adata = sc.read_h5ad(sys.argv[1])
sc.pp.normalize_total(adata)
sc.pp.log1p(adata)
sc.pp.highly_variable_genes(adata, n_top_genes=2000)
sc.pp.pca(adata, n_comps=30)
sc.pp.neighbors(adata, n_neighbors=15)
sc.tl.leiden(adata, flavor="igraph", n_iterations=2)
adata.obs[["leiden"]].to_csv(sys.argv[2])
"""


def cluster(path: Path, folder: Path) -> tuple[float, float]:
    return run(*CEITEA, "run", path, "-o", folder / "out", *TABLE_ONLY)


def start_up(small: Path, folder: Path) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "cache")
    rows = {
        "import pyceitea": run(sys.executable, "-c", "import pyceitea")[0],
        "ceitea --help": run(*CEITEA, "--help")[0],
        f"first run on {small.stem}, which compiles": cluster(small, folder)[0],
        "second run": cluster(small, folder)[0],
    }
    show(
        "Start-up", pd.DataFrame({"process": list(rows), "s": [f"{x:.2f}" for x in rows.values()]})
    )


def beside_scanpy(files: dict[Path, int], folder: Path) -> None:
    rows = []
    for path, target in files.items():
        peer_command = (sys.executable, "-W", "ignore", "-c", SCANPY, path, folder / "leiden.csv")
        # The faster of two runs, so that each side has its compile cache.
        ours, peer = min(cluster(path, folder) for _ in "12"), min(run(*peer_command) for _ in "12")
        speed = f"{peer[0] / ours[0]:.1f}x", f"{target}x {verdict(peer[0] >= target * ours[0])}"
        rows.append((path.stem, *("{:.1f} s, {:.1f} GB".format(*x) for x in (ours, peer)), *speed))
    columns = ["counts", "ceitea", "scanpy", "speed", "target"]
    show("Counts file to cluster table", pd.DataFrame(rows, columns=columns))


def growth(size: int, folder: Path) -> None:
    rows = []
    for shape, simulate in SHAPES.items():
        found = []
        for n_cells in (size, 10 * size):
            AnnData(shape=(n_cells, 0), obsm={"X_pca": simulate(n_cells)[0]}).write(
                folder / "e.h5ad"
            )
            found.append(cluster(folder / "e.h5ad", folder))
        time, memory = (large / small for small, large in zip(*found, strict=True))
        met = verdict(time <= 16 and memory <= 11 and found[1][1] < 3)
        sizes = ("{:.1f} s, {:.2f} GB".format(*x) for x in found)
        rows.append((shape, *sizes, f"{time:.1f}x, {memory:.1f}x", met))
    columns = ["embedding", f"{size:,} cells", f"{10 * size:,} cells", "growth", "16x, 11x, 3 GB"]
    show("Embedding file to cluster table", pd.DataFrame(rows, columns=columns))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with pbmc3k.h5ad")
    parser.add_argument("--cells", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, pbmc = Path(name), options.data / "pbmc3k.h5ad"
        simulated = scratch / f"{options.cells:,} simulated cells.h5ad"
        ct.datasets.nested_counts(options.cells, 5000, types=(5, 4), depth=2000).write(simulated)
        start_up(pbmc, scratch)
        beside_scanpy({pbmc: 1, simulated: 2}, scratch)
        growth(options.cells, scratch)
