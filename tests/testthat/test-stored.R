version1 <- function(name) test_path("..", "stored", "1", name)

test_that("an object of format version 1 opens whole", {
    sce <- readRDS(version1("cells.rds"))
    expect_identical(unname(cutHierarchy(sce)), unname(sce$ceitea))
    expect_output(show(cellHierarchy(sce)), "C1 T/NK +52 +discrete split, support 7.1")
    expect_identical(markerGenes(markerPanel(sce))[1:2], c("Gene175", "Gene161"))
    labelled <- quietly(transferLabels(sce, markerPanel(sce)))
    expect_gt(mean(as.character(labelled$ceitea_transfer_best) == sce$ceitea), 0.8)
})

test_that("trees, panels and evaluations that were saved alone open whole", {
    sce <- readRDS(version1("cells.rds"))
    saved <- readRDS(version1("results.rds"))
    expect_true(all(vapply(saved, methods::validObject, NA)))
    expect_same_tree(saved$tree, sce)
    expect_identical(panelTable(saved$panel), panelTable(markerPanel(sce)))
    expect_output(show(saved$evaluation), "0.833")
    expect_identical(markerGenes(readPanel(version1("panel")))[1:2], c("Gene32", "Gene14"))
})
