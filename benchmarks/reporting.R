# How the R benchmarks time a call and print their results.

seconds <- function(code) {
    gc()
    system.time(suppressMessages(code), gcFirst = FALSE)[["elapsed"]]
}

showTable <- function(title, table) {
    rows <- rbind(names(table), "---", as.matrix(format(table, digits = 3L, trim = TRUE)))
    writeLines(c(paste("###", title), "",
        paste("|", apply(rows, 1L, paste, collapse = " | "), "|"), ""))
}
