# Usage: Rscript install.R PACKAGE [LIBRARY]. Prints the library that it installed into.
arguments <- commandArgs(trailingOnly = TRUE)
target <- if (length(arguments) > 1) arguments[2] else .libPaths()[1]
if (length(arguments) == 1 && file.access(target, 2) != 0) {
  target <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
}
dir.create(target, showWarnings = FALSE, recursive = TRUE)
target <- normalizePath(target, mustWork = TRUE)
status <- tools::Rcmd(c("INSTALL", shQuote(paste0("--library=", target)), shQuote(arguments[1])))
if (status != 0) quit(status = 1)
cat("\n", target, "\n")
