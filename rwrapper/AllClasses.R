#' A tree of cells
#'
#' A `CellHierarchy` holds the table of nodes and each cell's finest group, as
#' plain R data. It can be saved, and read, printed, cut and plotted where there
#' is no Python. `cellHierarchy()` takes it from an object, over the cells that
#' the object holds now, and the replacement form stores it in another.
#'
#' @details
#' Node ids are paths, largest child first: the root is `C`, its children `C1`
#' and `C2`, and theirs `C1.1` and `C1.2`. Ids never change. Wherever a function
#' takes a node, give its id or its name.
#'
#' `length()` and `names()` refer to the cells, and `[` keeps some of them.
#'
#' @param x For `cellHierarchy()`, the result of [runCeiTEA()]. Otherwise a
#'   `CellHierarchy`.
#' @param object A `CellHierarchy`.
#' @param name The name under which the tree is stored.
#' @param value A `CellHierarchy` that has the cells of `x`. They are matched by
#'   name where both have names.
#' @param i Positions, names or a logical mask of cells.
#' @param j,drop,... Not used.
#' @param labels Known labels from coarse to fine: a data frame or list of
#'   columns, or a single one. A label used under two parents gives two nodes.
#'
#' @return `cellHierarchy()`, `hierarchyFromLabels()` and `[` return a
#'   `CellHierarchy`.
#'
#' @seealso [cutHierarchy()], [nodeTable()], [plotHierarchy()],
#'   [as.phylo.CellHierarchy()]
#'
#' @examples
#' sce <- runCeiTEA(exampleCells())
#' tree <- cellHierarchy(sce)
#' tree
#' tree[sce$lineage != "B"]
#'
#' known <- hierarchyFromLabels(list(sce$lineage, sce$label))
#' cellHierarchy(sce, "known") <- known
#' table(sce$known_level_1)
#' @name CellHierarchy
#' @aliases CellHierarchy-class
#' @import methods
#' @exportClass CellHierarchy
setClass("CellHierarchy",
    slots = c(nodes = "data.frame", leaf = "integer", params = "list"))
