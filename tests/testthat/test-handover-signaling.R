found <- data.frame(
    source = factor(c("T", "T", "T", "B", "T"), c("T", "B")),
    target = factor(c("T", "T", "B", "B", "T"), c("B", "T")),
    pathway_name = c("MK", "MK", "MK", "LAMININ", "FGF"),
    prob = c(0.1, 0.3, 0.2, 0.5, 0.35)
)

test_that("interactions within a cluster are listed strongest first", {
    expect_identical(clusterSignaling(found)$prob, c(0.35, 0.3, 0.1, 0.5))
    expect_setequal(clusterSignaling(found, within = FALSE)$prob, found$prob)
    expect_error(clusterSignaling(found[1:3]), "lacks 'prob'")
    expect_error(clusterSignaling("text"), "must come from toCellChat")
})

test_that("pathways sum their pairs, and can be left out", {
    pathways <- clusterSignaling(found, by = "pathway", exclude = "Laminin")
    expect_identical(pathways$pathway_name, c("MK", "FGF"))
    expect_equal(pathways$prob, c(0.4, 0.35))
    expect_identical(pathways$n_pairs, c(2L, 1L))
    expect_identical(clusterSignaling(found[3, ], by = "pathway"),
        pathways[0, ])
})

test_that("conditions are stacked, even if one has no interaction", {
    both <- clusterSignaling(list(ill = found[3, ], healthy = found))
    expect_identical(c(table(both$condition)), c(ill = 0L, healthy = 4L))
})
