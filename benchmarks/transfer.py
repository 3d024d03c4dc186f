"""Label transfer to cells that look like an imaging panel's, made from held-out reference cells.

    python benchmarks/transfer.py --data DIR

They have only the panel's genes, 20 to 200 transcripts, gene efficiencies that differ severalfold,
10 to 20% of a random neighbour's transcripts, and other type proportions. The peer is logistic
regression on log-normalised panel counts, each gene standardised within its own experiment.
"""

import argparse
import logging
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from anndata import AnnData
from reporting import show
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import pyceitea as ct

SETS = {"pbmc3k": ["label_coarse", "label"], "zeisel": ["label"], "cbmc": ["label"]}
CONFIDENCES = (0.0, 0.5, 0.8, 0.9, 0.99)
N_CELLS = 3000


def imaged(cells: AnnData, rng: np.random.Generator) -> AnnData:
    """Draw cells in new proportions, and measure them as an imaging platform would."""
    types = cells.obs["label"].cat.codes.to_numpy()
    chances = np.exp(rng.normal(0, 1, types.max() + 1))[types]
    own, neighbor = rng.choice(len(types), (2, N_CELLS), p=chances / chances.sum())
    shares = (cells.X.toarray() + 1e-6) * np.exp(rng.uniform(-1, 1, cells.n_vars) * np.log(3))
    shares /= shares.sum(axis=1, keepdims=True)
    spill = rng.uniform(0.1, 0.2, (N_CELLS, 1))
    depths = np.exp(rng.uniform(np.log(20), np.log(200), N_CELLS)).astype(int)
    counts = rng.multinomial(depths, (1 - spill) * shares[own] + spill * shares[neighbor])
    obs = cells.obs.iloc[own].set_axis(np.arange(N_CELLS).astype(str))
    return AnnData(counts.astype(np.float32), obs=obs, var=cells.var)


def peer_accuracy(reference: AnnData, new: AnnData) -> float:
    def prepared(counts: np.ndarray) -> np.ndarray:
        return scale(
            np.log1p(100.0 * counts.astype(float) / np.maximum(counts.sum(1, keepdims=True), 1))
        )

    model = LogisticRegression(C=0.1, max_iter=1000)
    model.fit(prepared(reference.X.toarray()), reference.obs["label"])
    return model.score(prepared(new.X), new.obs["label"])


def outcome(new: AnnData, columns: list[str]) -> dict[str, float]:
    """How far down cells get, and how often the label, at whatever level, is right."""
    called = new.obs["ceitea_transfer"].astype(str)
    right = new.obs[columns].astype(str).eq(called, axis=0).any(axis=1)
    assigned = called != "unassigned"
    return {
        "with a class": (called == new.obs["ceitea_transfer_best"].astype(str)).mean(),
        "unassigned": 1 - assigned.mean(),
        "labels right": right[assigned].mean(),
    }


def unseen_type(train: AnnData, new: AnnData, genes: list[str], columns: list[str]) -> float:
    """The share of a type that is wrongly given a class when the reference lacks it."""
    shares = []
    for label in train.obs["label"].value_counts().index[1:5]:
        rest = train[train.obs["label"] != label, genes].copy()
        ct.tl.transfer(new, ct.tl.panel(rest, len(genes), include=genes, labels=columns))
        shares.append(outcome(new[new.obs["label"] == label], columns)["with a class"])
    return float(np.mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled h5ad files")
    parser.add_argument("--genes", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    logging.getLogger("pyceitea").setLevel(logging.ERROR)
    by_confidence, overall = [], []
    for name, columns in SETS.items():
        adata = anndata.read_h5ad(args.data / f"{name}.h5ad")
        for seed in range(args.seeds):
            halves = train_test_split(
                adata.obs_names, test_size=0.3, stratify=adata.obs["label"], random_state=seed
            )
            train, test = (adata[cells].copy() for cells in halves)
            panel = ct.tl.panel(train, args.genes, labels=columns)
            new = imaged(test[:, panel.names], np.random.default_rng(seed))
            for least in CONFIDENCES:
                ct.tl.transfer(new, panel, min_confidence=least)
                by_confidence.append(
                    {"data": name, "min_confidence": least, **outcome(new, columns)}
                )
            best = new.obs["ceitea_transfer_best"].astype(str) == new.obs["label"].astype(str)
            overall.append(
                {
                    "data": name,
                    "accuracy": best.mean(),
                    "logistic regression": peer_accuracy(train[:, panel.names], new),
                    "mean confidence": new.obs["ceitea_transfer_best_confidence"].mean(),
                    "estimated spill-over": new.uns["ceitea_transfer"]["params"]["spill_over"],
                    "unseen type given a class": unseen_type(train, new, panel.names, columns),
                }
            )
    means = pd.DataFrame(overall).groupby("data", sort=False).mean().reset_index()
    show(f"The likeliest class from {args.genes} genes", means)
    means = pd.DataFrame(by_confidence).groupby(["data", "min_confidence"], sort=False).mean()
    show("Accuracy at each confidence", means.reset_index())


if __name__ == "__main__":
    main()
