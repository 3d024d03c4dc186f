#' Name, collapse and exclude nodes
#'
#' Record what you learn about the tree. Ids never change, and the cell columns
#' that [runCeiTEA()] wrote are rewritten. Stored markers and enrichment results
#' are removed, since they describe the earlier classes.
#'
#' * Nodes that share a name form one class in cuts, panels and exports.
#' * A collapsed node becomes one cluster. Finer cuts stay available.
#' * The cells of an excluded node, such as doublets, stay in the object without
#'   a label, and are left out of markers, panels, plots and exports.
#'
#' @inheritParams cutHierarchy
#' @param names New names, as a character vector named by node, or a data frame
#'   with the columns `id` and `name`. `""` gives a node its id back.
#' @param nodes Ids or names of nodes.
#' @param undo Whether to take the nodes back in.
#'
#' @return `x`, with the changed tree.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' sce <- renameNodes(sce, c(C1 = "Lymphocytes"))
#' sce <- collapseNodes(sce, "Lymphocytes")
#' sce <- excludeNodes(sce, "C2")
#' table(sce$ceitea, useNA = "ifany")
#' @export
renameNodes <- function(x, names, name = "ceitea") {
    if (length(dim(names)) == 2L) {
        names <- as.data.frame(names)
    } else if (is.null(base::names(names))) {
        stop("'names' must be named by node, as in c(C1 = \"T cells\").",
            call. = FALSE)
    } else {
        names <- data.frame(id = base::names(names),
            name = vapply(names, as.character, ""), row.names = NULL)
    }
    .curate(x, "tl.rename", list(names = names), name)
}

#' @rdname renameNodes
#' @export
collapseNodes <- function(x, nodes, name = "ceitea") {
    .curate(x, "tl.collapse", list(nodes = as.character(nodes)), name)
}

#' @rdname renameNodes
#' @export
excludeNodes <- function(x, nodes, undo = FALSE, name = "ceitea") {
    .curate(x, "tl.exclude", list(nodes = as.character(nodes), undo = undo), name)
}

# Batch flags and tissue boundaries are worked out again for the changed tree.
.curate <- function(x, call, options, name, embeddings = NULL, ...) {
    cells <- .asContainer(x, name)
    params <- .storedTree(cells, name)$params
    tissue <- .embeddingsOf(cells, intersect(params$spatial_key, .embeddingNames(cells)),
        spatial = identical(params$spatial_key, "spatial"))
    embeddings[names(tissue)] <- tissue
    changes <- .callOnTree(cells, call, options, name, params$batch_key, embeddings, ...)
    .likeInput(.applyChanges(cells, changes), x, name)
}

#' Refine a branch from its own cells
#'
#' Rebuilds one branch of the tree, or every cluster, from the variable genes
#' and principal components of its own cells, which shows subtypes that the
#' whole data hides. Support decides when to stop. A tree of a batch-corrected
#' embedding stays in that embedding, so that the correction is not undone.
#'
#' @inheritParams runCeiTEA
#' @param x A SingleCellExperiment or Seurat object with a stored tree.
#' @param node Ids or names of branches; by default every cluster.
#' @param use.dimred An embedding in which to refine the branch instead. Rows
#'   outside the branch are ignored, and may be `NA`.
#' @param use.graph The graph that the tree was built on, if `x` does not hold it.
#' @param resolution,min.size,seed As in [runCeiTEA()]; by default, those that the
#'   tree was built with.
#' @param threshold With `method = "paper"`, a branch is split while the split's
#'   entropy is below this.
#'
#' @return `x`, with the changed tree. Every other node keeps its id and cells.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' sce <- diversifyNodes(collapseNodes(sce, "C1"), "C1")
#' cellHierarchy(sce)
#' @export
diversifyNodes <- function(x, node = NULL, use.dimred = NULL, use.graph = NULL,
                           assay.type = NULL, values = NULL, resolution = NULL,
                           min.size = NULL, threshold = NULL,
                           name = "ceitea", seed = NULL, num.threads = NULL) {
    params <- .storedTree(x, name)$params
    if (!any(nzchar(c(params$embedding, params$graph, use.dimred, assay.type)))) {
        stop("This tree was made from labels. Name what to refine it in, with 'use.dimred' ",
            "or 'assay.type'.", call. = FALSE)
    }
    own <- intersect(params$embedding, .embeddingNames(x))
    embeddings <- .embeddingsOf(x, if (is.null(use.dimred)) own else use.dimred)
    assay <- .optionalAssay(x, c(assay.type, .recordedAssay(x, params))[1])
    options <- list(
        node = node, use_rep = if (!is.null(use.dimred)) names(embeddings),
        layer = if (!is.null(assay.type)) assay$layer, values = values,
        resolution = resolution, min_size = min.size, threshold = threshold,
        random_state = seed, n_jobs = num.threads
    )
    if (is.null(use.graph) && any(params$graph %in% .graphNames(x))) {
        use.graph <- params$graph
    }
    graphs <- if (!is.null(use.graph)) stats::setNames(.graphsOf(x, use.graph), params$graph)
    .curate(x, "tl.diversify", options, name, embeddings, graphs, assay)
}
