#' Flat partitions of a graph and their entropy
#'
#' `flatPartition()` finds the partition of lowest entropy. On a neighbour graph
#' of cells that is groups of about 30 cells and not cell types; for those, use
#' [runCeiTEA()].
#'
#' @inheritParams runCeiTEA
#' @param graph An igraph graph, or a square matrix of non-negative
#'   similarities.
#' @param labels A label for each vertex.
#' @param solver `"local"` (the default), or the paper's `"spectral"` for small
#'   graphs.
#' @param objective `"topological"` (the default) or `"structural"`.
#' @param betas,n.eigenvectors The spectral solver's weights of the degrees, and
#'   how many eigenvectors it takes for each.
#'
#' @return `flatPartition()` returns a factor with an entry for each vertex. The
#'   others return one number, in bits.
#'
#' @examples
#' graph <- igraph::make_graph("Zachary")
#' labels <- flatPartition(graph)
#' topologicalEntropy(graph, labels)
#' structuralEntropy(graph, labels)
#' @export
flatPartition <- function(graph, solver = NULL, objective = NULL, betas = NULL,
                          n.eigenvectors = NULL, seed = NULL,
                          num.threads = NULL) {
    graph <- .asAdjacency(graph)
    labels <- .callPython("partition", list(
        graph = Matrix::t(graph), solver = solver, objective = objective,
        betas = if (!is.null(betas)) array(betas),
        n_eigenvectors = n.eigenvectors, random_state = seed,
        n_jobs = num.threads
    ))$value
    stats::setNames(factor(c(labels) + 1L), rownames(graph))
}

.entropy <- function(call, graph, labels) {
    .callPython(call, list(graph = Matrix::t(.asAdjacency(graph)),
        labels = factor(labels)))$value
}

#' @rdname flatPartition
#' @export
topologicalEntropy <- function(graph, labels) {
    .entropy("topological_entropy", graph, labels)
}

#' @rdname flatPartition
#' @export
structuralEntropy <- function(graph, labels) {
    .entropy("structural_entropy", graph, labels)
}

#' Compare a tree with another, or with known labels
#'
#' @inheritParams cutHierarchy
#' @param other A [CellHierarchy] of the same cells.
#' @param normalize Whether to scale the distance to at most 1, or give it in
#'   bits.
#' @param labels A cell column, or a value per cell, that gives known classes.
#'
#' @return `hierarchyDistance()` returns the clustering information distance,
#'   which is 0 for the same splits. `bestF1()` returns, for each class, the
#'   highest F1 score of any node: 1 where a node holds that class and nothing
#'   else.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' hierarchyDistance(sce, hierarchyFromLabels(list(sce$lineage, sce$label)))
#' bestF1(sce, "label")
#' @export
hierarchyDistance <- function(x, other, normalize = TRUE, name = "ceitea") {
    key <- paste0(name, "_other")
    x <- .withTree(.asContainer(x, name), key, cellHierarchy(other, name))
    .callOnTree(x, "distance", list(other = key, normalize = normalize), name)$value
}

#' @rdname hierarchyDistance
#' @export
bestF1 <- function(x, labels, name = "ceitea") {
    labels <- .withColumn(.asContainer(x, name), labels, "labels", ".labels")
    scores <- .callOnTree(labels$x, "best_f1", list(column = labels$column), name,
        labels$column)$value
    stats::setNames(scores$f1, scores$label)
}
