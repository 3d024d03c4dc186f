# Usage: Rscript cluster.R LIBRARY
#
# Clusters real cells with the package in LIBRARY, and with its own Python code.

folder <- normalizePath(commandArgs(trailingOnly = TRUE))
library(ceitea, lib.loc = folder)
data("HSMM_expr_matrix", package = "HSMMSingleCell")
tree <- runCeiTEA(HSMM_expr_matrix)
stopifnot(
    length(tree) == ncol(HSMM_expr_matrix), nlevels(cutHierarchy(tree)) > 1L,
    startsWith(reticulate::import("pyceitea")$`__file__`, folder)
)
