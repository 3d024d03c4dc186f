# Usage: Rscript rwrapper/tools/test.R [FILTER]
#
# Runs testthat against the installed package. A skipped test fails, unless it
# needs something that Debian 12 does not have.

filter <- commandArgs(trailingOnly = TRUE)
results <- testthat::test_dir("tests/testthat", filter = if (length(filter)) filter,
    package = "ceitea", load_package = "installed", stop_on_warning = TRUE,
    reporter = testthat::SummaryReporter$new(max_reports = 50L))

outcomes <- unlist(lapply(results, `[[`, "results"), recursive = FALSE)
skips <- Filter(function(outcome) inherits(outcome, "expectation_skip"), outcomes)
reasons <- vapply(skips, conditionMessage, "")
unexpected <- reasons[!grepl("CellChat|monocle3|SpatialExperiment|5[.]0[.]0", reasons)]
if (length(unexpected)) {
    stop("Tests were skipped:\n", paste(unique(unexpected), collapse = "\n"))
}
