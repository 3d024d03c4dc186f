marks <- function(genes) as.character(rowData(cells())[genes, "marker_of"])

test_that("a node's markers are the genes planted in it", {
    markers <- quietly(findNodeMarkers(clustered(), n = 3))
    expect_identical(marks(markers$gene[markers$node == "C1"]), rep("T", 3))
    expect_identical(marks(markers$gene[markers$node == "C1.2"]), rep("T.CD8", 3))
})

test_that("classes may be columns, values, a table or a tree", {
    sce <- cells()
    expected <- quietly(findNodeMarkers(sce, labels = c("lineage", "label")))
    table <- as.data.frame(colData(sce)[c("lineage", "label")])
    for (labels in list(table[600:1, ], as.list(table), hierarchyFromLabels(table))) {
        expect_identical(quietly(findNodeMarkers(counts(sce), labels = labels)), expected)
    }
    expect_identical(quietly(findNodeMarkers(counts(sce), labels = as.character(sce$label))),
        quietly(findNodeMarkers(sce, labels = "label")))
    expect_error(findNodeMarkers(sce), "runCeiTEA")
    rownames(table)[2] <- "other"
    expect_error(findNodeMarkers(sce, labels = table[600:1, ]), "lacks cells: 'cell_1'")
    expect_error(findNodeMarkers(sce, labels = 1:5), "600 cells")
})

test_that("a panel keeps its rules, and genes may be named by id", {
    sce <- clustered()
    rowData(sce)$ID <- sprintf("ENSG%011d", seq_len(nrow(sce)))
    best <- markerGenes(panel())[1]
    expect_warning(
        chosen <- quietly(selectPanel(sce, 12, include = "Gene199", exclude = best,
            base = c("ENSG00000000200", "ENSG99999999999"))),
        "ENSG99999999999"
    )
    expect_identical(panelTable(chosen)$role, rep(c("base", "included", "selected"), c(1, 1, 11)))
    expect_identical(markerGenes(chosen)[1:2], c("Gene200", "Gene199"))
    expect_false(best %in% c(markerGenes(chosen), spareGenes(chosen)$gene))
    expect_identical(panelSettings(chosen)$absent, "ENSG99999999999")
    expect_output(show(chosen), "13 genes for 6 classes.*Gain over the base")
    expect_error(quietly(selectPanel(sce, 5, include = "gene7x")), "gene7x")
    expect_error(selectPanel(sce, 5, include = 1:2), "names of genes")
    expect_error(selectPanel(sce, 0), "^n=0")
})

test_that("a panel survives its folder and its object", {
    folder <- file.path(withr::local_tempdir(), "panel \u00e9")
    expect_equal(readPanel(savePanel(panel(), folder)), panel())
    expect_error(savePanel(panel(), folder), "overwrite=TRUE")
    sce <- clustered()
    expect_error(markerPanel(sce), "No panel is stored")
    markerPanel(sce) <- panel()
    expect_identical(markerPanel(renameNodes(sce, c(C1 = "T"))), panel())
    markerPanel(sce) <- NULL
    expect_identical(sce, clustered())
})

test_that("an evaluation ranks the panel above random genes", {
    curve <- subset(panelScores(evaluation()), score == "measured" & n_genes == 12)
    accuracy <- setNames(curve$accuracy, curve$method)
    expect_gt(accuracy[["panel"]], accuracy[["random"]] + 0.2)
    confusion <- panelConfusion(evaluation())
    expect_identical(rownames(confusion), levels(clustered()$ceitea))
    expect_equal(sum(diag(confusion)) / sum(confusion), accuracy[["panel"]])
    expect_output(show(evaluation()), "12 genes, mean of 2 splits.*one_vs_all")
})

test_that("one's own genes are scored, on delayed values and held-out donors", {
    skip_if_not_installed("DelayedArray")
    score <- function(values) {
        quietly(evaluatePanel(values, markerGenes(panel()), labels = cells()$label,
            donor = cells()$donor, n.splits = 2, sizes = 12, baselines = FALSE, num.threads = 2))
    }
    expected <- score(counts(cells()))
    expect_identical(score(DelayedArray::DelayedArray(counts(cells()))), expected)
    expect_identical(sum(panelConfusion(expected)), 600L)
})

test_that("new cells are labelled from the panel's genes, in any order", {
    genes <- rev(markerGenes(panel()))
    new <- quietly(transferLabels(cells()[genes, ], panel()))
    expect_gt(mean(as.character(new$ceitea_transfer_best) == clustered()$ceitea), 0.9)
    expect_identical(quietly(transferLabels(counts(new), panel()))$ceitea_transfer,
        new$ceitea_transfer)
    expect_warning(quietly(transferLabels(new[-1, ], panel())), genes[1])
    expect_error(transferLabels(new, genes), "must be a MarkerPanel")
    expect_error(transferLabels(clustered(), panel(), name = "ceitea"), "another result")
})
