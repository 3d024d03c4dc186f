#' Build the tree of cell types
#'
#' Clusters cells into an adaptive multi-way tree by minimising topological
#' entropy, and tests every split. The supported splits give the default
#' clusters; [cutHierarchy()] gives coarser and finer ones.
#'
#' @details
#' Unless an argument names the input, the first of these is clustered, and a
#' message says which: a batch-corrected embedding (Harmony, scVI, MNN or
#' integrated); the dimensions that Seurat's `FindNeighbors()` used; the PCA;
#' the expression values, after normalisation, gene selection and PCA; a stored
#' graph. UMAP and t-SNE are never chosen unasked.
#'
#' An option left at `NULL` takes the default of the Python package, so both
#' give identical results. R's random numbers are neither used nor changed.
#'
#' @param x A SingleCellExperiment or other SummarizedExperiment, a Seurat
#'   object, a matrix (see `type`), or an igraph graph with similarities in its
#'   edge attribute `weight`. Matrices and assays may be dense, sparse or
#'   delayed.
#' @param ... For a matrix or graph, the arguments of the method for
#'   SummarizedExperiment.
#' @param type What a matrix holds: `"expression"` (genes by cells),
#'   `"embedding"` (cells by dimensions) or `"graph"` (similarities between
#'   cells). It may be left out for expression values, unless they look like one
#'   of the others.
#' @param use.dimred The reduced dimension, or Seurat reduction, to cluster.
#' @param n.dims How many of its leading dimensions to use.
#' @param use.graph Similarities between the cells to cluster instead: the name
#'   of a `colPair` or Seurat graph, a matrix, or an igraph graph.
#' @param assay.type The expression values to read. The default is `"counts"`,
#'   or else `"logcounts"`, or else the first assay. For Seurat it is an assay
#'   (`"RNA"`), a layer (`"data"`) or both (`"RNA/data"`), and the default is
#'   the measured counts of all cells, never an SCT, integrated or sketch assay.
#' @param values What the assay holds, if that should not be worked out:
#'   `"counts"`, `"linear"` (such as RPKM), `"log"` or `"scaled"`.
#' @param method `"adaptive"` (the default), or `"paper"` for the published
#'   layer-by-layer construction.
#' @param solver `"local"` or `"spectral"`; by default the method's own.
#' @param objective `"topological"` (the default), or with `method = "paper"`
#'   also `"structural"`.
#' @param n.neighbors Neighbours per cell.
#' @param resolution Above 1 for finer default clusters, below 1 for coarser.
#' @param min.size Cells in the smallest cluster.
#' @param batch A cell column, or a value per cell, that gives the batch. Splits
#'   that follow it are flagged. To correct batches, cluster a corrected
#'   embedding.
#' @param spatial `TRUE` to find tissue domains, using the coordinates of a
#'   SpatialExperiment, Seurat's images or the reduced dimension `"spatial"`; or
#'   the name of the reduced dimension that holds them.
#' @param name The name under which the tree is stored.
#' @param seed A whole number.
#' @param num.threads Threads; by default the available cores, up to 8. The
#'   result does not depend on them.
#'
#' @return For a matrix or graph, a [CellHierarchy]. Otherwise `x` with these
#'   added, and nothing else changed:
#'
#'   * the cell columns `ceitea` (the clusters), `ceitea_level_1`,
#'     `ceitea_level_2` and so on, and `ceitea_leaf` (the finest groups);
#'   * the tree, in `metadata(x)$ceitea` or `Misc(x, "ceitea")`;
#'   * the reduced dimension `X_ceitea`, if an embedding had to be computed;
#'   * with `spatial`, the logical cell column `ceitea_boundary`.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells(), use.dimred = "PCA")
#' cellHierarchy(sce)
#' table(sce$ceitea, sce$label)
#'
#' runCeiTEA(SingleCellExperiment::reducedDim(sce), type = "embedding")
#' @export
setGeneric("runCeiTEA", function(x, ...) standardGeneric("runCeiTEA"))

.runCeiTEA <- function(x, use.dimred = NULL, n.dims = NULL, use.graph = NULL,
                       assay.type = NULL, values = NULL, method = NULL,
                       solver = NULL, objective = NULL, n.neighbors = NULL,
                       resolution = NULL, min.size = NULL, batch = NULL,
                       spatial = FALSE, name = "ceitea", seed = NULL,
                       num.threads = NULL) {
    .checkName(name)
    batch <- .withColumn(x, batch, "batch", paste0(name, "_batch"))
    x <- batch$x
    input <- .chooseInput(x, use.dimred, n.dims, use.graph, assay.type)
    tissue <- .tissueOf(x, spatial)
    input$embeddings[names(tissue)] <- tissue
    options <- list(
        use_rep = input$use_rep, obsp = input$obsp, layer = input$assay$layer,
        values = values, method = method, solver = solver,
        objective = objective, n_neighbors = n.neighbors,
        resolution = resolution, min_size = min.size, batch_key = batch$column,
        spatial_key = names(tissue), key_added = name, random_state = seed,
        n_jobs = num.threads
    )
    changes <- .callOn(x, "tl.hierarchy", options, name, batch$column,
        input$embeddings, input$graphs, input$assay, input$stored)
    if (!is.null(n.dims)) {
        if (length(changes$obsm) || !nzchar(changes$uns[[name]]$params$embedding)) {
            stop("'n.dims' needs a stored embedding; name one in 'use.dimred'.",
                call. = FALSE)
        }
        changes$uns[[name]]$params$n_dims <- as.integer(n.dims)
    }
    .applyChanges(x, changes)
}

#' @rdname runCeiTEA
#' @export
setMethod("runCeiTEA", "SummarizedExperiment", .runCeiTEA)

# Seurat and igraph objects arrive here, since their classes are not imported.
#' @rdname runCeiTEA
#' @export
setMethod("runCeiTEA", "ANY", function(x, ..., type = NULL, name = "ceitea") {
    if (.isSeurat(x)) {
        return(.runCeiTEA(x, ..., name = name))
    }
    if (is.null(type)) {
        type <- if (inherits(x, "igraph")) "graph" else .evidentType(x)
    }
    clustered <- switch(match.arg(type, c("expression", "embedding", "graph")),
        expression = .runCeiTEA(.asContainer(x), ..., name = name),
        embedding = {
            x <- as.matrix(x)
            cells <- .setEmbedding(.bareCells(nrow(x), rownames(x)), "x", x)
            .runCeiTEA(cells, use.dimred = "x", ..., name = name)
        },
        graph = {
            x <- .asAdjacency(x)
            cells <- .bareCells(nrow(x), rownames(x))
            .runCeiTEA(cells, use.graph = x, ..., name = name)
        }
    )
    cellHierarchy(clustered, name)
})

.checkName <- function(name) {
    if (!is.character(name) || length(name) != 1L || name %in% c("", NA)) {
        stop("'name' must be one non-empty string.", call. = FALSE)
    }
}

# Read as expression values, an embedding's dimensions would be clustered.
.evidentType <- function(x) {
    values <- SummarizedExperiment::assay(.asContainer(x))
    axes <- "^(PC|Dim|IC|LSI|UMAP|tSNE|harmony|factor)[_.]?1$"
    narrow <- ncol(x) <= 200L && nrow(x) > ncol(x) && is.matrix(values)
    if (any(grepl(axes, colnames(x)[1], ignore.case = TRUE)) ||
        narrow && any(values < 0, na.rm = TRUE)) {
        other <- "embedding"
    } else if (nrow(x) == ncol(x) && identical(rownames(x), colnames(x))) {
        other <- "graph"
    } else {
        return("expression")
    }
    stop("'x' may not be genes by cells. Give type=\"", other, "\", or ",
        "type=\"expression\" if it is.", call. = FALSE)
}
