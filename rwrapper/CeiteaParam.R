#' CeiTEA as a bluster method
#'
#' Use CeiTEA wherever Bioconductor takes a `BlusterParam`:
#' [bluster::clusterRows()], `scran::clusterCells()` and the functions built on
#' them.
#'
#' @inheritParams runCeiTEA
#' @inheritParams cutHierarchy
#' @param x A numeric matrix of cells by dimensions.
#' @param BLUSPARAM,object A `CeiteaParam`.
#' @param full Whether to return the tree too.
#'
#' @return `CeiteaParam()` returns a parameter object, whose options can be read
#'   and set with `[[`. `clusterRows()` returns a factor, or with `full = TRUE`
#'   a list of `clusters` and `objects`, where `objects$hierarchy` is the
#'   [CellHierarchy].
#'
#' @examples
#' pcs <- SingleCellExperiment::reducedDim(exampleCells())
#' table(bluster::clusterRows(pcs, CeiteaParam()))
#' table(bluster::clusterRows(pcs, CeiteaParam(k = 3)))
#' @name CeiteaParam
#' @aliases CeiteaParam-class
#' @importClassesFrom bluster BlusterParam
#' @importFrom bluster clusterRows
#' @exportClass CeiteaParam
setClass("CeiteaParam", contains = "BlusterParam", slots = c(
    k = "ANY", level = "ANY", method = "ANY", solver = "ANY", objective = "ANY",
    n.neighbors = "ANY", resolution = "ANY", min.size = "ANY", seed = "ANY",
    num.threads = "ANY"
))

.givenOptions <- function(param) {
    slots <- stats::setNames(nm = methods::slotNames("CeiteaParam"))
    Filter(Negate(is.null), lapply(slots, methods::slot, object = param))
}

setValidity("CeiteaParam", function(object) {
    options <- .givenOptions(object)
    text <- names(options) %in% c("method", "solver", "objective")
    valid <- lengths(options) == 1L & !vapply(options, anyNA, NA) & ifelse(text,
        vapply(options, is.character, NA), vapply(options, is.numeric, NA))
    c(
        sprintf("'%s' must be NULL or one %s", names(options),
            ifelse(text, "string", "number"))[!valid],
        if (all(c("k", "level") %in% names(options))) "give 'k' or 'level', not both"
    )
})

#' @rdname CeiteaParam
#' @export
CeiteaParam <- function(k = NULL, level = NULL, method = NULL, solver = NULL,
                        objective = NULL, n.neighbors = NULL, resolution = NULL,
                        min.size = NULL, seed = NULL, num.threads = NULL) {
    do.call(methods::new, c("CeiteaParam", as.list(environment())))
}

#' @rdname CeiteaParam
#' @export
setMethod("show", "CeiteaParam", function(object) {
    methods::callNextMethod()
    options <- .givenOptions(object)
    writeLines(sprintf("%s: %s", names(options), vapply(options, format, "")))
})

#' @rdname CeiteaParam
#' @export
setMethod("clusterRows", c("ANY", "CeiteaParam"), function(x, BLUSPARAM, full = FALSE) {
    options <- .givenOptions(BLUSPARAM)
    options[c("k", "level")] <- NULL
    build <- function(...) runCeiTEA(x, type = "embedding", ...)
    tree <- suppressMessages(do.call(build, options))
    clusters <- cutHierarchy(tree, BLUSPARAM@k, BLUSPARAM@level)
    if (full) {
        list(clusters = clusters, objects = list(hierarchy = tree))
    } else {
        clusters
    }
})
