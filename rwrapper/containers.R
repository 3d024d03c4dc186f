# Reading SummarizedExperiment and Seurat objects through one set of functions.
# Python's rpy2 bridge loads this file without the package, so it holds plain
# functions only and names the package of everything outside base R.

.isSeurat <- function(x) methods::is(x, "Seurat")

.isContainer <- function(x) {
    .isSeurat(x) || methods::is(x, "SummarizedExperiment")
}

.checkContainer <- function(x) {
    if (!.isContainer(x)) {
        stop("'x' must be a SingleCellExperiment or a Seurat object, not a ",
            class(x)[1], ".", call. = FALSE)
    }
}

.quoted <- function(values, most = 20L) {
    if (!length(values)) {
        return("none")
    }
    shown <- sQuote(utils::head(values, most), FALSE)
    toString(c(shown, if (length(values) > most) "..."))
}

.checkChoice <- function(value, choices, argument) {
    if (!is.character(value) || length(value) != 1L || !value %in% choices) {
        stop(argument, "=", deparse(value, nlines = 1L), " is not in 'x', ",
            "which has ", .quoted(choices), ".", call. = FALSE)
    }
}

.cellNames <- function(x) {
    if (.isSeurat(x)) rownames(methods::slot(x, "meta.data")) else colnames(x)
}

# The columns of a table that are plain vectors, with their names untouched.
.plainColumns <- function(table, names) {
    columns <- lapply(as.list(table), function(column) {
        if (methods::is(column, "Rle")) S4Vectors::decode(column) else column
    })
    plain <- vapply(columns, function(column) {
        is.atomic(column) && length(dim(column)) < 2L
    }, NA)
    frame <- list2DF(columns[plain], nrow(table))
    if (!anyDuplicated(names) && !anyNA(names)) {
        rownames(frame) <- names
    }
    frame
}

.cellData <- function(x) {
    .checkContainer(x)
    table <- if (.isSeurat(x)) {
        methods::slot(x, "meta.data")
    } else {
        SummarizedExperiment::colData(x)
    }
    .plainColumns(table, .cellNames(x))
}

# Annotation of the rows of .measuredValues().
.geneData <- function(x, assay.type = NULL) {
    if (!.isSeurat(x)) {
        return(.plainColumns(SummarizedExperiment::rowData(x), rownames(x)))
    }
    source <- .seuratSource(x, assay.type)
    genes <- .seuratGenes(source$assay, source$layers)
    table <- source$assay[[]]
    rows <- match(genes, rownames(source$assay))
    .plainColumns(table[rows, , drop = FALSE], genes)
}

.allStored <- function(x) {
    .checkContainer(x)
    if (.isSeurat(x)) methods::slot(x, "misc") else S4Vectors::metadata(x)
}

.getStored <- function(x, name) {
    stored <- .allStored(x)
    found <- unique(stored[names(stored) %in% name])
    if (length(found) > 1L) {
        stop("'x' holds several results named '", name, "', as after cbind() ",
            "of objects that were clustered apart. Call runCeiTEA() on the ",
            "combined object.", call. = FALSE)
    }
    if (length(found)) found[[1]]
}

# The embeddings that cover every cell, which those of a sketch do not.
.embeddingNames <- function(x) {
    if (.isSeurat(x)) {
        sizes <- vapply(methods::slot(x, "reductions"), nrow, 0L)
        as.character(names(sizes)[sizes == length(.cellNames(x))])
    } else if (methods::is(x, "SingleCellExperiment")) {
        SingleCellExperiment::reducedDimNames(x)
    } else {
        character()
    }
}

.getEmbedding <- function(x, name) {
    .checkChoice(name, .embeddingNames(x), "use.dimred")
    if (.isSeurat(x)) {
        points <- SeuratObject::Embeddings(x, name)
        points[.cellNames(x), , drop = FALSE]
    } else {
        as.matrix(SingleCellExperiment::reducedDim(x, name))
    }
}

# Tissue coordinates, or NULL. The attribute "section" says which section each
# cell is on, where the object knows.
.spatialCoordinates <- function(x) {
    if (methods::is(x, "SpatialExperiment")) {
        points <- SingleCellExperiment::int_colData(x)$spatialCoords
        if (length(points)) {
            return(structure(as.matrix(points), section = x$sample_id))
        }
    }
    if (.isSeurat(x) && length(methods::slot(x, "images"))) {
        return(.seuratCoordinates(x))
    }
    named <- grep("^(x_)?spatial$", .embeddingNames(x), TRUE, value = TRUE)
    if (length(named)) .getEmbedding(x, named[1])
}

.seuratCoordinates <- function(x) {
    cells <- .cellNames(x)
    points <- matrix(NA_real_, length(cells), 2L,
        dimnames = list(cells, c("x", "y")))
    section <- rep(NA_character_, length(cells))
    images <- methods::slot(x, "images")
    for (name in rev(names(images))) {
        table <- SeuratObject::GetTissueCoordinates(images[[name]],
            scale = NULL)
        shown <- c(table[["cell"]], table[["cells"]], rownames(table))
        rows <- match(cells, shown[seq_len(nrow(table))])
        axes <- intersect(c("x", "y", "imagecol", "imagerow"), names(table))
        found <- !is.na(rows)
        points[found, ] <- as.matrix(table[rows[found], axes[c(1L, 2L)]])
        section[found] <- name
    }
    structure(points, section = section)
}

# Genes by all cells: the counts if there are any, and never a Seurat assay that
# was derived from them, unless `assay.type` names it. The result may be delayed.
.measuredValues <- function(x, assay.type = NULL) {
    .checkContainer(x)
    if (!.isSeurat(x)) {
        return(SummarizedExperiment::assay(x, .assayName(x, assay.type)))
    }
    source <- .seuratSource(x, assay.type)
    values <- .seuratValues(source$assay, source$layers)
    cells <- .cellNames(x)
    if (!all(cells %in% colnames(values))) {
        stop("The assay '", source$name, "' holds only ", ncol(values), " of ",
            "the ", length(cells), " cells. Name a complete one in ",
            "'assay.type'.", call. = FALSE)
    }
    if (identical(colnames(values), cells)) values else values[, cells]
}

# The name of a SummarizedExperiment's assay, or its position if it has none.
.assayName <- function(x, assay.type) {
    known <- SummarizedExperiment::assayNames(x)
    size <- length(SummarizedExperiment::assays(x, withDimnames = FALSE))
    if (!size) {
        stop("'x' has no assay, and this needs expression values.",
            call. = FALSE)
    }
    if (is.null(assay.type)) {
        usual <- intersect(c("counts", "logcounts"), known)
        assay.type <- if (length(usual)) usual[1] else 1L
    }
    if (is.numeric(assay.type) && isTRUE(assay.type %in% seq_len(size))) {
        named <- isTRUE(nzchar(known[assay.type], keepNA = TRUE))
        return(if (named) known[assay.type] else assay.type)
    }
    .checkChoice(assay.type, known, "assay.type")
    assay.type
}

# `assay.type` is an assay ("RNA"), a layer ("data") or both ("RNA/data").
.seuratSource <- function(x, assay.type = NULL) {
    assays <- methods::slot(x, "assays")
    kinds <- c("counts", "data")
    if (!is.null(assay.type)) {
        both <- outer(names(assays), kinds, paste, sep = "/")
        .checkChoice(assay.type, c(names(assays), kinds, both), "assay.type")
    }
    parts <- strsplit(c(assay.type, "")[1], "/", fixed = TRUE)[[1]]
    name <- intersect(parts, names(assays))[1]
    if (is.na(name)) {
        name <- .measuredAssay(x)
    }
    wanted <- if (any(parts %in% kinds)) intersect(parts, kinds) else kinds
    for (kind in wanted) {
        layers <- .seuratLayers(assays[[name]], kind)
        if (length(layers)) {
            return(list(assay = assays[[name]], layers = layers,
                name = paste0(name, "/", kind)))
        }
    }
    stop("The assay '", name, "' has no layer ",
        paste(sQuote(wanted, FALSE), collapse = " or "), ".", call. = FALSE)
}

.measuredAssay <- function(x) {
    assays <- methods::slot(x, "assays")
    derived <- grepl("^sct|integrat|sketch|reconstructed|prediction.score",
        names(assays), ignore.case = TRUE) |
        vapply(assays, methods::is, NA, "SCTAssay") |
        vapply(assays, ncol, 0) < length(.cellNames(x))
    usual <- c(SeuratObject::DefaultAssay(x), "RNA", "Spatial", names(assays))
    measured <- intersect(usual, names(assays)[!derived])
    if (!length(measured)) {
        stop("'x' has no assay with the measured values of all cells, only ",
            .quoted(names(assays)), ". Name one in 'assay.type' to use it ",
            "all the same.", call. = FALSE)
    }
    measured[1]
}

# Seurat 5 added layers; these functions are absent from Seurat 4.
.seurat5 <- function(name) getExportedValue("SeuratObject", name)

.seuratLayers <- function(assay, kind) {
    if (!methods::is(assay, "StdAssay")) {
        return(if (all(dim(methods::slot(assay, kind)) > 0L)) kind)
    }
    layers <- .seurat5("Layers")(assay)
    layers[layers == kind | startsWith(layers, paste0(kind, "."))]
}

.seuratGenes <- function(assay, layers) {
    if (!methods::is(assay, "StdAssay")) {
        return(rownames(methods::slot(assay, layers)))
    }
    held <- lapply(layers, function(layer) {
        .seurat5("Features")(assay, layer = layer)
    })
    intersect(rownames(assay), unlist(held))
}

# The layers side by side. A gene that a layer lacks is zero there, and a cell
# in two layers is read from the first.
.seuratValues <- function(assay, layers) {
    if (!methods::is(assay, "StdAssay")) {
        return(methods::slot(assay, layers))
    }
    genes <- .seuratGenes(assay, layers)
    .bindColumns(lapply(layers, function(layer) {
        values <- .seurat5("LayerData")(assay, layer = layer)
        if (identical(rownames(values), genes)) {
            return(values)
        }
        placed <- Matrix::sparseMatrix(match(rownames(values), genes),
            seq_len(nrow(values)), x = 1, dims = c(length(genes), nrow(values)))
        padded <- placed %*% values
        dimnames(padded) <- list(genes, colnames(values))
        padded
    }))
}

# By halves, so that a hundred samples are not copied a hundred times.
.bindColumns <- function(parts) {
    if (length(parts) == 1L) {
        return(parts[[1]])
    }
    first <- seq_len(length(parts) %/% 2L)
    methods::cbind2(.bindColumns(parts[first]), .bindColumns(parts[-first]))
}
