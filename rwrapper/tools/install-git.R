# Usage: Rscript install-git.R CHECKOUT LIBRARY
#
# remotes::install_git() without a network. It looks up Bioconductor's repositories
# for any package with biocViews, so they are replaced with empty local ones.

arguments <- commandArgs(trailingOnly = TRUE)
dir.create(arguments[2])
mirror <- tempfile()
Sys.setenv(R_BIOC_VERSION = "3.16", R_BIOC_MIRROR = paste0("file://", mirror))
repositories <- c(remotes::bioc_install_repos(), CRAN = paste0("file://", mirror))
for (folder in sub("^file://", "", utils::contrib.url(repositories, "source"))) {
    dir.create(folder, recursive = TRUE)
    file.create(file.path(folder, "PACKAGES"))
}
options(repos = repositories)
remotes::install_git(paste0("file://", arguments[1]), git = "external", lib = arguments[2],
    dependencies = FALSE, upgrade = "never", force = TRUE)
