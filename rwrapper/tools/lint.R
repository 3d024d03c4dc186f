# Lints every R file of the repository.

files <- list.files(c("R", "rwrapper", "pyceitea", "tests", "vignettes", "benchmarks"),
    "[.]R(md)?$", full.names = TRUE, recursive = TRUE)
invisible(loadNamespace("lintr"))  # for its print method
lints <- parallel::mclapply(files, lintr::lint, mc.cores = 2L)
invisible(lapply(lints[lengths(lints) > 0L], print))

# All sources share one namespace, where a second definition would silently win.
defined <- unlist(lapply(Sys.glob("rwrapper/*.R"), function(file) {
    lapply(parse(file), function(code) if (code[[1]] == "<-") as.character(code[[2]]))
}))
if (anyDuplicated(defined)) {
    stop("Defined twice in rwrapper/: ", toString(defined[duplicated(defined)]))
}
quit(status = as.integer(any(lengths(lints) > 0L)))
