"""The report's size, and how quickly it is written and answers in headless Chromium.

python benchmarks/report.py [--cells 1000000]

The tree is planted, with 160 clusters on three levels, so that only the report is measured.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from reporting import show, verdict
from scipy import sparse

import pyceitea as ct

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser import start_chromium
from drawn import bushy

MAX_MEGABYTES = 15

# Each click is timed up to the frame after the one that shows it.
CLICKS = """
const done = arguments[0], times = [];
const frame = () => new Promise(requestAnimationFrame);
(async () => {
  for (const row of [...document.querySelectorAll(".row")].slice(0, 15).reverse()) {
    const start = performance.now();
    row.click();
    await frame();
    await frame();
    times.push(performance.now() - start);
  }
  done(times);
})();
"""


def planted(n_cells: int) -> AnnData:
    """Cells with markers, annotations, a PCA, a UMAP and a tissue."""
    rng, tree = np.random.default_rng(0), bushy(n_cells=n_cells)
    tip, n_genes = tree.obs["c"].cat.codes.to_numpy(int), 1600
    genes = np.column_stack(
        [10 * tip + n for n in range(5)] + [rng.integers(n_genes, size=n_cells)]
    )
    counts = sparse.csr_matrix(
        (np.ones(genes.size, np.float32), (np.repeat(np.arange(n_cells), 6), genes.ravel()))
    )
    adata = AnnData(counts, tree.obs, uns=tree.uns, obsm=tree.obsm)
    adata.obs["donor"] = pd.Categorical(rng.integers(50, size=n_cells))
    adata.obs["depth"] = rng.lognormal(8, 0.3, n_cells)
    centres = rng.normal(0, 1.5, (tip.max() + 1, 30)).astype(np.float32)
    adata.obsm["X_pca"] = centres[tip] + rng.standard_normal((n_cells, 30), np.float32)
    adata.obsm["spatial"] = adata.obsm["X_umap"] + rng.normal(0, 0.5, (n_cells, 2))
    ct.tl.node_markers(adata)
    return adata


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000)
    n_cells = parser.parse_args().cells
    driver = start_chromium() or sys.exit("This benchmark needs chromium and chromedriver.")
    rows = []
    with driver, tempfile.TemporaryDirectory() as folder:
        adata = planted(n_cells)
        for number, basis in enumerate([["umap"], ["spatial", "umap"], ["layout"]]):
            start = time.perf_counter()
            path = ct.write_report(adata, Path(folder, f"{number}.html"), basis=basis)
            written = time.perf_counter()
            driver.get(path.as_uri())
            opened = time.perf_counter()
            clicks, megabytes = driver.execute_async_script(CLICKS), path.stat().st_size / 1e6
            rows.append(
                {
                    "Views": ", ".join(basis),
                    "MB": f"{megabytes:.1f}",
                    f"Under {MAX_MEGABYTES} MB": verdict(megabytes < MAX_MEGABYTES),
                    "Write (s)": f"{written - start:.1f}",
                    "Open (s)": f"{opened - written:.1f}",
                    "Median click (ms)": f"{np.median(clicks):.0f}",
                    "Slowest click (ms)": f"{max(clicks):.0f}",
                }
            )
    show(f"The report at {n_cells:,} cells", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
