# What both hand-overs need: labelled cells, their values and gene symbols.
# Python's ct.r loads the handover-*.R files too, so they never call Python.

.needPackage <- function(package) {
    if (requireNamespace(package, quietly = TRUE)) {
        return(invisible())
    }
    origin <- switch(package,
        CellChat = "jinworks/CellChat",
        monocle3 = "cole-trapnell-lab/monocle3",
        package
    )
    stop(errorCondition(
        paste0(
            "This needs the R package '", package, "'. Install it in R with ",
            "BiocManager::install(\"", origin, "\")."
        ),
        class = "packageNotFoundError"
    ))
}

.asSparse <- function(values) {
    if (methods::is(values, "DelayedArray")) {
        values <- methods::as(values, "dgCMatrix")
    }
    loadNamespace("Matrix")
    for (class in c("CsparseMatrix", "generalMatrix", "dMatrix")) {
        values <- methods::as(values, class)
    }
    values
}

.columnOf <- function(table, column, argument) {
    .checkChoice(column, names(table), argument)
    table[[column]]
}

# Narrow `kept` to the cells that are `fit`, and say how many that costs.
.leaveOut <- function(kept, fit, why) {
    lost <- sum(kept & !fit)
    if (lost == sum(kept)) {
        stop("No cell is left: all are cells ", why, ".", call. = FALSE)
    }
    if (lost) {
        cells <- ngettext(lost, " cell ", " cells ")
        message("Leaving out ", lost, cells, why, ".")
    }
    kept & fit
}

.uniqueCellNames <- function(x) {
    ids <- .cellNames(x)
    if (is.null(ids)) {
        return(paste0("cell", seq_len(ncol(x))))
    }
    make.unique(replace(ids, is.na(ids) | !nzchar(ids), "cell"))
}

# The cell annotations under unique cell names, with the cut in column `name`.
.labelledCells <- function(x, tree, k, level, name) {
    cells <- .cellData(x)
    if (anyDuplicated(.cellNames(x))) {
        message("Cell names repeat, so the repeats are numbered.")
    }
    rownames(cells) <- .uniqueCellNames(x)
    cells[[name]] <- .cutTree(tree, k, level)
    cells
}

.cellsInCut <- function(tree, labels, branch) {
    kept <- if (is.null(branch)) TRUE else .nodeCells(tree, branch)
    .leaveOut(
        rep_len(kept, length(labels)), !is.na(labels),
        "of excluded nodes or outside the tree"
    )
}

# Subsetting copies a matrix even if all of it is kept.
.someCells <- function(values, kept) {
    if (all(kept)) values else values[, kept, drop = FALSE]
}

# Assay names can't be trusted: Seurat's `data` starts as a copy of the counts.
.areLogged <- function(matrix, values) {
    entries <- matrix@x
    if (!all(is.finite(entries)) || any(entries < 0)) {
        stop(
            "The expression values include negative or missing ones. ",
            "Give 'assay.type' an assay of counts or unscaled log values.",
            call. = FALSE
        )
    }
    if (!is.null(values)) {
        return(match.arg(values, c("counts", "linear", "log")) == "log")
    }
    totals <- Matrix::colSums(matrix)
    totals <- totals[totals > 0]
    max(entries, 0) <= 30 && any(entries != round(entries)) &&
        diff(range(totals)) > 1e-3 * mean(totals)
}

.areAccessions <- function(genes) {
    mean(grepl("^(ENS[A-Z]*[0-9]{6,}|[0-9]+$)", genes)) > 0.5
}

# One symbol per gene: from column `symbols`, the row names, or a usual column.
.geneSymbols <- function(ids, genes, symbols) {
    if (is.null(symbols) && (is.null(ids) || .areAccessions(ids))) {
        usual <- "^(gene|feature|hgnc|mgi)?[._]?(short_name|symbols?|names?)$"
        found <- grep(usual, names(genes), ignore.case = TRUE, value = TRUE)
        symbols <- if (length(found)) found[1]
    }
    if (is.null(symbols)) {
        return(ids)
    }
    named <- as.character(.columnOf(genes, symbols, "symbols"))
    absent <- is.na(named) | !nzchar(named)
    named[absent] <- if (is.null(ids)) which(absent) else ids[absent]
    named
}

# Times as numbers. Labels such as "day2" and "E7.5" count as their number.
.timeValues <- function(time, argument) {
    if (is.numeric(time) || inherits(time, c("Date", "POSIXct", "difftime"))) {
        return(as.numeric(time))
    }
    ranked <- is.factor(time) &&
        (is.ordered(time) || !identical(levels(time), sort(levels(time))))
    time <- as.factor(time)
    number <- "^([^0-9]*?)((?:^-)?[0-9]+(?:[.][0-9]+)?)([^0-9]*)$"
    around <- sub(number, "\\1 \\3", levels(time), perl = TRUE)
    if (all(grepl(number, levels(time), perl = TRUE)) &&
        length(unique(around)) == 1) {
        return(as.numeric(sub(number, "\\2", levels(time), perl = TRUE))[time])
    }
    if (!ranked) {
        stop(
            "The order of the times in '", argument, "' is unknown: ",
            .quoted(levels(time)), ". Give numbers or an ordered factor.",
            call. = FALSE
        )
    }
    as.numeric(time)
}
