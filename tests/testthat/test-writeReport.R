planted <- function() {
    sets <- split(rownames(cells()), rowData(cells())$marker_of)
    setNames(sets, paste("set", names(sets)))
}

test_that("a node is enriched in its planted genes, from a list or a GMT file", {
    found <- quietly(enrichNodes(clustered(), planted(), n = 10))
    expect_identical(found$term[match(c("C1", "C3"), found$node)], c("set T", "set B"))
    path <- withr::local_tempfile(fileext = ".gmt")
    writeLines(paste0(names(planted()), "\t\t", sapply(planted(), paste, collapse = "\t")), path)
    expect_identical(quietly(enrichNodes(clustered(), path, n = 10)), found)
    expect_error(enrichNodes(clustered(), unname(planted())), "name for each set")
})

test_that("the report shows names, annotations, the panel and gene sets, and overwrites nothing", {
    sce <- renameNodes(clustered(), c(C3 = "Bursa cells"))
    sce$day <- as.Date("2020-01-01") + seq_len(600) %% 2
    path <- withr::local_tempfile(fileext = ".html")
    quietly(writeReport(sce, path, panel = panel(), evaluation = evaluation(),
        gene.sets = planted()))
    page <- paste(readLines(path), collapse = "")
    for (text in c("Bursa cells", "donor3", "2020-01-02", "set T.CD8", "one_vs_all|One")) {
        expect_match(page, text)
    }
    expect_error(writeReport(sce, path), "overwrite=TRUE")
    quietly(writeReport(sce, path, annotations = character(), dimred = "PCA", overwrite = TRUE))
    expect_no_match(paste(readLines(path), collapse = ""), "donor3")
})
