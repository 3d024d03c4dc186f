test_that("nodes that share a name are one class, and any text is a name", {
    name <- "<b>T/NK</b> \u03b3\u03b4 'x'"
    sce <- renameNodes(clustered(), c(C1.1 = name, C4 = name))
    expect_identical(sce$ceitea == name, cells()$label %in% c("T.CD4", "NK"))
    expect_identical(sce$ceitea, unname(cutHierarchy(sce)))
    table <- data.frame(id = c("C1.1", "C4"), name = factor(name))
    expect_identical(renameNodes(cellHierarchy(clustered()), table), cellHierarchy(sce))
    expect_identical(renameNodes(sce, setNames("", name)), clustered())
    expect_error(renameNodes(sce, "T"), "named by node")
    expect_error(renameNodes(sce, c(obs = "T")), "no node 'obs'")
})

test_that("an excluded node has no label and no markers, until it is taken back", {
    sce <- excludeNodes(clustered(), "C3")
    expect_identical(is.na(sce$ceitea), cells()$label == "B")
    expect_false("C3" %in% quietly(findNodeMarkers(sce))$node)
    expect_identical(excludeNodes(sce, "C3", undo = TRUE), clustered())
})

test_that("a collapsed branch is refined again, and the others keep their cells", {
    collapsed <- collapseNodes(clustered(), c("C1", "C2"))
    expect_same_classes(collapsed$ceitea, cells()$lineage)
    expect_null(collapsed$ceitea_level_2)
    outside <- cells()$lineage != "T"
    reducedDim(collapsed, "own") <- reducedDim(collapsed) * ifelse(outside, NA, 1)
    for (use.dimred in list(NULL, "own")) {
        refined <- quietly(diversifyNodes(collapsed, "C1", use.dimred))
        expect_same_classes(refined$ceitea[!outside], cells()$label[!outside])
        expect_identical(as.character(refined$ceitea[outside]),
            as.character(collapsed$ceitea[outside]))
    }
})

test_that("refining reads the assay that the tree was built on", {
    sce <- collapseNodes(quietly(runCeiTEA(cells(), assay.type = "logcounts")), "C1")
    expect_match(capture_messages(diversifyNodes(sce, "C1")), "'logcounts'", all = FALSE)
})

test_that("a tree of known labels can be refined", {
    sce <- cells()
    cellHierarchy(sce) <- hierarchyFromLabels(sce$lineage)
    expect_same_classes(quietly(diversifyNodes(sce, use.dimred = "PCA"))$ceitea, sce$label)
    expect_error(quietly(diversifyNodes(sce)), "use.dimred")
})
