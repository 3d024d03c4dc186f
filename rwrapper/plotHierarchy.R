#' Plot the tree
#'
#' `plotHierarchy()` draws the tree with each node's size and each split's kind
#' and support. `plotSunburst()` draws it as rings, in which a node's angle is
#' its share of the cells. Neither needs Python.
#'
#' @inheritParams cutHierarchy
#' @param composition A cell column, or a value per cell, whose shares are drawn
#'   as a bar beside each tip.
#' @param text.size The size of labels in points; by default smaller for larger
#'   trees.
#'
#' @return A ggplot.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' plotHierarchy(sce, composition = "donor")
#' plotSunburst(sce)
#' @importFrom ggplot2 .data aes
#' @export
plotHierarchy <- function(x, k = NULL, level = NULL, composition = NULL,
                          text.size = NULL, name = "ceitea") {
    tree <- .treeOf(x, name)
    nodes <- .layOut(.drawnNodes(tree, k, level))
    tips <- nodes[nodes$is_tip, ]
    depth <- max(nodes$level, 1L)
    size <- .textSize(text.size, nrow(tips))
    plot <- ggplot2::ggplot(nodes, aes(.data$level, .data$place)) +
        ggplot2::geom_segment(aes(xend = depth + 0.2, yend = .data$place), tips,
            color = "grey88", linewidth = 0.3) +
        .branchLayers(nodes) +
        ggplot2::geom_point(aes(size = .data$n_cells), color = nodes$color) +
        ggplot2::scale_size_area("Cells", max_size = 0.7 * size) +
        ggplot2::geom_text(aes(label = .nodeNotes(nodes[!nodes$is_tip, ])),
            nodes[!nodes$is_tip, ], size = 0.8 * size / ggplot2::.pt, hjust = 1,
            lineheight = 1.15) +
        ggplot2::scale_y_reverse(NULL, breaks = tips$place, position = "right",
            labels = paste0(tips$label, "  (", .withCommas(tips$n_cells), ")"),
            expand = ggplot2::expansion(add = 0.7)) +
        ggplot2::scale_x_continuous("Level", breaks = seq(0L, depth),
            expand = ggplot2::expansion(add = c(0.2 * depth, 0))) +
        ggplot2::guides(size = "none") + ggplot2::theme_minimal() +
        ggplot2::theme(panel.grid = ggplot2::element_blank(),
            axis.text.y = ggplot2::element_text(size = size, color = "black"))
    if (is.null(composition)) {
        return(plot)
    }
    plot + .compositionLayers(x, composition, name, tips, depth,
        .cutTree(tree, k, level, names = FALSE))
}

.drawnNodes <- function(tree, k, level) {
    nodes <- .outline(tree, k, level)
    if (!nrow(nodes)) {
        stop("The tree has no cells to draw.", call. = FALSE)
    }
    nodes
}

.textSize <- function(given, rows) c(given, min(10, max(380 / rows, 2)))[1]

.withCommas <- function(counts) format(counts, big.mark = ",", trim = TRUE)

# Above the branch a node's label, and below it the support of its split.
.nodeNotes <- function(nodes) {
    support <- ifelse(is.finite(nodes$support), sprintf("%.1f", nodes$support), "")
    sprintf("%s    \n%s%s    ", nodes$label, ifelse(nodes$follows_batch, "batch ", ""), support)
}

.branchLayers <- function(nodes) {
    above <- nodes[.parentRows(nodes)[-1L], ]
    below <- nodes[-1L, ]
    spans <- lapply(split(below$place, above$id), range)
    inner <- nodes[names(spans), ]
    branches <- data.frame(
        level = c(above$level, inner$level), xend = c(below$level, inner$level),
        place = c(below$place, vapply(spans, min, 0)),
        yend = c(below$place, vapply(spans, max, 0)),
        split = c(above$split, inner$split)
    )
    kinds <- c(discrete = "solid", gradient = "42", unsupported = "12",
        untested = "1141")
    if (nrow(branches)) {
        list(
            ggplot2::geom_segment(aes(xend = .data$xend, yend = .data$yend,
                linetype = .data$split), branches, color = "grey35", linewidth = 0.4),
            ggplot2::scale_linetype_manual("Split", values = kinds,
                limits = intersect(names(kinds), branches$split)),
            if (any(is.finite(inner$support))) {
                ggplot2::labs(caption = "Under each branch: the support of its split.")
            }
        )
    }
}

.compositionLayers <- function(x, composition, name, tips, depth, cut) {
    found <- .withColumn(.asContainer(x, name), composition, "composition",
        ".composition")
    groups <- factor(.cellData(found$x)[[found$column]], exclude = NULL)
    if (nlevels(groups) > 100L) {
        stop("'composition' has ", nlevels(groups), " different values; give ",
            "groups of cells, at most 100.", call. = FALSE)
    }
    shares <- proportions(table(cut, groups), 1L)[tips$id, , drop = FALSE]
    ends <- c(shares %*% upper.tri(diag(ncol(shares)), diag = TRUE))
    width <- 0.5 * depth
    bars <- data.frame(
        right = depth + 0.2 + width * ends, width = width * c(shares),
        place = tips$place,
        group = factor(colnames(shares), colnames(shares))[c(col(shares))]
    )
    list(
        ggplot2::geom_rect(aes(xmin = .data$right - .data$width,
            xmax = .data$right, ymin = .data$place - 0.4,
            ymax = .data$place + 0.4, fill = .data$group), bars,
            inherit.aes = FALSE),
        ggplot2::scale_fill_manual(if (found$column != ".composition") found$column,
            values = .groupColors(nlevels(bars$group)), na.value = "grey80")
    )
}

.groupColors <- function(size) {
    palette <- if (size <= 10L) "Tableau 10" else "Polychrome 36"
    rep_len(unname(grDevices::palette.colors(NULL, palette)), size)
}

#' @rdname plotHierarchy
#' @export
plotSunburst <- function(x, k = NULL, level = NULL, text.size = NULL,
                         name = "ceitea") {
    nodes <- .drawnNodes(.treeOf(x, name), k, level)
    turn <- 2 * pi / nodes$n_cells[1]
    before <- nodes$n_cells * nodes$is_tip
    nodes$start <- (cumsum(before) - before) * turn
    nodes$angle <- nodes$n_cells * turn
    size <- .textSize(text.size, 1.5 * sum(nodes$is_tip))
    outer <- max(nodes$level) + 1
    reach <- outer * (1.05 + 0.005 * size * min(max(nchar(nodes$label)), 25L))
    wedges <- do.call(rbind, lapply(seq_len(nrow(nodes)), .wedge, nodes = nodes))
    labels <- .wedgeLabels(nodes[-1L, ], 0.011 * size * reach / 2)
    ggplot2::ggplot(wedges, aes(.data$x, .data$y)) +
        ggplot2::geom_polygon(aes(group = .data$row, fill = .data$color),
            color = "white", linewidth = 0.25) +
        ggplot2::geom_text(aes(label = .data$label, angle = .data$rotation,
            hjust = .data$hjust, color = .data$ink), labels,
            size = size / ggplot2::.pt) +
        ggplot2::annotate("text", 0, 0, size = size / ggplot2::.pt,
            label = paste0(.withCommas(nodes$n_cells[1]), "\ncells")) +
        ggplot2::scale_fill_identity() + ggplot2::scale_color_identity() +
        ggplot2::coord_fixed(xlim = c(-reach, reach), ylim = c(-reach, reach),
            expand = FALSE, clip = "off") +
        ggplot2::theme_void()
}

# The outline of a node's piece of its ring, clockwise from the top.
.wedge <- function(row, nodes) {
    node <- nodes[row, ]
    arc <- seq(node$start, node$start + node$angle,
        length.out = 2L + ceiling(30 * node$angle))
    radius <- rep(node$level + c(1, 0), each = length(arc))
    angle <- c(arc, rev(arc))
    data.frame(row = row, color = if (row > 1L) node$color else "white",
        x = radius * sin(angle), y = radius * cos(angle))
}

# A tip's label points outwards from it, and a parent's runs along its wedge.
# Labels that do not fit, in lines of this height, are left out.
.wedgeLabels <- function(nodes, line) {
    tip <- nodes$is_tip
    middle <- nodes$start + nodes$angle / 2
    radius <- nodes$level + ifelse(tip, 1 + 0.3 * line, 0.5)
    degrees <- -middle * 180 / pi
    left <- middle > pi
    light <- colSums(grDevices::col2rgb(nodes$color) * c(0.3, 0.59, 0.11)) > 150
    labels <- data.frame(
        label = nodes$label, x = radius * sin(middle), y = radius * cos(middle),
        rotation = degrees + ifelse(tip, 90 + 180 * left, 180 * (cos(middle) < 0)),
        hjust = ifelse(tip, as.numeric(left), 0.5),
        ink = ifelse(tip | light, "black", "white")
    )
    needed <- line * ifelse(tip, 0.8, 0.55 * nchar(nodes$label) + 0.3)
    labels[pmin(nodes$angle, 1.5) * radius >= needed, ]
}
