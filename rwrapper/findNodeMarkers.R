#' Markers of every node
#'
#' Finds the genes that set each node apart from its siblings. A gene that is on
#' in all of a node's children is therefore a marker of that node, and not of
#' them. P-values are optimistic on the cells that made the clusters: use them
#' to compare genes, not to show that a cluster is real.
#'
#' @inheritParams runCeiTEA
#' @inheritParams cutHierarchy
#' @param x A SingleCellExperiment, a Seurat object, or a matrix of genes by
#'   cells.
#' @param n The most genes to keep for each node.
#' @param direction Keep genes that are `"up"` in the node (the default),
#'   `"down"` or `"both"`.
#' @param labels The classes, in place of the stored tree: cell columns from
#'   coarse to fine, a label per cell, a data frame of such labels, or a
#'   [CellHierarchy].
#'
#' @return A data frame with a row for each node and gene, on log-normalised
#'   values:
#'
#'   * `node`, `label`, `rank`, `gene` and `direction`;
#'   * `effect_size` and `min_effect_size`, Cohen's d against all siblings and
#'     against the most similar one, and their mean `score`, which sets the rank;
#'   * `log2_fold_change`, `mean` and `mean_siblings`;
#'   * `fraction` and `fraction_siblings`, the shares of cells with the gene;
#'   * `p_value` and `p_adjusted`, from Welch's t-test with Bonferroni's
#'     adjustment.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' markers <- findNodeMarkers(sce, n = 3)
#' split(markers$gene, markers$label)
#' @export
findNodeMarkers <- function(x, n = NULL, direction = NULL, labels = NULL, k = NULL,
                            level = NULL, assay.type = NULL, values = NULL,
                            name = "ceitea", num.threads = NULL) {
    options <- list(n_genes = n, direction = direction, n_clusters = k, level = level,
        values = values, n_jobs = num.threads, inplace = FALSE)
    .callOnClasses(x, "tl.node_markers", options, labels, assay.type, name)
}

# The value of a tool that reads expression values and classes of cells.
.callOnClasses <- function(x, call, options, labels, assay.type, name, donor = NULL) {
    donor <- .withColumn(.asContainer(x, name), donor, "donor", "given_donor")
    classes <- .withClasses(donor$x, labels, name)
    assay <- .assayOf(classes$x, assay.type)
    options <- c(options, list(labels = classes$columns, donor_key = donor$column,
        layer = assay$layer, key = name))
    .callOn(classes$x, call, options, name, c(classes$columns, donor$column),
        assay = assay)$value
}

# `x` with the classes in it, and the `columns` that hold them unless its tree does.
.withClasses <- function(x, labels, name) {
    if (methods::is(labels, "CellHierarchy")) {
        return(list(x = .withTree(x, name, labels)))
    }
    if (is.null(labels)) {
        .storedTree(x, name)
        return(list(x = x))
    }
    if (length(dim(labels)) == 2L) {
        labels <- .labelColumns(labels)
    } else if (!is.list(labels)) {
        per.cell <- !is.character(labels) || !is.null(names(labels)) ||
            length(labels) == nrow(.cellData(x))
        labels <- if (per.cell) list(labels) else as.list(labels)
    }
    columns <- character()
    for (column in labels) {
        found <- .withColumn(x, column, "labels", paste0("given_labels_", length(columns) + 1L))
        x <- found$x
        columns <- c(columns, found$column)
    }
    list(x = x, columns = columns)
}
