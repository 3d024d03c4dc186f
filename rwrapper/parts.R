# The parts of an object that Python is given: an assay, embeddings and tissue.

# What Python needs to know of an assay. It goes by X, and by its own name too if
# the user gave one. Its `values` are put together only if they are read.
.assayOf <- function(x, assay.type = NULL) {
    if (.isSeurat(x)) {
        source <- .seuratSource(x, assay.type)
        label <- source$name
        names <- .seuratGenes(source$assay, source$layers)
        part <- .seuratValues(source$assay, source$layers[1])
    } else {
        label <- as.character(.assayName(x, assay.type))
        names <- if (is.null(rownames(x))) as.character(seq_len(nrow(x))) else rownames(x)
        part <- .measuredValues(x, assay.type)
    }
    if (is.matrix(part) && !is.numeric(part) && !is.logical(part)) {
        stop("The assay '", label, "' does not hold numbers.", call. = FALSE)
    }
    genes <- .geneData(x, assay.type)
    text <- vapply(genes, function(v) is.character(v) || is.factor(v), NA)
    genes <- genes[text & !duplicated(names(genes))]
    rownames(genes) <- NULL
    layer <- if (is.numeric(assay.type)) label else assay.type
    assay <- list2env(list(
        layer = layer, words = c(`'X'` = sQuote(label, FALSE), X = sQuote(label, FALSE)),
        data = list(var = genes, genes = replace(names, is.na(names), "NA"), layer = layer,
            delayed = !is.matrix(part) && !methods::is(part, "Matrix"))
    ))
    delayedAssign("values", .readable(.measuredValues(x, assay.type)), assign.env = assay)
    assay
}

.readable <- function(values) {
    if (methods::is(values, "sparseMatrix")) .asSparse(values) else values
}

.hasValues <- function(x, assay.type = NULL) {
    find <- if (.isSeurat(x)) .seuratSource else .assayName
    nrow(x) > 0L && !is.null(tryCatch(find(x, assay.type), error = function(e) NULL))
}

# The assay that an earlier result was computed from, if the user named it.
.recordedAssay <- function(x, params) {
    layer <- params[["layer"]]
    if (!is.null(layer) && !layer %in% c("", "X") && .hasValues(x, layer)) layer
}

# Python knows a corrected embedding by its name. Seurat's PCA of an integrated
# assay is called "pca" all the same, so it goes by a name that says so.
.aliases <- function(x) {
    names <- .embeddingNames(x)
    integrated <- vapply(names, function(name) {
        .isSeurat(x) && any(grepl("integrat",
            SeuratObject::DefaultAssay(x[[name]]), ignore.case = TRUE))
    }, NA)
    stats::setNames(paste0(names, ifelse(integrated, " (integrated)", "")), names)
}

.renameEmbedding <- function(stored, renamed) {
    params <- if (is.list(stored)) stored[["params"]]
    if (is.list(params) && isTRUE(params[["embedding"]] %in% names(renamed))) {
        stored$params$embedding <- renamed[[params$embedding]]
    }
    stored
}

# Embeddings by Python's names for them, with the tissue as "spatial".
.embeddingsOf <- function(x, names = .embeddingNames(x), spatial = FALSE) {
    embeddings <- lapply(names, .getEmbedding, x = x)
    names(embeddings) <- .aliases(x)[names]
    if (spatial && !is.null(tissue <- .spatialCoordinates(x))) {
        embeddings$spatial <- .sideBySide(tissue)
    }
    embeddings
}

# Sections share one coordinate system, in which their spots would be neighbours.
.sideBySide <- function(points) {
    section <- attr(points, "section")
    if (length(unique(section)) > 1L) {
        width <- diff(range(points, na.rm = TRUE))
        shift <- match(section, unique(section)) - 1L
        points[, 1L] <- points[, 1L] + 1.5 * width * shift
    }
    points
}
