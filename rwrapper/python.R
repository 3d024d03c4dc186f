# Finding, checking and binding Python.

.state <- new.env(parent = emptyenv())

# The folder with pyceitea and pyproject.toml; under pkgload, the checkout.
.pythonFolder <- function() {
    root <- getNamespaceInfo("ceitea", "path")
    if (dir.exists(file.path(root, "python"))) file.path(root, "python") else root
}

# The quoted strings in the value of one key of pyproject.toml.
.projectSetting <- function(key) {
    text <- paste(readLines(file.path(.pythonFolder(), "pyproject.toml")),
        collapse = "\n")
    pattern <- paste0("(?s)\n", key, " = (\"[^\"]*\"|\\[.*?\\](?=\n))")
    value <- regmatches(text, regexpr(pattern, text, perl = TRUE))
    gsub("\"", "", regmatches(value, gregexpr("\"[^\"]*\"", value))[[1]])
}

.requirements <- function() {
    c(.projectSetting("dependencies"), .projectSetting("enrich"))
}

.oldestPython <- function() sub(">=", "", .projectSetting("requires-python"))

.onLoad <- function(libname, pkgname) {
    if ("py_require" %in% getNamespaceExports("reticulate") && !.isBound()) {
        getExportedValue("reticulate", "py_require")(.requirements(),
            python_version = .projectSetting("requires-python"))
    }
}

.isBound <- function() reticulate::py_available(initialize = FALSE)

.ownEnvironment <- function() {
    file.path(tools::R_user_dir("ceitea", "cache"), "python")
}

.ownPython <- function() {
    program <- if (.Platform$OS.type == "windows") {
        "Scripts/python.exe"
    } else {
        "bin/python"
    }
    file.path(.ownEnvironment(), program)
}

# A Python that the user chose comes first, then that of installCeiTEA().
.withPreferences <- function(code) {
    withr::with_envvar(c(
        RETICULATE_MINICONDA_ENABLED = "FALSE",
        RETICULATE_PYTHON = .state$installed,
        RETICULATE_PYTHON_FALLBACK = if (file.exists(.ownPython())) .ownPython()
    ), code)
}

# R puts the system's libraries first, where a Python from pyenv or conda would
# find another libpython than its own. They are searched last in any case.
.outputOf <- function(program, arguments, ...) {
    paths <- strsplit(Sys.getenv("LD_LIBRARY_PATH"), ":", fixed = TRUE)[[1]]
    paths <- grep("^(/usr)?/lib(64|/[^/]*-linux-[^/]*)?/?$", paths,
        value = TRUE, invert = TRUE)
    withr::local_envvar(LD_LIBRARY_PATH = paste(paths, collapse = ":"))
    suppressWarnings(system2(program, shQuote(arguments), stdout = TRUE, ...))
}

# What a Python has, asked in a process of its own so that it is not yet bound.
.inspect <- function(python) {
    script <- paste(
        "import os, sys, sysconfig as c, importlib.metadata as m",
        "print('.'.join(map(str, sys.version_info[:3])))",
        "print(sys.prefix != sys.base_prefix or",
        "      os.path.isdir(os.path.join(sys.prefix, 'conda-meta')))",
        "print(os.name == 'nt' or bool(c.get_config_var('Py_ENABLE_SHARED')",
        "      or c.get_config_var('PYTHONFRAMEWORK')))",
        "for name in sys.argv[1:]:",
        "    print(next((d.version for d in m.distributions(name=name)), '-'))",
        sep = "\n"
    )
    wanted <- .requirements()
    names <- sub("[^[:alnum:]_.-].*", "", wanted)
    lines <- if (length(python) && file.exists(python)) {
        .outputOf(python, c("-", names), stderr = FALSE, input = script)
    }
    lines <- as.character(lines)[seq_len(3L + length(names))]
    found <- replace(lines[-seq_len(3L)], lines[-seq_len(3L)] %in% "-", NA)
    needed <- sub("^[^>]*(>=([0-9.]+).*)?$", "\\2", wanted)
    list(
        python = c(python, NA_character_)[1], version = lines[1],
        recent = .isAtLeast(lines[1], .oldestPython()),
        isolated = lines[2] %in% "True", shared = lines[3] %in% "True",
        packages = data.frame(package = names, needed = needed, found = found,
            ok = .isAtLeast(found, needed))
    )
}

.isAtLeast <- function(found, needed) {
    release <- function(text) {
        numeric_version(sub("^([0-9]+([.][0-9]+)*)?.*", "0\\1", text), FALSE)
    }
    (release(found) >= release(needed)) %in% TRUE & !is.na(found)
}

.status <- function() {
    config <- tryCatch(
        if (.isBound()) {
            reticulate::py_config()
        } else {
            .withPreferences(reticulate::py_discover_config())
        },
        error = function(error) list(failure = conditionMessage(error))
    )
    status <- .inspect(config[["python"]])
    status$bound <- .isBound()
    status$embeddable <- status$bound || .Platform$OS.type == "windows" ||
        !is.null(config[["libpython"]])
    packages <- status$packages
    optional <- startsWith(.projectSetting("enrich"), packages$package)
    status$missing <- packages$package[!packages$ok]
    status$ready <- status$recent && status$embeddable &&
        all(packages$ok | optional)
    status$problem <- .problem(status, config[["failure"]])
    status
}

# What is wrong and the call that mends it, or NULL.
.problem <- function(status, failure) {
    python <- paste("The Python at", status$python)
    cause <- if (is.na(status$python)) {
        paste(c("No usable Python was found.", failure), collapse = " ")
    } else if (!status$recent) {
        paste0(python, " is not version ", .oldestPython(), " or later.")
    } else if (!status$embeddable) {
        paste(python, "has no shared library, so R cannot load it.")
    } else if (length(status$missing)) {
        paste(python, "lacks a recent enough",
            paste0(toString(status$missing), "."))
    }
    fix <- if (!status$bound) {
        "Call installCeiTEA() to set one up."
    } else if (status$recent && status$isolated) {
        paste0("Call installCeiTEA(python = ", deparse(status$python), ").")
    } else {
        "R cannot let go of it, so restart R and call installCeiTEA()."
    }
    if (!is.null(cause)) paste(cause, fix)
}

.stopSetup <- function(...) {
    stop(errorCondition(paste0(...), class = "ceiteaSetupError"))
}

# The Python class that runs a call, binding Python at the first use.
.jobClass <- function() {
    if (is.null(.state$job)) {
        status <- .status()
        if (!status$ready) {
            .stopSetup(status$problem)
        }
        .withPreferences(reticulate::py_config())
        # The copy inside this package comes before any that pip installed.
        core <- reticulate::import_from_path("pyceitea", .pythonFolder())
        if (core$`__version__` != getNamespaceVersion("ceitea")) {
            .stopSetup("pyceitea ", core$`__version__`, " is already loaded in ",
                status$python, ", and this package is version ",
                getNamespaceVersion("ceitea"), ". Restart R.")
        }
        .state$job <- reticulate::import("pyceitea._bridge.job", convert = FALSE)$Job
    }
    .state$job
}

#' Set up Python
#'
#' ceitea carries its own Python code, and needs a Python 3.11 or later with
#' some scientific libraries. With reticulate 1.41 or later these are fetched at
#' the first use, unless you chose a Python yourself. Otherwise call
#' `installCeiTEA()` once. `ceiteaStatus()` says which Python is used and what
#' it lacks.
#'
#' @details
#' The first of these is used: the Python that reticulate has already bound; one
#' that you chose with `RETICULATE_PYTHON` or [reticulate::use_python()]; the
#' environment that `installCeiTEA()` made, in
#' `tools::R_user_dir("ceitea", "cache")`; reticulate's own choice. A Python
#' that lacks something is never bound, so R need not be restarted after it is
#' mended.
#'
#' Printing, cutting, plotting and exporting a stored tree need no Python.
#'
#' @param python The interpreter of an environment of yours to install the
#'   libraries into. By default, ceitea makes an environment of its own from the
#'   first suitable Python on the `PATH`, or else from one that
#'   [reticulate::install_python()] fetches.
#'
#' @return `ceiteaStatus()` returns a list that prints as a report: `python`
#'   (its path), `version`, `bound`, `ready`, `missing`, a table of `packages`,
#'   and the `problem` if there is one. `installCeiTEA()` returns the same,
#'   invisibly.
#'
#' @examples
#' status <- ceiteaStatus()
#' status
#' if (interactive() && !status$ready) {
#'     installCeiTEA()
#' }
#' @export
installCeiTEA <- function(python = NULL) {
    if (is.null(python)) {
        python <- .ownPython()
        if (!.inspect(python)$recent) {
            .runProgram(.basePython(), "-m", "venv", "--clear", .ownEnvironment())
        }
    } else if (!.inspect(python)$recent) {
        stop("python=", deparse(python), " is not the interpreter of a Python ",
            .oldestPython(), " or later.", call. = FALSE)
    }
    python <- path.expand(python)
    message("Installing Python libraries for ", python,
        "; this takes a minute or two.")
    .runProgram(python, "-m", "pip", "install", "--quiet",
        "--disable-pip-version-check", .requirements())
    .state$installed <- python
    chosen <- Sys.getenv("RETICULATE_PYTHON", python)
    if (chosen != python) {
        message("Later sessions will use ", chosen, " for as long as ",
            "RETICULATE_PYTHON names it. Unset that, usually in ~/.Renviron.")
    }
    if (.isBound()) {
        reticulate::import("importlib")$invalidate_caches()
    }
    status <- ceiteaStatus()
    message(if (status$ready) {
        "ceitea is ready."
    } else {
        paste("Restart R, which has already bound", status$python)
    })
    invisible(status)
}

.runProgram <- function(program, ...) {
    output <- .outputOf(program, c(...), stderr = TRUE)
    if (!is.null(attr(output, "status"))) {
        .stopSetup(paste(program, ..1, ..2), " failed:\n",
            paste(utils::tail(output, 15L), collapse = "\n"))
    }
}

.basePython <- function() {
    programs <- c("python3", paste0("python3.", 14:11), "python")
    for (python in setdiff(c(Sys.which(programs), "/usr/bin/python3"), "")) {
        found <- .inspect(python)
        if (found$recent && found$shared) {
            return(python)
        }
    }
    message("No Python ", .oldestPython(), " or later is on the PATH, so ",
        "reticulate will fetch one.")
    reticulate::install_python(paste0(.oldestPython(), ":latest"))
}

#' @rdname installCeiTEA
#' @export
ceiteaStatus <- function() {
    fields <- c("python", "version", "bound", "ready", "missing", "packages")
    status <- .status()
    structure(c(status[fields], problem = status$problem),
        class = "ceiteaStatus")
}

#' @export
print.ceiteaStatus <- function(x, ...) {
    writeLines(paste0("Python ", x$version, " at ", x$python,
        if (x$bound) " (bound)" else " (not bound yet)"))
    print(x$packages, row.names = FALSE)
    writeLines(strwrap(if (is.null(x$problem)) "ceitea is ready." else x$problem))
    invisible(x)
}
