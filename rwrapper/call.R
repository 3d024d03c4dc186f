# Calling Python. The work runs on a Python thread, and R waits for its events:
# see pyceitea/_bridge/job.py.

# R's names for Python's, in messages.
.words <- c(
    use_rep = "use.dimred", obsp = "use.graph", `layer=` = "assay.type=",
    n_neighbors = "n.neighbors", min_size = "min.size", n_clusters = "k",
    batch_key = "batch", spatial_key = "spatial", sample_key = "sample",
    random_state = "seed", n_jobs = "num.threads", `key=` = "name=",
    key_added = "name", n_eigenvectors = "n.eigenvectors",
    n_genes = "n", target_accuracy = "target.accuracy", donor_key = "donor",
    min_expression = "min.expression", max_expression = "max.expression",
    rare_weight = "rare.weight", n_spares = "n.spares", n_splits = "n.splits",
    min_confidence = "min.confidence", gene_sets = "gene.sets",
    max_pvalue = "max.p.value", min_genes = "min.genes", min_ratio = "min.ratio",
    gene_symbols = "symbols", basis = "dimred", var_names = "the row names",
    obs = "the cell data", obsm = "the reduced dimensions",
    var = "the gene data", uns = "the metadata",
    True = "TRUE", False = "FALSE", None = "NULL",
    tl.hierarchy = "runCeiTEA()", tl.diversify = "diversifyNodes()",
    tl.node_markers = "findNodeMarkers()", tl.enrich = "enrichNodes()",
    tl.panel = "selectPanel()", tl.evaluate_panel = "evaluatePanel()",
    tl.transfer = "transferLabels()"
)

# An option left at NULL takes Python's default. R users type 12 for 12L.
.asOptions <- function(options) {
    lapply(Filter(Negate(is.null), options), function(value) {
        whole <- is.double(value) && is.null(dim(value)) && isTRUE(all(
            value == round(value) & abs(value) <= .Machine$integer.max))
        if (whole) as.integer(value) else value
    })
}

# `call` is a function's path in pyceitea or an entry of _bridge/calls.py. It is
# given an AnnData made of `data`, if there is any, whose X is `values`.
.callPython <- function(call, options, data = NULL, values = NULL,
                        words = NULL) {
    request <- list(`function` = call, options = .asOptions(options), data = data)
    words <- c(words, .words[!names(.words) %in% names(words)])
    job <- .jobClass()(.pack(request), as.list(words))
    on.exit(while (!reticulate::py_to_r(job$stop())) NULL)
    job$start()
    repeat {
        event <- reticulate::py_to_r(job$wait())
        switch(event$kind,
            idle = Sys.sleep(0),
            read = job$answer(.packCells(values, c(.unpack(event$cells)) + 1L)),
            message = message(event$text),
            progress = if (interactive()) message(event$text, appendLF = FALSE),
            warning = warning(event$text, call. = FALSE),
            missing = .stopSetup(c(.status()$problem, event$text)[1]),
            error = stop(errorCondition(event$text, class = "ceiteaError",
                python = event[c("type", "traceback")])),
            done = return(.unpack(event$value))
        )
    }
}

# Call a Python tool on the parts of `x` that it needs: the results stored under
# `name`, some `columns`, `embeddings` and `graphs`, and with `assay` the
# expression values, which are only read if Python asks for them.
.callOn <- function(x, call, options, name, columns = NULL, embeddings = NULL,
                    graphs = NULL, assay = NULL, stored = NULL, words = NULL) {
    cells <- .cellData(x)
    cells <- cells[names(cells) %in% columns | startsWith(names(cells), name)]
    rownames(cells) <- NULL
    known <- .allStored(x)
    keys <- setdiff(as.character(names(known)), c(names(stored), NA))
    stored <- c(stored, lapply(known[keys[startsWith(keys, name)]],
        .renameEmbedding, .aliases(x)))
    data <- list(obs = cells, uns = as.list(stored),
        obsm = as.list(embeddings), obsp = as.list(graphs))
    .callPython(call, options, c(data, assay$data), assay$values,
        c(words, assay$words))
}

# What Python needs to know of an assay. It goes by X, and by its own name too if
# the user gave one.
.assayOf <- function(x, assay.type = NULL) {
    values <- .measuredValues(x, assay.type)
    if (methods::is(values, "sparseMatrix")) {
        values <- .asSparse(values)
    }
    label <- if (.isSeurat(x)) {
        .seuratSource(x, assay.type)$name
    } else {
        as.character(.assayName(x, assay.type))
    }
    if (is.matrix(values) && !is.numeric(values) && !is.logical(values)) {
        stop("The assay '", label, "' does not hold numbers.", call. = FALSE)
    }
    genes <- .geneData(x, assay.type)
    text <- vapply(genes, function(v) is.character(v) || is.factor(v), NA)
    genes <- genes[text & !duplicated(names(genes))]
    rownames(genes) <- NULL
    names <- rownames(values)
    if (is.null(names)) {
        names <- as.character(seq_len(nrow(values)))
    }
    layer <- if (is.numeric(assay.type)) label else assay.type
    in.memory <- is.matrix(values) || methods::is(values, "Matrix")
    list(
        values = values, layer = layer,
        words = c(`'X'` = sQuote(label, FALSE), X = sQuote(label, FALSE)),
        data = list(var = genes, genes = replace(names, is.na(names), "NA"),
            layer = layer, delayed = !in.memory)
    )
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

# The same for a tool that reads the stored tree, whose faults R reports itself.
.callOnTree <- function(x, call, options, name, ...) {
    x <- .asContainer(x, name)
    .storedTree(x, name)
    .callOn(x, call, c(options, key = name), name, ...)
}
