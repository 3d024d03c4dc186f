"""Held-out 15-NN error and time of ScGeneFit, beside the authors' package and one-vs-all markers.

    pip install --no-deps scGeneFit==1.0.2
    python benchmarks/panels.py --data DIR [--cache DIR] [--only accuracy|paper|time]

The package's runs take about a quarter of an hour; --cache keeps the genes that they chose.
"""

import argparse
import json
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scipy.optimize  # noqa: F401  (the package uses it without importing it)
from reporting import show, verdict
from scGeneFit import functions as package
from scipy import stats
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import pyceitea as ct

SETS = ("cbmc", "zeisel", "pbmc3k", "seqfish_embryo")
SIZES = (15, 30, 50)
MODES = ("centers", "pairwise_centers", "pairwise")
MAX_GENES = 4000  # of highest variance, for every method: the package needs dense input


def load(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Log values as the paper prepared them, and codes of the labels from coarse to fine."""
    adata = anndata.read_h5ad(folder / f"{name}.h5ad")
    values = adata.X.toarray().astype(float)
    if name == "pbmc3k":
        values *= 1e4 / values.sum(axis=1, keepdims=True)
    if adata.uns["x_kind"] == "counts":
        values = np.log1p(values)
    if name == "cbmc":
        values /= np.linalg.norm(values, axis=1, keepdims=True)
    values = values[:, np.sort(np.argsort(-values.var(axis=0), kind="stable")[:MAX_GENES])]
    labels = adata.obs.filter(["label", "label_fine"]).astype(str)
    kept = labels["label"].duplicated(keep=False).to_numpy()  # a split needs two cells of a class
    codes = [pd.factorize(labels.loc[kept, column], sort=True)[0] for column in labels]
    return values[kept], np.column_stack(codes)


def ours(values: np.ndarray, labels: np.ndarray, size: int, seed: int) -> list[int]:
    return ct.ScGeneFit(size, random_state=seed).fit(values, labels).markers_.tolist()


def one_vs_all(values: np.ndarray, labels: np.ndarray, size: int, seed: int) -> list[int]:
    """The classes take turns, largest first, to name their best gene by Welch's t-test."""
    orders = []
    for label in np.argsort(-np.bincount(labels[:, 0]), kind="stable"):
        inside = labels[:, 0] == label
        t = stats.ttest_ind(values[inside], values[~inside], equal_var=False).statistic
        orders.append(np.argsort(-np.nan_to_num(t), kind="stable"))
    return pd.unique(np.transpose(orders).ravel())[:size].tolist()


def theirs(mode: str, values: np.ndarray, labels: np.ndarray, size: int, seed: int) -> list[int]:
    """The package, on the tenth of the cells that its examples sample for the pairwise modes."""
    np.random.seed(seed)  # noqa: NPY002  (it draws from the global state)
    options = {"method": mode, "verbose": False}
    if labels.shape[1] > 1:
        return list(map(int, package.get_markers_hierarchy(values, labels.T, size, **options)))
    codes = labels[:, 0]
    if mode != "centers":
        options["sampling_rate"] = 0.1
    if mode == "pairwise" and np.bincount(codes).min() < 5:  # it fails on classes this small
        kept = np.bincount(codes)[codes] >= 30
        values, codes = values[kept], codes[kept]
    return list(map(int, package.get_markers(values, codes, size, **options)))


def split(labels: np.ndarray, seed: int) -> list[np.ndarray]:
    cells = np.arange(len(labels))
    return train_test_split(cells, test_size=0.3, stratify=labels[:, 0], random_state=seed)


def errors(
    method: Callable[..., list[int]],
    values: np.ndarray,
    labels: np.ndarray,
    size: int,
    seeds: int,
    cached: Path | None = None,
) -> np.ndarray:
    """Mean error at each level of the labels, with genes chosen on the training cells alone."""
    found = []
    for seed in range(seeds):
        train, test = split(labels, seed)
        path = cached and cached.with_name(f"{cached.name}-{size}-{seed}.json")
        if path and path.exists():
            genes = json.loads(path.read_text())
        else:
            genes = method(values[train], labels[train], size, seed)
            if path:
                path.write_text(json.dumps(genes))
        points, knn = values[:, genes], KNeighborsClassifier(15, algorithm="brute")
        found.append(
            [1 - knn.fit(points[train], y[train]).score(points[test], y[test]) for y in labels.T]
        )
    return np.mean(found, axis=0)


def accuracy(folder: Path, seeds: int, cache: Path | None) -> None:
    methods = {"pyceitea": ours, "one-vs-all": one_vs_all} | {m: partial(theirs, m) for m in MODES}
    rows = []
    for name in SETS:
        values, labels = load(folder, name)
        for size in SIZES:
            row = {"data": name, "genes": size}
            for title, method in methods.items():
                cached = cache / f"{name}-{title}" if cache and title in MODES else None
                (row[title],) = errors(method, values, labels[:, :1], size, seeds, cached)
            rows.append(row)
    table = pd.DataFrame(rows)
    mean = table[list(methods)].mean()
    show("Held-out 15-NN error", pd.DataFrame([*rows, {"data": "mean", "genes": "", **mean}]))
    peers = [
        ("the package's default", mean["centers"], 0.8),
        ("its best mode", mean[list(MODES)].min(), 0.95),
        ("its best mode for each row", table[list(MODES)].min(axis=1).mean(), 0.95),
        ("one-vs-all", mean["one-vs-all"], 1.0),
    ]
    ratios = [(name, mean["pyceitea"] / error, most) for name, error, most in peers]
    rows = [(*row, verdict(row[1] < row[2])) for row in ratios]
    show("Ratio of mean errors", pd.DataFrame(rows, columns=["against", "ratio", "target", ""]))


def paper(folder: Path, seeds: int, cache: Path | None) -> None:
    rows = []
    for name, size, targets in (("cbmc", 15, [0.07]), ("zeisel", 30, [0.05, 0.33])):
        values, labels = load(folder, name)
        found = {"pyceitea": errors(ours, values, labels, size, seeds)}
        for mode in MODES[:2] if len(targets) > 1 else MODES:
            tag = f"{name}-{mode}" + "-nested" * (len(targets) > 1)
            found[mode] = errors(
                partial(theirs, mode), values, labels, size, seeds, cache and cache / tag
            )
        for level, target in enumerate(targets):
            row = {"data": name, "genes": size, "level": level + 1}
            row |= {title: error[level] for title, error in found.items()}
            rows.append(row | {"target": target, "": verdict(row["pyceitea"] <= target)})
    show("The paper's two experiments: held-out 15-NN error", pd.DataFrame(rows))


def speed(folder: Path, seeds: int, cache: Path | None) -> None:
    values, labels = load(folder, "zeisel")
    train, _ = split(labels, 0)
    ours(values[:300, :100], labels[:300], 5, 0)  # compile
    rows = []
    for title, depth in (("top level", 1), ("both levels", 2)):
        seconds = []
        for method in (ours, partial(theirs, "pairwise_centers")):
            start = time.perf_counter()
            method(values[train], labels[train, :depth], 30, 0)
            seconds.append(time.perf_counter() - start)
        ratio = seconds[1] / seconds[0]
        rows.append((title, *seconds, ratio, 5, verdict(ratio >= 5)))
    columns = ["labels", "pyceitea (s)", "pairwise_centers (s)", "speed-up", "target", ""]
    show("Zeisel, 30 genes", pd.DataFrame(rows, columns=columns))


def main() -> None:
    parts = {"accuracy": accuracy, "paper": paper, "time": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of labelled h5ad files")
    parser.add_argument("--cache", type=Path, help="folder that keeps the package's choices")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", choices=parts)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    if args.cache:
        args.cache.mkdir(parents=True, exist_ok=True)
    for name in [args.only] if args.only else parts:
        parts[name](args.data, args.seeds, args.cache)


if __name__ == "__main__":
    main()
