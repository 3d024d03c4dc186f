#' Choose where pseudotime starts
#'
#' Finds the vertex of Monocle3's principal graph at the far end of a node or a
#' time point, for `monocle3::order_cells(cds, root_pr_nodes = )`. Pseudotime
#' then rises within the root too. Passing its cells as `root_cells` would put
#' them all at zero.
#'
#' Of the vertices that hold root cells, the one chosen is farthest along the
#' graph from the other cells, relative to its distance from the root cells.
#' Each partition that holds root cells gets one vertex. Pseudotime is infinite
#' in any other, and a message says so.
#'
#' @param cds The result of [toMonocle3()], after `monocle3::learn_graph()`.
#' @param root Ids or names of nodes or, with `root.by`, values of that column.
#' @param root.by A column of the cell data, such as the time point. Without
#'   `root`, each partition starts at its earliest time. Labels such as
#'   `"day2"` are ordered by their number.
#' @inheritParams toCellChat
#'
#' @return The names of principal vertices, at most one per partition.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' first <- levels(sce$ceitea)[1]
#'
#' if (requireNamespace("monocle3", quietly = TRUE)) {
#'     cds <- monocle3::learn_graph(toMonocle3(sce))
#'     start <- principalRoot(cds, root = first)
#'     cds <- monocle3::order_cells(cds, root_pr_nodes = start)
#' }
#' @export
principalRoot <- function(cds, root = NULL, root.by = NULL, name = "ceitea") {
    .needPackage("monocle3")
    if (!inherits(cds, "cell_data_set") ||
        is.null(monocle3::principal_graph(cds)[["UMAP"]])) {
        stop("'cds' has no principal graph. Call monocle3::learn_graph() ",
            "first.", call. = FALSE)
    }
    .rootVertices(cds, .rootCells(cds, root, root.by, name))
}

.rootCells <- function(cds, root, root.by, name) {
    if (is.null(root.by)) {
        if (is.null(root)) {
            stop("Give 'root' a node, or 'root.by' a column of times.",
                call. = FALSE)
        }
        starts <- .nodeCells(.storedTree(cds, name), as.character(root))
    } else {
        column <- .columnOf(.cellData(cds), root.by, "root.by")
        starts <- .cellsAt(column, root, monocle3::partitions(cds))
    }
    if (!any(starts)) {
        stop("None of the cells handed over is in the root.", call. = FALSE)
    }
    starts
}

.cellsAt <- function(column, root, partitions) {
    if (is.null(root)) {
        time <- .timeValues(column, "root.by")
        first <- stats::ave(time, partitions, FUN = function(times) {
            min(times, Inf, na.rm = TRUE)
        })
        starts <- !is.na(time) & time == first
        message("Pseudotime starts at ", .quoted(unique(column[starts])), ".")
        return(starts)
    }
    if (!all(root %in% column)) {
        stop(
            "root=", .quoted(setdiff(root, column)), " is not a value of ",
            "'root.by'. Use one of: ", .quoted(sort(unique(column))), ".",
            call. = FALSE
        )
    }
    column %in% root
}

.rootVertices <- function(cds, starts) {
    learned <- monocle3::principal_graph_aux(cds)[["UMAP"]]
    nearest <- learned$pr_graph_cell_proj_closest_vertex[colnames(cds), 1]
    .farEnds(
        monocle3::principal_graph(cds)[["UMAP"]], t(learned$dp_mst),
        colnames(learned$dp_mst)[nearest], starts, monocle3::partitions(cds)
    )
}

# `positions` has a row per vertex. The last three have an entry per cell.
.farEnds <- function(graph, positions, vertex, starts, partitions) {
    ends <- igraph::as_edgelist(graph)
    steps <- positions[ends[, 1], , drop = FALSE] -
        positions[ends[, 2], , drop = FALSE]
    rooted <- partitions %in% partitions[starts]
    if (!all(rooted)) {
        message(
            "No root is in partition ", .quoted(unique(partitions[!rooted])),
            ", so ", sum(!rooted), " cells get infinite pseudotime."
        )
    }
    parts <- split(which(rooted), droplevels(partitions[rooted]))
    vapply(unname(parts), function(cells) {
        held <- factor(vertex[cells])
        inside <- tabulate(held[starts[cells]], nlevels(held))
        outside <- tabulate(held[!starts[cells]], nlevels(held))
        pull <- if (any(outside > 0)) {
            outside / sum(outside) - inside / sum(inside)
        } else {
            inside
        }
        candidates <- levels(held)[inside > 0]
        distances <- igraph::distances(
            graph, candidates, levels(held),
            weights = sqrt(rowSums(steps^2))
        )
        distances[!is.finite(distances)] <- 0
        candidates[which.max(distances %*% pull)]
    }, character(1))
}
