# A path a - ... - h with a twig t on c, and apart from it the edge x - y.
graph <- igraph::make_graph(~ a - b - c - d - e - f - g - h, c - t, x - y)
positions <- cbind(c(1:8, 3, 20, 21), c(rep(0, 8), 1, 0, 0))
rownames(positions) <- c(letters[1:8], "t", "x", "y")
vertex <- rep(rownames(positions), each = 10)
partitions <- factor(1 + vertex %in% c("x", "y"))
farEnds <- function(starts) {
    .farEnds(graph, positions, vertex, starts, partitions)
}

test_that("the root is one vertex, at the end away from the other cells", {
    expect_message(root <- farEnds(vertex %in% c("f", "g", "h")),
        "partition '2', so 20 cells")
    expect_identical(root, "h")
    expect_identical(farEnds(vertex %in% c("a", "b", "c", "t", "y")),
        c("a", "y"))
})

test_that("a stray root cell at the other end does not move the root", {
    starts <- vertex %in% c("a", "b", "x")
    starts[match("h", vertex)] <- TRUE
    expect_identical(farEnds(starts), c("a", "x"))
})

test_that("a root that fills its partition starts at an end", {
    expect_identical(farEnds(rep(TRUE, length(vertex)))[1], "h")
})

test_that("each partition starts at its own earliest time", {
    days <- c("day10", "day2", NA, "day10", "day30")
    expect_message(starts <- .cellsAt(days, NULL, factor(c(1, 1, 1, 2, 2))))
    expect_identical(which(starts), c(2L, 4L))
})
