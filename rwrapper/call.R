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

# The same for a tool that reads the stored tree, whose faults R reports itself.
.callOnTree <- function(x, call, options, name, ...) {
    x <- .asContainer(x, name)
    .storedTree(x, name)
    .callOn(x, call, c(options, key = name), name, ...)
}
