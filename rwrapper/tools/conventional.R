# Usage: Rscript rwrapper/tools/conventional.R docs|bioccheck
#
# roxygen2 and BiocCheck read only R/, so they run on a copy with the usual
# layout, which is also what Bioconductor would receive.

task <- commandArgs(trailingOnly = TRUE)
copy <- file.path(tempfile(), "ceitea")

place <- function(files, folder) {
    targets <- file.path(copy, folder, files)
    for (parent in unique(dirname(targets))) {
        dir.create(parent, showWarnings = FALSE, recursive = TRUE)
    }
    stopifnot(file.copy(files, targets))
}

files <- function(...) {
    found <- list.files(c(...), full.names = TRUE, recursive = TRUE)
    found[!grepl("__pycache__", found, fixed = TRUE)]
}

place(c("DESCRIPTION", "LICENSE", "NAMESPACE", "NEWS.md", "README.md",
    "tests/testthat.R",
    files("tests/testthat", "vignettes")), ".")
place(c("pyproject.toml", files("pyceitea")), "inst/python")
withr::with_dir("rwrapper", place(Sys.glob("*.R"), "R"))

if (task == "docs") {
    roxygen2::roxygenise(copy)
    unlink(files("man"))
    stopifnot(file.copy(file.path(copy, c("NAMESPACE", "man")), ".",
        recursive = TRUE))
} else {
    place(files("man"), ".")
    Sys.setenv(BIOCONDUCTOR_ONLINE_VERSION_DIAGNOSIS = "FALSE")
    # These need a network, or a maintainer and version that Bioconductor knows.
    result <- BiocCheck::BiocCheck(copy, `no-check-deprecated` = TRUE,
        `no-check-CRAN` = TRUE, `no-check-bioc-help` = TRUE,
        `no-check-version-num` = TRUE)
    quit(status = as.integer(length(result$error) > 0L))
}
