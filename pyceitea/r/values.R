# R's half of passing values to Python.

# Run a function, and return its conditions beside its value.
.captured <- function(.function, ...) {
    messages <- cautions <- error <- character()
    missing <- FALSE
    value <- withCallingHandlers(
        tryCatch(.function(...), error = function(e) {
            missing <<- inherits(e, "packageNotFoundError")
            error <<- conditionMessage(e)
            NULL
        }),
        packageStartupMessage = function(m) invokeRestart("muffleMessage"),
        message = function(m) {
            messages <<- c(messages, trimws(conditionMessage(m)))
            invokeRestart("muffleMessage")
        },
        warning = function(w) {
            cautions <<- c(cautions, conditionMessage(w))
            invokeRestart("muffleWarning")
        }
    )
    list(value, messages, cautions, missing, error)
}

# Unique names that an h5ad file accepts. Unnamed entries are numbered.
.entryNames <- function(x) {
    labels <- if (is.null(names(x))) character(length(x)) else names(x)
    unnamed <- is.na(labels) | !nzchar(labels)
    labels[unnamed] <- which(unnamed)
    make.unique(enc2utf8(labels))
}

# A column as a bare vector or a factor, or NULL if it is neither.
.plainColumn <- function(x) {
    if (methods::is(x, "Rle")) {
        x <- S4Vectors::decode(x)
    }
    if (inherits(x, c("Date", "POSIXt", "numeric_version", "integer64"))) {
        x <- as.character(x)
    }
    if (is.factor(x)) {
        return(unname(x))
    }
    known <- typeof(x) %in% c("logical", "integer", "double", "character")
    if (known && length(x) == NROW(x)) as.vector(unclass(x))
}

# A data frame of the same columns, whatever they hold.
.plainTable <- function(x) {
    rows <- rownames(x)
    if (is.null(rows) || anyDuplicated(rows)) {
        rows <- .set_row_names(nrow(x))
    }
    structure(as.list(x), class = "data.frame", row.names = rows)
}

# A vector, array, list, data frame or dgCMatrix, or NULL where none fits.
.plainValue <- function(x) {
    if (!isS4(x)) {
        if (is.list(x) && !inherits(x, c("POSIXt", "numeric_version"))) {
            return(if (is.data.frame(x) || !is.object(x)) x)
        }
        if (!is.array(x)) {
            column <- .plainColumn(x)
            return(if (!is.null(column)) stats::setNames(column, names(x)))
        }
        if (!is.matrix(x) || is.null(dimnames(x))) {
            return(if (!is.null(.plainColumn(x[0]))) x)
        }
        return(as.data.frame.matrix(x))
    }
    if (methods::is(x, "DataFrame")) {
        .plainTable(x)
    } else if (methods::is(x, "List")) {
        as.list(x)
    } else if (inherits(x, c("Matrix", "DelayedMatrix"))) {
        .plainMatrix(x)
    }
}

# Values without their names, as a matrix or a dgCMatrix.
.plainMatrix <- function(x) {
    sparse <- methods::is(x, "sparseMatrix") ||
        (methods::is(x, "DelayedArray") && DelayedArray::is_sparse(x))
    if (sparse) .asSparse(x) else unname(as.matrix(x))
}

.sparseFromSlots <- function(...) {
    methods::new(methods::getClass("dgCMatrix", where = asNamespace("Matrix")),
        ...)
}
