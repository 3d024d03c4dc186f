suppressPackageStartupMessages(library(SingleCellExperiment))

quietly <- suppressMessages

once <- function(make) {
    value <- NULL
    function() {
        if (is.null(value)) {
            value <<- quietly(make())
        }
        value
    }
}

cells <- once(exampleCells)

clustered <- once(function() runCeiTEA(cells()))

# Counts, log values, cell columns, reduced dimensions and metadata.
asSeurat <- function(sce) {
    skip_if_not_installed("SeuratObject")
    rownames(sce) <- gsub("_", "-", rownames(sce))
    seurat <- SeuratObject::CreateSeuratObject(counts(sce),
        meta.data = as.data.frame(colData(sce)))
    if ("logcounts" %in% assayNames(sce)) {
        # The second argument is "slot" in Seurat 4 and "layer" in Seurat 5.
        seurat <- SeuratObject::SetAssayData(seurat, "data", logcounts(sce))
    }
    for (name in reducedDimNames(sce)) {
        seurat[[tolower(name)]] <- asReduction(reducedDim(sce, name), name)
    }
    seurat@misc <- lapply(metadata(sce), function(entry) {
        entry$params$embedding <- tolower(entry$params$embedding)
        entry
    })
    seurat
}

asReduction <- function(points, name, assay = "RNA") {
    key <- paste0(gsub("[^[:alnum:]]", "", name), "_")
    colnames(points) <- paste0(key, seq_len(ncol(points)))
    SeuratObject::CreateDimReducObject(points, key = key, assay = assay)
}
