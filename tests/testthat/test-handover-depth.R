sce <- lineCells()

test_that("clusters are listed by time, with their depth", {
    table <- depthTable(editNodes(sce, "C3", "name", "island"), "day")
    expect_identical(table$label, c("C1.1", "C1.2", "island", "C2.1", "C2.2"))
    expect_identical(table$node[3], "C3")
    expect_identical(table$depth, c(2L, 2L, 1L, 2L, 2L))
    expect_identical(table$median, c(0, 2, 5, 10, 20))
    expect_identical(depthTable(sce, "day", k = 2)$depth, c(1L, 1L))
    expect_identical(depthTable(lineSeurat(), "day"), depthTable(sce, "day"))
})

test_that("times follow cell names, and infinite ones are ignored", {
    time <- setNames(c(Inf, 2:60), colnames(sce)[1:60])
    table <- depthTable(sce, rev(time), level = 1)
    expect_identical(table$n_cells, c(59L, 0L, 0L))
    expect_equal(unlist(table[1, c("mean", "sd")]), c(mean = 31, sd = sd(2:60)))
    expect_error(depthTable(sce, 1:3), "each of the 140 cells")
    expect_error(depthTable(sce), "each of the 140 cells")
    expect_error(depthTable(sce, "hour"), "time=.*'day'")
})

test_that("known types are matched to their best nodes", {
    sce$type <- rep(c("early", "middle", "late", NA), c(55, 35, 30, 20))
    table <- depthTable(sce, 1:140, group.by = "type")
    expect_identical(table$node, c("C1", "C2.1", "C2.2"))
    expect_equal(table$jaccard, c(55 / 60, 30 / 35, 1))
    expect_identical(table$depth, c(1L, 2L, 2L))

    sce$type[1:30] <- NA
    table <- depthTable(sce, 1:140, group.by = "type")
    expect_identical(table$node[1], "C1.2")
})

test_that("time labels are ordered by their number, or refused", {
    times <- function(labels) .timeValues(labels, "time")
    expect_identical(times(factor(c("10", "2", "-1", NA))), c(10, 2, -1, NA))
    expect_identical(times(c("E7.5", "E10", "E6.25")), c(7.5, 10, 6.25))
    expect_identical(times(c("day-10", "day-2")), c(10, 2))
    expect_identical(times(factor(c("late", "mid"), c("mid", "late"))), c(2, 1))
    expect_identical(times(ordered(c("b", "a"))), c(2, 1))
    expect_error(times(c("12h", "2d")), "order of the times")
    expect_error(times(factor(c("early", "mid", "late"))), "order of the times")
})
