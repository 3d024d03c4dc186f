# Values to and from Python as lists, short strings and raw bytes. The twin is
# pyceitea/_bridge/transport.py, which says why.

.bytes <- function(values, size = NA_integer_) {
    attributes(values) <- NULL
    writeBin(values, raw(), size = size, useBytes = TRUE)
}

.packVector <- function(value, single = FALSE) {
    plain <- typeof(value) %in% c("double", "integer", "logical") &&
        !inherits(value, c("Date", "POSIXt", "integer64"))
    values <- if (plain) value else enc2utf8(as.character(value))
    single <- single && is.double(values)
    list(
        type = if (single) "single" else typeof(values),
        data = .bytes(values, if (single) 4L else NA_integer_),
        missing = .bytes(if (anyNA(value)) which(is.na(value)) - 1L else 0L[0]),
        dim = .bytes(as.integer(dim(value)))
    )
}

.packFactor <- function(value) {
    levels <- levels(value)[!is.na(levels(value))]
    codes <- match(levels(value), levels, 0L)[value] - 1L
    codes[is.na(codes)] <- -1L
    list(type = "factor", items = lapply(list(codes, levels), .packVector))
}

.packSparse <- function(x, i, p, dim, single = FALSE) {
    list(type = "sparse", items = lapply(list(x, i, p, dim), .packVector, single))
}

# Python reads a sparse matrix as its transpose, which needs no reordering.
.pack <- function(value) {
    if (is.factor(value)) {
        .packFactor(value)
    } else if (methods::is(value, "dgCMatrix")) {
        .packSparse(value@x, value@i, value@p, dim(value))
    } else if (is.data.frame(value)) {
        rows <- attr(value, "row.names")
        list(type = "frame", names = .pack(names(value)),
            items = lapply(unname(as.list(value)), .pack), size = nrow(value),
            rows = .pack(if (is.character(rows)) rows))
    } else if (is.list(value)) {
        keys <- if (length(value)) names(value) else character()
        list(type = "list", names = .pack(keys),
            items = lapply(unname(value), .pack))
    } else if (is.atomic(value) && !is.null(value)) {
        .packVector(value)
    } else {
        list(type = "null")
    }
}

.integers <- function(bytes) readBin(bytes, "integer", length(bytes) / 4L)

.unpackVector <- function(packed) {
    values <- readBin(packed$data, packed$type, packed$size)
    if (is.character(values)) {
        Encoding(values) <- "UTF-8"
    }
    values[.integers(packed$missing) + 1L] <- NA
    if (length(packed$dim)) {
        dim(values) <- .integers(packed$dim)
    }
    values
}

.unpack <- function(packed) {
    items <- lapply(packed[["items"]], .unpack)
    switch(packed$type,
        null = NULL,
        factor = structure(replace(items[[1]], items[[1]] < 0L, NA) + 1L,
            levels = items[[2]], class = "factor"),
        sparse = Matrix::sparseMatrix(items[[2]], p = items[[3]],
            x = items[[1]], dims = items[[4]], index1 = FALSE),
        list = stats::setNames(items, .unpack(packed$names)),
        frame = `rownames<-`(
            list2DF(stats::setNames(items, .unpack(packed$names)), packed$size),
            .unpack(packed$rows)
        ),
        .unpackVector(packed)
    )
}

# The expression values of some cells, as a packed matrix of cells by genes.
.packCells <- function(values, cells) {
    if (!methods::is(values, "dgCMatrix")) {
        values <- values[, cells, drop = FALSE]
        if (!.holdsSparse(values)) {
            return(.packVector(t(as.matrix(values)), single = TRUE))
        }
        values <- .asSparse(values)
        cells <- seq_along(cells)
    }
    sizes <- values@p[cells + 1L] - values@p[cells]
    entries <- sequence(sizes, values@p[cells] + 1L)
    .packSparse(values@x[entries], values@i[entries], c(0L, cumsum(sizes)),
        c(nrow(values), length(cells)), single = TRUE)
}

.holdsSparse <- function(values) {
    methods::is(values, "sparseMatrix") ||
        methods::is(values, "DelayedArray") && DelayedArray::is_sparse(values)
}
