#' Score a panel on held-out cells
#'
#' Measures how well a panel, or any list of genes, labels cells that it was not
#' chosen on, beside simpler ways to choose genes. A designed panel has seen every
#' cell, so it is designed again, by the same rules, on the training cells of each
#' split.
#'
#' @inheritParams selectPanel
#' @param panel A [MarkerPanel], or names of genes. By default, the stored panel.
#' @param labels,k,level The classes, as in [selectPanel()]. By default, those
#'   that the panel was designed for.
#' @param sizes Other sizes for the accuracy curve; by default four below the
#'   panel's.
#' @param n.splits The number of splits into 70% training and 30% test cells.
#' @param reselect If `FALSE`, score a designed panel's own genes, which is right
#'   for cells that it has not seen.
#' @param baselines Whether to score one-vs-all markers, random genes and all
#'   genes too.
#' @param evaluation,object A `PanelEvaluation`.
#' @param by `"size"` for accuracy against the number of genes. `"level"` or
#'   `"node"` for precision, recall and F1 at the panel's size.
#' @param score `"measured"`, from the counts of the panel's genes alone, or
#'   `"knn_15"`, on whole-transcriptome log values as in the scGeneFit paper.
#'
#' @return `evaluatePanel()` returns a `PanelEvaluation`, which prints the
#'   accuracy of each method.
#'
#'   `panelScores()` returns a data frame. Its `method` is `"panel"`,
#'   `"one_vs_all"`, `"random"` or `"all_genes"`, and its `score` is `"measured"`
#'   or one of the paper's: `"knn_3"`, `"knn_5"`, `"knn_15"` and `"kmeans"`.
#'
#'   `panelConfusion()` returns a table of held-out cells by true and predicted
#'   class.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' evaluation <- evaluatePanel(sce, selectPanel(sce, n = 8), n.splits = 2)
#' evaluation
#' head(panelScores(evaluation, "node"))
#' panelConfusion(evaluation)
#' plotPanelAccuracy(evaluation)
#' plotPanelConfusion(evaluation)
#' @aliases PanelEvaluation-class
#' @export
evaluatePanel <- function(x, panel = markerPanel(x, name), labels = NULL, k = NULL,
                          level = NULL, sizes = NULL, donor = NULL, n.splits = NULL,
                          reselect = NULL, baselines = NULL, assay.type = NULL,
                          values = NULL, name = "ceitea", seed = NULL, num.threads = NULL) {
    designed <- methods::is(panel, "MarkerPanel")
    settings <- if (designed) panelSettings(panel)
    if (is.null(labels)) {
        labels <- settings[["labels"]]
    }
    if (designed && missing(name)) {
        name <- settings[["key"]]
    }
    if (!isFALSE(reselect)) {
        donor <- if (is.null(donor)) settings[["donor_key"]] else donor
        assay.type <- c(assay.type, .recordedAssay(.asContainer(x), settings))[1]
    }
    options <- list(
        panel = if (designed) .panelParts(panel) else .asGenes(panel, "panel"),
        n_clusters = k, level = level, sizes = sizes, n_splits = n.splits,
        reselect = reselect, baselines = baselines, values = values, random_state = seed,
        n_jobs = num.threads
    )
    methods::new("PanelEvaluation",
        stored = .callOnClasses(x, "evaluate_panel", options, labels, assay.type, name, donor))
}

#' @exportClass PanelEvaluation
setClass("PanelEvaluation", slots = c(stored = "list"))

.evaluationParts <- function(evaluation) {
    if (!methods::is(evaluation, "PanelEvaluation")) {
        stop("'evaluation' must come from evaluatePanel(), and is a ",
            class(evaluation)[1], ".", call. = FALSE)
    }
    evaluation@stored
}

#' @rdname evaluatePanel
#' @export
panelScores <- function(evaluation, by = c("size", "level", "node")) {
    tables <- c(size = "curve", level = "levels", node = "nodes")
    .evaluationParts(evaluation)[[tables[[match.arg(by)]]]]
}

#' @rdname evaluatePanel
#' @export
panelConfusion <- function(evaluation, score = c("measured", "knn_15")) {
    nodes <- panelScores(evaluation, "node")
    pairs <- .evaluationParts(evaluation)[["predictions"]]
    pairs <- pairs[pairs$score == match.arg(score), ]
    classes <- lapply(pairs[c("true", "predicted")], factor, unique(nodes$label[nodes$is_tip]))
    as.table(tapply(pairs$n_cells, classes, sum, default = 0L))
}

#' @rdname evaluatePanel
#' @export
setMethod("show", "PanelEvaluation", function(object) {
    params <- .evaluationParts(object)[["params"]]
    curve <- panelScores(object)
    curve <- curve[curve$n_genes == params$n_genes | curve$method == "all_genes", ]
    margins <- lapply(curve[c("method", "score")], function(v) factor(v, unique(v)))
    writeLines(paste0("Held-out accuracy with ", .counted(params$n_genes, "gene"),
        ", mean of ", .counted(params$n_splits, "split")))
    print(round(tapply(curve$accuracy, margins, mean), 3L), na.print = "")
})
