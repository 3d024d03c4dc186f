# Usage: Rscript benchmarks/r_overhead.R [CELLS [PEERS]]
#
# From an embedding to clusters, warm: runCeiTEA() beside pyceitea in a process of its own, and
# beside bluster's modularity Leiden. PEERS is "all" (the default), "fast" or "none". The package
# must be installed.

suppressPackageStartupMessages(library(ceitea))
folder <- dirname(sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(folder, "reporting.R"))
arguments <- commandArgs(trailingOnly = TRUE)
size <- as.integer(c(arguments, 1e5)[1])
peers <- c(arguments[-1], "all")[1]
repeats <- 3L

script <- "
import logging, sys, time
import anndata, numpy as np, pyceitea as ct
from embeddings import separated

logging.getLogger('pyceitea').setLevel(logging.WARNING)
points, types = separated(int(sys.argv[1]))
np.column_stack([types, points]).ravel(order='F').tofile(sys.argv[2])
for _ in range(int(sys.argv[3]) + 1):
    adata = anndata.AnnData(obsm={'X_pca': points})
    start = time.perf_counter()
    ct.tl.hierarchy(adata)
    print(time.perf_counter() - start)
"
path <- tempfile()
python <- withr::with_envvar(
    c(PYTHONPATH = paste(system.file("python", package = "ceitea"), folder, sep = ":")),
    system2(ceiteaStatus()$python, c("-P", "-", size, path, repeats), stdout = TRUE, input = script)
)
python <- min(as.numeric(python)[-1])

values <- matrix(readBin(path, "double", file.size(path) / 8), size)
points <- values[, -1]
sce <- SingleCellExperiment::SingleCellExperiment(reducedDims = list(PCA = points),
    colData = data.frame(type = values[, 1], row.names = paste0("cell", seq_len(size))))
labels <- suppressMessages(runCeiTEA(sce))$ceitea
ours <- min(replicate(repeats, seconds(runCeiTEA(sce))))

leiden <- list(k = 15L, cluster.fun = "leiden",
    cluster.args = list(objective_function = "modularity"))
params <- list(
    `bluster, approximate neighbours` = do.call(bluster::KNNGraphParam,
        c(leiden, BNPARAM = BiocNeighbors::AnnoyParam())),
    `bluster, its default shared neighbours` = do.call(bluster::SNNGraphParam, leiden)
)[seq_len(match(peers, c("none", "fast", "all")) - 1L)]

row <- function(method, time, labels, target = "", met = NULL) {
    data.frame(method, seconds = time, `runCeiTEA / method` = ours / time,
        ARI = bluster::pairwiseRand(sce$type, labels, mode = "index"), target,
        verdict = if (is.null(met)) "" else if (met) "met" else "MISSED", check.names = FALSE)
}
rows <- list(
    row("runCeiTEA", ours, labels),
    row("ct.tl.hierarchy", python, labels, "at most 1.15", ours <= 1.15 * python)
)
rows[[2]]$ARI <- NA
for (method in names(params)) {
    set.seed(0)
    time <- seconds(labels <- bluster::clusterRows(points, params[[method]]))
    rows <- c(rows, list(row(method, time, labels, "at most 0.33", 3 * ours <= time)))
}
showTable(paste("R and Python,", format(size, big.mark = ","), "cells"), do.call(rbind, rows))
