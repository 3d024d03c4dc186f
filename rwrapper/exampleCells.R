#' Simulated cells for examples
#'
#' Negative binomial counts for six nested cell types. The types have the names
#' of blood cells, but neither they nor the genes are real.
#'
#' @param n.cells,n.genes The size of the result.
#' @param seed A whole number.
#'
#' @return A SingleCellExperiment with the assays `counts` and `logcounts`, the
#'   reduced dimension `PCA`, the cell columns `lineage`, `label`, `donor` and
#'   `condition`, and the gene column `marker_of`.
#'
#' @examples
#' sce <- exampleCells()
#' table(sce$lineage, sce$label)
#' @export
exampleCells <- function(n.cells = 600, n.genes = 200, seed = 0) {
    types <- c("T.CD4", "T.CD8", "NK", "B", "Mono.CD14", "Mono.CD16")
    made <- .callPython("example", list(n_cells = n.cells, n_genes = n.genes,
        types = types, proportions = c(5, 4, 2, 3, 4, 2), random_state = seed))$value
    counts <- logcounts <- made$counts
    dimnames(counts) <- list(rownames(made$var), rownames(made$obs))
    depth <- pmax(Matrix::colSums(counts), 1)
    logcounts@x <- log2(1 + counts@x / rep(depth / mean(depth), diff(counts@p)))
    dimnames(logcounts) <- dimnames(counts)
    pcs <- stats::prcomp(t(as.matrix(logcounts)), rank. = 20L)$x
    donor <- rep_len(seq_len(4L), n.cells)
    cells <- data.frame(lineage = made$obs$level_1, label = made$obs$label,
        donor = factor(paste0("donor", donor)),
        condition = factor(ifelse(donor > 2L, "treated", "control")))
    SingleCellExperiment::SingleCellExperiment(
        list(counts = counts, logcounts = logcounts), colData = cells,
        rowData = made$var, reducedDims = list(PCA = pcs)
    )
}
