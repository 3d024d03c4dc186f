#' ceitea: adaptive cell hierarchies, and gene panels that preserve them
#'
#' [runCeiTEA()] builds the tree of cell types, [findNodeMarkers()] describes its
#' nodes, and [selectPanel()] chooses a few genes that tell them apart.
#' [toCellChat()] and [toMonocle3()] hand any cut on. If Python is not set up
#' yet, see [installCeiTEA()].
#'
#' @return This page describes the package; see each function for its value.
#'
#' @importClassesFrom SummarizedExperiment SummarizedExperiment
#' @importClassesFrom SingleCellExperiment SingleCellExperiment
#' @keywords internal
"_PACKAGE"
