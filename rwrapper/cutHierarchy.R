#' Cut the tree
#'
#' One label per cell: the default clusters, a level of the tree, or an exact
#' number of nodes. All cuts nest. These functions need no Python.
#'
#' @param x The result of [runCeiTEA()]: an object with a stored tree, or a
#'   [CellHierarchy].
#' @param k An exact number of nodes, which may go below the default clusters.
#' @param level A level of the tree, from 1 for the root's children. A cluster
#'   that ends above that level repeats. With neither `k` nor `level`, the cut
#'   is the default clusters.
#' @param use.names Whether a named node goes by its name, so that nodes that
#'   share one form one class, or by its id.
#' @param name The name under which the tree is stored.
#'
#' @return `cutHierarchy()` returns a factor, named by cell, with its levels in
#'   the tree's order and `NA` for excluded cells.
#'
#'   `labelCells()` returns `x` with that factor as its `colLabels()` or Seurat
#'   identities.
#'
#'   `nodeColors()` returns a colour for each level of that factor, as the plots
#'   use them: children are shades of their parent.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' table(cutHierarchy(sce, level = 1), cutHierarchy(sce, k = 5))
#' nodeColors(sce)
#'
#' sce <- labelCells(sce, k = 4)
#' table(SingleCellExperiment::colLabels(sce))
#' @export
cutHierarchy <- function(x, k = NULL, level = NULL, use.names = TRUE,
                         name = "ceitea") {
    tree <- .treeOf(x, name)
    stats::setNames(.cutTree(tree, k, level, use.names), names(tree$leaf))
}

#' @rdname cutHierarchy
#' @export
labelCells <- function(x, k = NULL, level = NULL, name = "ceitea") {
    .checkContainer(x)
    labels <- cutHierarchy(x, k, level, name = name)
    if (.isSeurat(x)) {
        methods::slot(x, "active.ident") <- labels
    } else {
        SingleCellExperiment::colLabels(x) <- unname(labels)
    }
    x
}

#' @rdname cutHierarchy
#' @export
nodeColors <- function(x, k = NULL, level = NULL, name = "ceitea") {
    tree <- .treeOf(x, name)
    nodes <- .outline(tree, k, level, merge = TRUE)
    colors <- stats::setNames(nodes$color, nodes$label)[nodes$is_tip]
    colors[levels(.cutTree(tree, k, level))]
}
