# Lints every R file of the repository.

files <- list.files(c("R", "rwrapper", "pyceitea", "tests", "vignettes", "benchmarks"),
    "[.]R(md)?$", full.names = TRUE, recursive = TRUE)
lints <- parallel::mclapply(files, lintr::lint, mc.cores = 2L)
invisible(lapply(lints[lengths(lints) > 0L], print))
quit(status = as.integer(any(lengths(lints) > 0L)))
