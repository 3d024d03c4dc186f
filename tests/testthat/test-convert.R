tree <- once(function() renameNodes(cellHierarchy(clustered()), c(C3 = "B (naive)", C1 = "T")))

test_that("ape reads the clades", {
    skip_if_not_installed("ape")
    phylo <- ape::as.phylo(tree())
    expect_setequal(phylo$tip.label, levels(cutHierarchy(tree())))
    expect_setequal(ape::extract.clade(phylo, "T")$tip.label, c("C1.1", "C1.2"))
    expect_false(any(grepl("FATAL|MODERATE", capture.output(ape::checkValidPhylo(phylo)))))
    expect_identical(ape::Ntip(ape::as.phylo(tree(), k = 1)), 1L)
})

test_that("a dendrogram orders the levels of the cut", {
    merged <- renameNodes(tree(), c(C1.2 = "same", C2.1 = "same", C4 = "same"))
    for (x in list(tree(), merged)) {
        dendrogram <- as.dendrogram(x)
        expect_identical(levels(cutHierarchy(x))[order.dendrogram(dendrogram)],
            labels(dendrogram))
        expect_identical(nobs(dendrogram), nlevels(cutHierarchy(x)))
    }
    expect_identical(labels(as.dendrogram(tree())[[1]]), c("C1.1", "C1.2"))
    withr::with_pdf(NULL, expect_silent(plot(as.dendrogram(tree()))))
})

test_that("the igraph tree points from parents to children", {
    graph <- igraph::as.igraph(tree())
    expect_true(igraph::is_tree(graph, "out"))
    expect_identical(igraph::neighbors(graph, "C1")$n_cells, c(150L, 120L))
    expect_equal(igraph::vcount(igraph::as.igraph(tree(), k = 1)), 1)
})
