#' Write an interactive report
#'
#' One HTML file for exploring the tree, which works offline and can be sent on. A
#' click on a node shows its cells, support, markers and composition.
#'
#' @inheritParams findNodeMarkers
#' @param x A SingleCellExperiment or Seurat object with a stored tree.
#' @param path The file to write.
#' @param title The page's heading.
#' @param dimred Reduced dimensions to show the cells in. By default the tissue,
#'   if any, and a stored UMAP or t-SNE or else a quick layout.
#' @param annotations Cell columns to summarise in each node. By default the batch
#'   and the first eight columns of labels and of quantities; `character()` keeps
#'   them all out of the file.
#' @param markers Whether to show each node's markers.
#' @param panel,evaluation A [MarkerPanel] to show, if not the stored one, and the
#'   result of [evaluatePanel()] for it.
#' @param gene.sets Gene sets whose enrichment to show, as for [enrichNodes()].
#' @param overwrite Whether to replace an existing file.
#'
#' @return The path, invisibly.
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' path <- writeReport(sce, tempfile(fileext = ".html"))
#' if (interactive()) {
#'     browseURL(path)
#' }
#' @export
writeReport <- function(x, path, title = NULL, dimred = NULL, annotations = NULL,
                        markers = NULL, panel = NULL, evaluation = NULL, gene.sets = NULL,
                        k = NULL, level = NULL, assay.type = NULL, name = "ceitea",
                        overwrite = FALSE) {
    params <- .storedTree(x, name)$params
    if (!is.null(panel)) {
        markerPanel(x, name) <- panel
    }
    stored <- list()
    if (!is.null(evaluation)) {
        stored[[paste0(name, "_panel_evaluation")]] <- .evaluationParts(evaluation)
    }
    assay <- .optionalAssay(x, c(assay.type, .recordedAssay(x, params))[1])
    if (!is.null(gene.sets)) {
        stored <- c(stored, .enrich(x, gene.sets, list(n_clusters = k, level = level),
            assay, name)$uns)
    }
    embeddings <- .embeddingsOf(x, spatial = TRUE)
    aliases <- .aliases(x)
    options <- list(
        path = path.expand(path), title = title, markers = markers, n_clusters = k,
        basis = if (!is.null(dimred)) ifelse(dimred %in% names(aliases), aliases[dimred], dimred),
        annotations = annotations, level = level, overwrite = overwrite
    )
    graphs <- if (any(params$graph %in% .graphNames(x))) .graphsOf(x, params$graph)
    invisible(.callOnTree(x, "write_report", options, name, names(.cellData(x)), embeddings,
        graphs, assay, stored)$value)
}
