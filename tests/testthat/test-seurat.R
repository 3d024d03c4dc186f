skip_if_not_installed("Seurat")

seurat <- once(function() asSeurat(cells()))
markers <- once(function() findNodeMarkers(clustered()))

# The same cells with their values scrambled, which no result may come from.
decoy <- function(cells = TRUE) {
    counts <- counts(cells())
    rownames(counts) <- rev(rownames(counts))
    SeuratObject::CreateAssayObject(counts[, cells])
}

test_that("a Seurat object gives the same tree, and nothing else in it changes", {
    result <- quietly(runCeiTEA(seurat()))
    expect_same_tree(result, clustered())
    expect_identical(unname(result$ceitea), clustered()$ceitea)
    expect_identical(SeuratObject::Idents(labelCells(result, k = 3)),
        cutHierarchy(result, k = 3))
    expect_identical(quietly(findNodeMarkers(result)), markers())
    kept <- colnames(result)[result$lineage != "B"]
    expect_identical(cutHierarchy(subset(result, cells = kept)),
        droplevels(cutHierarchy(result)[kept]))

    result@meta.data <- result@meta.data[names(seurat()[[]])]
    result@misc <- seurat()@misc
    expect_identical(result, seurat())
})

test_that("counts alone are prepared, into a valid reduction", {
    sce <- SingleCellExperiment(assays(cells())["counts"], colData = colData(cells()))
    result <- quietly(runCeiTEA(asSeurat(sce)))
    expect_same_tree(result, quietly(runCeiTEA(sce)))
    expect_identical(rownames(SeuratObject::Embeddings(result, "X_ceitea")), colnames(sce))
    expect_true(validObject(result))
})

test_that("the dimensions and graph of FindNeighbors() are used", {
    object <- Seurat::FindNeighbors(seurat(), dims = 1:6, verbose = FALSE)
    expect_same_tree(quietly(runCeiTEA(object)), quietly(runCeiTEA(cells(), n.dims = 6)))
    result <- quietly(runCeiTEA(object, use.graph = "RNA_snn"))
    expect_identical(result@misc$ceitea$params$graph, "RNA_snn")
    expect_same_classes(result$ceitea, cells()$label)
})

test_that("an SCT or integrated default assay is passed over for the measured counts", {
    for (name in c("SCT", "integrated")) {
        object <- asSeurat(clustered())
        object[[name]] <- decoy()
        SeuratObject::DefaultAssay(object) <- name
        expect_identical(quietly(findNodeMarkers(object)), markers())
        expect_identical(markerGenes(quietly(selectPanel(object, 12))), markerGenes(panel()))
        expect_false(identical(quietly(findNodeMarkers(object, assay.type = name)), markers()))
    }
    object@assays$RNA <- NULL
    expect_error(findNodeMarkers(object), "no assay with the measured values")
})

test_that("assay.type names a layer too", {
    expected <- quietly(findNodeMarkers(clustered(), assay.type = "logcounts"))
    for (name in c("data", "RNA/data")) {
        expect_identical(quietly(findNodeMarkers(asSeurat(clustered()), assay.type = name)),
            expected)
    }
})

test_that("refining the PCA of an integrated assay stays in it", {
    object <- seurat()
    object[["integrated"]] <- decoy()
    object[["pca"]]@assay.used <- "integrated"
    object <- quietly(runCeiTEA(object))
    expect_identical(object@misc$ceitea$params$embedding, "pca")
    messages <- capture_messages(object <- diversifyNodes(collapseNodes(object, "C1"), "C1"))
    expect_match(messages, "within the embedding", all = FALSE)
    expect_identical(object@misc$ceitea$params$embedding, "pca")
    expect_same_classes(object$ceitea, cells()$label)
})

test_that("the coordinates of images are matched to the cells", {
    object <- seurat()
    place <- data.frame(x = seq_len(600) + 0.5, y = 600:1 + 0.5, cell = colnames(object))
    for (half in list(a = 300:1, b = 301:600)) {
        name <- paste0("fov", half[1])
        object@images[[name]] <- SeuratObject::CreateFOV(place[half, ], "centroids",
            assay = "RNA", key = paste0(name, "_"))
    }
    points <- .spatialCoordinates(object)
    expect_equal(points, as.matrix(place[1:2]), ignore_attr = TRUE)
    expect_identical(attr(points, "section"), rep(c("fov300", "fov301"), each = 300))
})

test_that("Seurat 5's split layers give all cells, in the object's order", {
    skip_if_not_installed("SeuratObject", "5.0.0")
    object <- asSeurat(clustered())
    object[["RNA"]] <- quietly(split(object[["RNA"]], object$donor))
    expect_gt(length(.seuratSource(object)$layers), 3L)
    expect_identical(quietly(findNodeMarkers(object)), markers())
    expect_same_tree(quietly(runCeiTEA(object, assay.type = "RNA")),
        quietly(runCeiTEA(counts(cells()))))
})

test_that("Seurat 5's layers may differ in their genes", {
    skip_if_not_installed("SeuratObject", "5.0.0")
    counts <- counts(cells())
    object <- merge(SeuratObject::CreateSeuratObject(counts[-1, 1:300]),
        SeuratObject::CreateSeuratObject(counts[-2, 301:600]))
    counts[1, 1:300] <- counts[2, 301:600] <- 0
    expect_equal(as.matrix(.measuredValues(object)[rownames(counts), ]), as.matrix(counts))
    expect_identical(rownames(.geneData(object)), rownames(.measuredValues(object)))
})

test_that("Seurat 5's sketch and its reductions are passed over", {
    skip_if_not_installed("SeuratObject", "5.0.0")
    object <- asSeurat(clustered())
    object[["sketch"]] <- decoy(1:100)
    SeuratObject::DefaultAssay(object) <- "sketch"
    object[["harmony"]] <- asReduction(reducedDim(cells())[1:100, ], "harmony", "sketch")
    expect_identical(quietly(findNodeMarkers(object)), markers())
    expect_same_tree(quietly(runCeiTEA(object)), clustered())
    expect_error(findNodeMarkers(object, assay.type = "sketch"), "only 100 of the 600")
})
