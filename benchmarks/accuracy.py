"""Default clusters against published labels, from the raw values, beside Leiden, Ward and k-means.

The folder holds .h5ad files with obs["label"] and uns["x_kind"]. Only the peers are told the kind
of values. Files named her2st_* or pdac are tissue sections.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData, read_h5ad
from peers import leiden, leiden_with, scanpy_embedding, with_neighbors
from reporting import show, verdict
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import adjusted_rand_score as ari

import pyceitea as ct

RESOLUTIONS = [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.5, 2.0]
PAPER_CELLS = 700
RESAMPLES = 10


def labelled_sets(folder: Path, *, tissue: bool) -> dict[str, AnnData]:
    paths = [p for p in folder.glob("*.h5ad") if p.stem.startswith(("her2st", "pdac")) == tissue]
    sets = {path.stem: read_h5ad(path) for path in sorted(paths)}
    return {name: adata for name, adata in sets.items() if adata.uns["x_kind"] != "embedding"}


def peer_graph(adata: AnnData) -> AnnData:
    logged = adata.uns["x_kind"] == "lognorm"
    return with_neighbors(scanpy_embedding(adata, logged=logged).obsm["X_pca"])


def score_cells(adata: AnnData) -> tuple[dict[str, np.ndarray], pd.Series]:
    """Each method's labels, and each class's best F1 in our tree."""
    k, graph = adata.obs["label"].nunique(), peer_graph(adata)
    ct.tl.hierarchy(adata)
    labels = {"ceitea": adata.obs["ceitea"].cat.codes.to_numpy()}
    labels |= {f"Leiden {resolution}": leiden(graph, resolution) for resolution in RESOLUTIONS}
    labels["Ward"] = AgglomerativeClustering(k).fit_predict(graph.obsm["X_pca"])
    labels["k-means"] = KMeans(k, n_init=10, random_state=0).fit_predict(graph.obsm["X_pca"])
    if adata.n_obs <= PAPER_CELLS:
        labels["paper"] = ct.CeiTEA(method="paper").fit_predict(adata.obsm["X_ceitea"])
    return labels, ct.metrics.best_f1(ct.get.hierarchy(adata), adata.obs["label"])


def cells(folder: Path) -> None:
    sets, rows, f1 = labelled_sets(folder, tissue=False), [], {}
    for name, adata in sets.items():
        truth = adata.obs["label"]
        labels, f1[name] = score_cells(adata)
        rows += [(name, m, ari(truth, x), ami(truth, x), len(set(x))) for m, x in labels.items()]
    scores = pd.DataFrame(rows, columns=["set", "method", "ARI", "AMI", "k"])
    sweep = scores[scores["method"].str.startswith("Leiden")]
    best = sweep.groupby("method")["ARI"].mean().idxmax()
    tuned = sweep.loc[sweep.groupby("set")["ARI"].idxmax()].assign(method="Leiden tuned")
    methods = dict.fromkeys(
        ["ceitea", "Leiden 1.0", best, "Leiden tuned", "Ward", "k-means", "paper"]
    )
    scores = pd.concat([scores, tuned])
    mean = scores.groupby("method")[["ARI", "AMI", "k"]].mean()
    scores["text"] = [
        f"{a:.2f} / {m:.2f} / {k}" for a, m, k in scores[["ARI", "AMI", "k"]].itertuples(False)
    ]
    table = scores.pivot(index="set", columns="method", values="text")[list(methods)]
    table.insert(0, "classes", [str(len(f1[name])) for name in table.index])
    table.insert(0, "cells", [f"{sets[name].n_obs:,}" for name in table.index])
    table["best F1: mean, lowest"] = [f"{f1[n].mean():.2f}, {f1[n].min():.2f}" for n in table.index]
    table.loc["mean"] = {m: "{:.3f} / {:.3f} / {:.1f}".format(*mean.loc[m]) for m in methods}
    show("ARI / AMI / clusters", table.reset_index())
    each = [(name, ", ".join(f"{c} {x:.2f}" for c, x in f1[name].items())) for name in sets]
    show("Each class's best F1 in the tree", pd.DataFrame(each, columns=["set", "classes"]))
    ours, plain = mean.loc["ceitea"], mean.loc["Leiden 1.0"]
    print("ARI 0.10 above Leiden at 1:", verdict(ours["ARI"] >= plain["ARI"] + 0.1))
    print(f"ARI above {best}:", verdict(ours["ARI"] > mean.loc[best, "ARI"]))
    print("AMI no lower:", verdict(ours["AMI"] >= max(plain["AMI"], mean.loc[best, "AMI"])))
    if "goolam" in sets:
        obs = sets["goolam"].obs
        print(f"Goolam, top level: ARI {ari(obs['label'], obs['ceitea_level_1']):.3f}\n")


def score_tissue(adata: AnnData) -> dict[str, float]:
    known = (adata.obs["label"] != "undetermined").to_numpy()
    truth, graph = adata.obs["label"][known], peer_graph(adata)
    k = truth.nunique()
    tree = ct.get.hierarchy(ct.tl.hierarchy(adata, spatial_key="spatial", copy=True))
    labels = {
        "ceitea at k": tree.cut(n_clusters=k).codes,
        "Leiden at k": leiden_with(graph, k),
        "Ward at k": AgglomerativeClustering(k).fit_predict(graph.obsm["X_pca"]),
        "k-means at k": KMeans(k, n_init=10, random_state=0).fit_predict(graph.obsm["X_pca"]),
        "ceitea default": tree.cut().codes,
        "ceitea level 2": tree.cut(level=2).codes,
        "Leiden 1.0": leiden(graph),
    }
    return {method: ari(truth, found[known]) for method, found in labels.items()}


def tissues(folder: Path) -> None:
    """A median of nine sections is noisy, so it is also averaged over samples of their spots."""
    sections, rng = labelled_sets(folder, tissue=True), np.random.default_rng(0)
    table = pd.DataFrame({name: score_tissue(adata) for name, adata in sections.items()}).T
    medians = pd.DataFrame(
        pd.DataFrame(
            score_tissue(adata[rng.random(adata.n_obs) < 0.95].copy())
            for adata in sections.values()
        ).median()
        for _ in range(RESAMPLES)
    )
    median = table.median()
    table.loc["mean"], table.loc["median"] = table.mean(), median
    table.loc[f"median, mean of {RESAMPLES} samples of 95%"] = medians.mean()
    table.loc["its standard deviation"] = medians.std()
    show("Tissue sections: ARI", table.map("{:.3f}".format).reset_index(names="section"))
    gain = median["ceitea at k"] - median["Leiden at k"]
    print(f"Median 0.05 above Leiden at the true number ({gain:+.3f}):", verdict(gain >= 0.05))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    logging.getLogger("pyceitea").setLevel(logging.WARNING)
    cells(parser.parse_args().data)
    tissues(parser.parse_args().data)
