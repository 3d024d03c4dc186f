# Reading the stored table of nodes, without Python. A `tree` here is a list of
# `nodes` (one row per node, each subtree a run of rows), `leaf` (each cell's row,
# NA outside the tree) and `params`. Python's rpy2 bridge loads this file and
# containers.R without the package, so it holds plain functions only.

.formatVersion <- 1L

.checkFormat <- function(stored, what) {
    if (stored[["format_version"]] > .formatVersion) {
        stop("The ", what, " has format version ", stored[["format_version"]],
            ", and this ceitea reads up to ", .formatVersion, ". Update the ",
            "package.", call. = FALSE)
    }
}

.storedTree <- function(x, name = "ceitea") {
    stored <- .getStored(x, name)
    column <- paste0(name, "_leaf")
    leaves <- .cellData(x)[[column]]
    if (!is.list(stored) || is.null(stored[["nodes"]]) || is.null(leaves)) {
        stop("No hierarchy is stored under name=\"", name, "\": it needs that ",
            "entry of the metadata and the cell column '", column, "'. Call ",
            "runCeiTEA() first.", call. = FALSE)
    }
    .checkFormat(stored, "hierarchy")
    nodes <- as.data.frame(stored[["nodes"]])
    rownames(nodes) <- NULL
    leaves <- as.factor(leaves)
    leaf <- match(levels(leaves), ifelse(nodes$rank < 0L, nodes$id, NA))[leaves]
    foreign <- is.na(leaf) & !is.na(leaves)
    if (any(foreign)) {
        stop("The column '", column, "' holds '", leaves[foreign][1], "', ",
            "which is no leaf of the stored tree. Call runCeiTEA() again.",
            call. = FALSE)
    }
    list(nodes = nodes, leaf = leaf, params = stored[["params"]])
}

.parentRows <- function(nodes) match(nodes$parent, nodes$id)

.nodeLabels <- function(nodes) ifelse(nzchar(nodes$name), nodes$name, nodes$id)

# For each row, the nearest marked row at or above it, or NA.
.nearestMarked <- function(parent, marked) {
    nearest <- ifelse(marked, seq_along(parent), NA_integer_)
    for (row in which(!marked)) {
        nearest[row] <- nearest[parent[row]]
    }
    nearest
}

.isWithin <- function(parent, marked) !is.na(.nearestMarked(parent, marked))

.subtreeSums <- function(parent, values) {
    for (row in rev(which(!is.na(parent)))) {
        values[parent[row]] <- values[parent[row]] + values[row]
    }
    values
}

# Each cell's leaf, or NA if it is excluded.
.keptLeaves <- function(tree) {
    excluded <- .isWithin(.parentRows(tree$nodes), tree$nodes$excluded)
    replace(tree$leaf, which(excluded[tree$leaf]), NA)
}

.checkCount <- function(value, argument, low, high) {
    valid <- is.numeric(value) && length(value) == 1L &&
        isTRUE(value == round(value) & value >= low & value <= high)
    if (!valid) {
        stop(argument, "=", deparse(value, nlines = 1L, control = NULL),
            " must be a whole number from ", low, " to ", high, ".",
            call. = FALSE)
    }
}

# Each cell's row in a cut. Every cut opens the splits up to some rank.
.cutRows <- function(tree, k = NULL, level = NULL) {
    nodes <- tree$nodes
    parent <- .parentRows(nodes)
    leaf <- .keptLeaves(tree)
    opens <- !.isWithin(parent, nodes$is_cluster)
    if (!is.null(k) && !is.null(level)) {
        stop("Give 'k' or 'level', not both.", call. = FALSE)
    }
    if (!is.null(level)) {
        .checkCount(level, "level", 0L, max(nodes$level, 1L))
        opens <- opens & nodes$level < level
    }
    opened <- sum(opens)
    if (!is.null(k)) {
        filled <- .subtreeSums(parent, tabulate(leaf, nrow(nodes))) > 0L
        gain <- pmax(tabulate(parent[filled], nrow(nodes)) - 1L, 0L)
        inner <- which(nodes$rank >= 0L)
        counts <- cumsum(c(1L, gain[inner[order(nodes$rank[inner])]]))
        .checkCount(k, "k", 1L, max(counts))
        exact <- which(counts == k) - 1L
        if (!length(exact)) {
            stop("No cut has k=", k, " nodes; the nearest have ",
                max(counts[counts < k]), " and ", min(counts[counts > k]), ".",
                call. = FALSE)
        }
        opened <- min(max(opened, min(exact)), max(exact))
    }
    open <- nodes$rank >= 0L & nodes$rank < opened
    .nearestMarked(parent, !open & (is.na(parent) | open[parent]))[leaf]
}

# A factor whose levels are in drawing order.
.cutTree <- function(tree, k = NULL, level = NULL, names = TRUE) {
    rows <- .cutRows(tree, k, level)
    labels <- if (names) .nodeLabels(tree$nodes) else tree$nodes$id
    factor(labels, unique(labels[sort(unique(rows))]))[rows]
}

# Whether each cell is under one of the nodes with these ids or names.
.nodeCells <- function(tree, node) {
    nodes <- tree$nodes
    labels <- .nodeLabels(nodes)
    unknown <- setdiff(as.character(node), c(nodes$id, labels))
    if (length(unknown)) {
        stop("The tree has no node '", unknown[1], "'. Its nodes begin ",
            .quoted(.outline(tree)$label, 12L), ".", call. = FALSE)
    }
    marked <- nodes$id %in% node | labels %in% node
    .isWithin(.parentRows(nodes), marked)[tree$leaf] %in% TRUE
}

# The visible nodes from the root down to a cut, in drawing order. With `merge`,
# tips that share a name become one, at the place of the largest, and nodes with
# a single child are left out.
.outline <- function(tree, k = NULL, level = NULL, merge = FALSE) {
    nodes <- tree$nodes
    parent <- .parentRows(nodes)
    label <- .nodeLabels(nodes)
    sizes <- tabulate(.cutRows(tree, k, level), nrow(nodes))
    if (merge) {
        largest <- order(-sizes)[!duplicated(label[order(-sizes)])]
        totals <- rowsum(sizes, match(label, label[largest]))
        sizes <- replace(integer(length(sizes)), largest, totals)
    }
    total <- .subtreeSums(parent, sizes)
    shown <- (nodes$visible | sizes > 0L) & total > 0L
    if (merge) {
        children <- tabulate(.nearestMarked(parent, shown)[parent[shown]],
            nrow(nodes))
        shown <- shown & (sizes > 0L | children > 1L)
    }
    above <- .nearestMarked(parent, shown)[parent]
    depth <- integer(nrow(nodes))
    for (row in which(shown & !is.na(above))) {
        depth[row] <- depth[above[row]] + 1L
    }
    columns <- c("support", "split", "separation", "follows_batch", "color")
    data.frame(id = nodes$id, parent = ifelse(is.na(above), "", nodes$id[above]),
        level = depth, label = label, is_tip = sizes > 0L, n_cells = total,
        nodes[columns], row.names = nodes$id)[shown, ]
}
