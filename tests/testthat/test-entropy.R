test_that("both solvers find two cliques, whose entropy is that of the equation", {
    graph <- igraph::make_full_graph(5) + igraph::make_full_graph(5) + igraph::edge(1, 6)
    labels <- rep(c("a", "b"), each = 5)
    expect_same_classes(flatPartition(graph), labels)
    expect_same_classes(flatPartition(graph, solver = "spectral", betas = 1), labels)
    cohesion <- 20 / 42
    expect_equal(topologicalEntropy(graph, labels), -2 * cohesion * log2(cohesion / 0.5^2))
    degrees <- igraph::degree(graph) / 42
    expect_equal(structuralEntropy(graph, labels), -sum(degrees * log2(degrees)) - 2 * cohesion)
    expect_error(flatPartition(matrix(1, 2, 3)), "square")
})
