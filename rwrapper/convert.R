#' The tree in other classes
#'
#' Convert a [CellHierarchy] down to a cut, for ape and ggtree, for heatmaps, or
#' for igraph and ggraph. The tips are the levels of [cutHierarchy()], so nodes
#' that share a name are one tip. These functions need no Python.
#'
#' @inheritParams cutHierarchy
#' @param x,object A [CellHierarchy].
#' @param ... Not used.
#'
#' @return `as.phylo()` returns a `phylo` with node labels and branches of
#'   length 1.
#'
#'   `as.dendrogram()` returns a multi-way dendrogram whose leaves number the
#'   levels of the cut, so that it orders a matrix with a row per level.
#'
#'   `as.igraph()` returns a graph with edges from parents to children, and the
#'   columns of [nodeTable()] as vertex attributes.
#'
#' @examples
#' tree <- cellHierarchy(runCeiTEA(exampleCells()))
#' plot(as.dendrogram(tree))
#' igraph::as.igraph(tree, k = 4)
#' if (requireNamespace("ape", quietly = TRUE)) {
#'     ape::write.tree(ape::as.phylo(tree))
#' }
#' @exportS3Method ape::as.phylo
as.phylo.CellHierarchy <- function(x, k = NULL, level = NULL, ...) {
    nodes <- .outline(.treeOf(x), k, level, merge = TRUE)
    tip <- nodes$is_tip
    number <- ifelse(tip, cumsum(tip), sum(tip) + cumsum(!tip))
    # ape needs a root above even a single tip.
    single <- nrow(nodes) == 1L
    edge <- if (single) {
        cbind(2L, 1L)
    } else {
        cbind(number[.parentRows(nodes)], number, deparse.level = 0)[-1L, ]
    }
    structure(list(
        edge = edge, edge.length = rep(1, nrow(edge)),
        Nnode = max(sum(!tip), 1L), tip.label = nodes$label[tip],
        node.label = if (single) "" else nodes$label[!tip], root.edge = 0
    ), class = "phylo", order = "cladewise")
}

#' @rdname as.phylo.CellHierarchy
#' @importFrom stats as.dendrogram
#' @export
as.dendrogram.CellHierarchy <- function(object, k = NULL, level = NULL, ...) {
    tree <- .treeOf(object)
    nodes <- .layOut(.outline(tree, k, level, merge = TRUE))
    number <- match(nodes$label, levels(.cutTree(tree, k, level)))
    parent <- .parentRows(nodes)
    built <- vector("list", nrow(nodes))
    for (row in rev(seq_along(built))) {
        built[[row]] <- if (nodes$is_tip[row]) {
            structure(number[row], members = 1L, height = 0,
                label = nodes$label[row], leaf = TRUE)
        } else {
            structure(built[which(parent == row)], members = nodes$n_tips[row],
                height = as.numeric(max(nodes$level) - nodes$level[row]),
                midpoint = nodes$place[row] - nodes$first[row])
        }
    }
    structure(built[[1]], class = "dendrogram")
}

#' @rdname as.phylo.CellHierarchy
#' @importFrom igraph as.igraph
#' @method as.igraph CellHierarchy
#' @export
as.igraph.CellHierarchy <- function(x, k = NULL, level = NULL, ...) {
    nodes <- .outline(.treeOf(x), k, level, merge = TRUE)
    igraph::graph_from_data_frame(nodes[-1L, c("parent", "id")], vertices = nodes)
}

# Number the tips of an outline, and `place` each parent midway over its children.
.layOut <- function(nodes) {
    parent <- .parentRows(nodes)
    nodes$n_tips <- .subtreeSums(parent, as.integer(nodes$is_tip))
    nodes$first <- cumsum(nodes$is_tip) + !nodes$is_tip
    place <- as.numeric(nodes$first)
    children <- split(seq_along(parent), factor(parent, seq_along(parent)))
    for (row in rev(which(!nodes$is_tip))) {
        place[row] <- mean(range(place[children[[row]]]))
    }
    nodes$place <- place
    nodes
}
