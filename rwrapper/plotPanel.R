#' Plot a panel and its evaluation
#'
#' `plotPanel()` shows each gene's mean in each class, with the genes grouped by
#' the node that they mark. `plotPanelAccuracy()` draws held-out accuracy against
#' the number of genes, and `plotPanelConfusion()` what each class is taken for.
#' None needs Python.
#'
#' @inheritParams evaluatePanel
#' @inheritParams plotHierarchy
#' @param panel A [MarkerPanel].
#' @param evaluation The result of [evaluatePanel()].
#'
#' @return A ggplot.
#'
#' @examples
#' plotPanel(selectPanel(exampleCells(), n = 12, labels = c("lineage", "label")))
#' @export
plotPanel <- function(panel, text.size = NULL) {
    parts <- .panelParts(panel)
    genes <- parts[["genes"]]
    nodes <- parts[["nodes"]]
    genes <- genes[order(match(genes$node, nodes$node), genes$direction != "up"), ]
    marks <- ifelse(nzchar(genes$label), genes$label, "other")
    shown <- paste0(ifelse(nzchar(genes$symbol), genes$symbol, genes$gene),
        ifelse(genes$direction == "down", " (down)", ""))
    means <- parts[["profiles"]]
    means$share <- means$mean / stats::ave(means$mean, means$gene, FUN = max)
    means$marks <- factor(marks, unique(marks))[match(means$gene, genes$gene)]
    means$gene <- factor(means$gene, rev(genes$gene))
    means$node <- factor(means$node, nodes$node, nodes$label)
    text <- ggplot2::element_text(size = .textSize(text.size, nrow(genes)), color = "black")
    ggplot2::ggplot(means, aes(.data$node, .data$gene, fill = .data$share)) +
        ggplot2::geom_tile(color = "white") +
        ggplot2::facet_grid(ggplot2::vars(.data$marks), scales = "free_y", space = "free_y") +
        ggplot2::scale_y_discrete(labels = stats::setNames(shown, genes$gene),
            expand = c(0, 0)) +
        .shareScale("Mean, relative\nto the highest") +
        ggplot2::labs(x = "Class", y = NULL,
            caption = "Genes are grouped by the node that they set apart from its siblings.") +
        .tileTheme(text) +
        ggplot2::theme(strip.text = text, strip.clip = "off",
            strip.text.y = ggplot2::element_text(angle = 0, hjust = 0),
            panel.spacing.y = ggplot2::unit(2, "pt"))
}

.shareScale <- function(title) {
    ggplot2::scale_fill_gradient(title, low = "#f4f7fb", high = "#08468c", limits = c(0, 1))
}

.tileTheme <- function(text) {
    ggplot2::theme_minimal() + ggplot2::theme(
        panel.grid = ggplot2::element_blank(), axis.text = text,
        axis.text.x = ggplot2::element_text(angle = 45, hjust = 1)
    )
}

#' @rdname plotPanel
#' @export
plotPanelAccuracy <- function(evaluation, score = c("measured", "knn_15")) {
    score <- match.arg(score)
    curve <- panelScores(evaluation)
    curve <- curve[curve$score == score, ]
    methods <- c(panel = "Panel", one_vs_all = "One vs all", random = "Random")
    whole <- curve$accuracy[curve$method == "all_genes"]
    curve <- curve[curve$method %in% names(methods), ]
    curve$method <- factor(curve$method, names(methods), methods)
    colors <- stats::setNames(c("#08468c", "#e08214", "grey55"), methods)
    ggplot2::ggplot(curve, aes(.data$n_genes, .data$accuracy, color = .data$method)) +
        ggplot2::geom_hline(aes(yintercept = .data$whole, linetype = "All genes"),
            data.frame(whole = whole), color = "grey30") +
        (if (anyDuplicated(curve$method)) ggplot2::geom_line()) +
        ggplot2::geom_pointrange(aes(ymin = pmax(.data$accuracy - .data$sd, 0),
            ymax = pmin(.data$accuracy + .data$sd, 1)), size = 0.25) +
        ggplot2::scale_color_manual(NULL, values = colors) +
        ggplot2::scale_linetype_manual(NULL, values = "dashed") +
        ggplot2::scale_x_continuous("Genes", breaks = unique(curve$n_genes)) +
        ggplot2::labs(y = paste("Held-out accuracy,",
            if (score == "measured") "as measured" else "15 nearest neighbours")) +
        ggplot2::theme_minimal() +
        ggplot2::theme(panel.grid.minor = ggplot2::element_blank())
}

#' @rdname plotPanel
#' @export
plotPanelConfusion <- function(evaluation, score = c("measured", "knn_15"),
                               text.size = NULL) {
    counts <- panelConfusion(evaluation, match.arg(score))
    pairs <- as.data.frame(counts / pmax(rowSums(counts), 1), responseName = "share")
    size <- .textSize(text.size, 2 * nrow(counts))
    written <- pairs[pairs$share >= 0.005, ]
    ggplot2::ggplot(pairs, aes(.data$predicted, .data$true, fill = .data$share)) +
        ggplot2::geom_tile(color = "white") +
        ggplot2::geom_text(aes(label = round(100 * .data$share)), written,
            color = ifelse(written$share > 0.5, "white", "black"),
            size = 0.9 * size / ggplot2::.pt) +
        ggplot2::scale_y_discrete(limits = rev) + .shareScale(NULL) +
        ggplot2::guides(fill = "none") + ggplot2::coord_fixed() +
        ggplot2::labs(x = "Predicted class", y = "True class",
            caption = "Per cent of each true class's held-out cells.") +
        .tileTheme(ggplot2::element_text(size = size, color = "black"))
}
