#' Hand clusters to Monocle3
#'
#' `toMonocle3()` builds a `cell_data_set` whose clusters are a cut of the
#' hierarchy, ready for `monocle3::learn_graph()`. Given a root, it also learns
#' the graph and orders the cells. `monocle3Input()` gives the checked inputs
#' alone, and does not need Monocle3. Neither needs Python.
#'
#' Partitions are the connected parts of the graph that the tree was built on,
#' so a trajectory may cross any number of nodes. To follow one lineage, give
#' its node as `branch`: subsetting the result, or calling
#' `monocle3::reduce_dimension()` on it, breaks its clusters.
#'
#' Monocle3 cannot take cells without counts, or a partition of fewer than four
#' cells. They are left out with a message, as are the cells of excluded nodes.
#'
#' @inheritParams toCellChat
#' @param use.dimred The name of a reduced dimension. One of two or three
#'   columns is used as it is, and a wider one is laid out by UMAP. By default,
#'   the embedding that the tree was built on.
#' @param partition.by A column of the cell data that gives the partitions
#'   instead. A few doublets can connect unrelated lineages, and this parts them.
#' @param seed The seed of the UMAP and of `learn_graph()`. The session's own
#'   random numbers are not affected.
#' @param ... Passed to `monocle3Input()`.
#' @param root,root.by Where pseudotime starts, as in [principalRoot()]. With
#'   neither, no graph is learned.
#' @param graph.args A list of further arguments to `monocle3::learn_graph()`.
#'   With dozens of clusters,
#'   `list(learn_graph_control = list(ncenter = 300))` saves minutes.
#'
#' @return `toMonocle3()` returns a `cell_data_set` that carries the hierarchy.
#'   `monocle3Input()` returns a list of `expression_data`, `cell_metadata` and
#'   `gene_metadata` for `monocle3::new_cell_data_set()`, the matrix `UMAP`, and
#'   the factors `clusters` and `partitions`, named by cell.
#'
#' @seealso [principalRoot()], [depthTable()], [toCellChat()]
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' input <- monocle3Input(sce)
#' table(input$clusters, input$partitions)
#' plot(input$UMAP, col = input$clusters)
#'
#' if (requireNamespace("monocle3", quietly = TRUE)) {
#'     cds <- toMonocle3(sce, root = levels(sce$ceitea)[1])
#'     summary(monocle3::pseudotime(cds))
#' }
#' @export
toMonocle3 <- function(x, ..., root = NULL, root.by = NULL,
                       graph.args = list(), seed = 0, name = "ceitea") {
    .needPackage("monocle3")
    input <- monocle3Input(x, ..., seed = seed, name = name)
    cds <- monocle3::new_cell_data_set(
        input$expression_data, input$cell_metadata, input$gene_metadata
    )
    SingleCellExperiment::reducedDim(cds, "UMAP") <- input$UMAP
    cds@clusters[["UMAP"]] <- input[c("partitions", "clusters")]
    S4Vectors::metadata(cds)[[name]] <- .getStored(x, name)
    if (is.null(root) && is.null(root.by)) {
        return(cds)
    }
    starts <- .rootCells(cds, root, root.by, name)
    utils::capture.output(cds <- withr::with_seed(
        seed, do.call(monocle3::learn_graph, c(quote(cds), graph.args))
    ))
    monocle3::order_cells(cds, root_pr_nodes = .rootVertices(cds, starts))
}

#' @rdname toMonocle3
#' @export
monocle3Input <- function(x, k = NULL, level = NULL, branch = NULL,
                          use.dimred = NULL, partition.by = NULL,
                          symbols = NULL, assay.type = NULL, values = NULL,
                          seed = 0, name = "ceitea") {
    tree <- .storedTree(x, name)
    cells <- .labelledCells(x, tree, k, level, name)
    kept <- .cellsInCut(tree, cells[[name]], branch)
    points <- .trajectorySpace(x, tree, use.dimred)
    kept <- .leaveOut(kept, is.finite(rowSums(points)), "with no position")

    counts <- .monocleCounts(x, kept, assay.type, values)
    colnames(counts) <- rownames(cells)[kept]
    # Monocle3 rounds the values before it takes their size factors.
    filled <- replace(kept, kept, Matrix::colSums(round(counts)) > 0)
    kept <- .leaveOut(kept, filled, "with no counts")
    component <- tree$nodes$component[tree$leaf]
    if (!is.null(partition.by)) {
        component <- .columnOf(cells, partition.by, "partition.by")
        kept <- .leaveOut(kept, !is.na(component), "with no partition")
    }
    size <- stats::ave(as.integer(kept), component, FUN = sum)
    kept <- .leaveOut(kept, size >= 4, "in partitions of fewer than four")

    cells <- cells[kept, , drop = FALSE]
    cells[[name]] <- droplevels(cells[[name]])
    genes <- .monocleGenes(rownames(counts), .geneData(x, assay.type), symbols)
    rownames(counts) <- rownames(genes)
    layout <- .layoutOf(points[kept, , drop = FALSE], seed)
    rownames(layout) <- rownames(cells)
    partitions <- factor(as.integer(factor(component[kept])))
    list(
        expression_data = .someCells(counts, colnames(counts) %in% rownames(cells)),
        cell_metadata = cells, gene_metadata = genes, UMAP = layout,
        clusters = stats::setNames(cells[[name]], rownames(cells)),
        partitions = stats::setNames(partitions, rownames(cells))
    )
}

.trajectorySpace <- function(x, tree, use.dimred) {
    if (is.null(use.dimred)) {
        use.dimred <- tree$params$embedding
        if (!isTRUE(use.dimred %in% .embeddingNames(x))) {
            stop(
                "The object does not hold an embedding that the tree was ",
                "built on. Give 'use.dimred' one of its reduced dimensions: ",
                .quoted(.embeddingNames(x)), ".",
                call. = FALSE
            )
        }
    }
    points <- .getEmbedding(x, use.dimred)
    if (ncol(points) < 2) {
        stop(
            "Monocle3 needs two or more dimensions, and '", use.dimred,
            "' has one. Give 'use.dimred' another.",
            call. = FALSE
        )
    }
    points
}

.layoutOf <- function(points, seed) {
    if (ncol(points) > 3) {
        .needPackage("uwot")
        # Monocle3's own neighbours and spacing, on the tree's distances.
        points <- withr::with_seed(seed, uwot::umap(
            points,
            n_neighbors = min(15, nrow(points) - 1), min_dist = 0.1
        ))
    }
    matrix(as.numeric(points), nrow(points))
}

.monocleCounts <- function(x, kept, assay.type, values) {
    counts <- .asSparse(.someCells(.measuredValues(x, assay.type), kept))
    if (.areLogged(counts, values)) {
        stop(
            "Monocle3 needs counts, and these are log values. Give ",
            "'assay.type' the counts. If they are gone, undo the logarithm, ",
            "as in counts(x) <- 2^logcounts(x) - 1.",
            call. = FALSE
        )
    }
    counts
}

.monocleGenes <- function(ids, genes, symbols) {
    if (is.null(symbols) && "gene_short_name" %in% names(genes)) {
        symbols <- "gene_short_name"
    }
    symbols <- .geneSymbols(ids, genes, symbols)
    if (is.null(ids)) {
        ids <- paste0("gene", seq_len(nrow(genes)))
    }
    genes$gene_short_name <- if (is.null(symbols)) ids else symbols
    rownames(genes) <- make.unique(ids)
    genes
}
