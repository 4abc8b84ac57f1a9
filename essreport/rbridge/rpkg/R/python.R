# Finds the Python side, and runs programs.

# The Python that the user has named, else the one that ran `essreport install-r`, else that of ess_install().
chosen_python <- function() {
  named <- c(getOption("essreport.python"), Sys.getenv("ESSREPORT_PYTHON"))
  note <- system.file("python.txt", package = "essreport")
  installed <- c(
    if (nzchar(note)) read_text(note),
    if (file.exists(file.path(own_environment(), "complete"))) own_python()
  )
  if (any(nzchar(named))) path.expand(Find(nzchar, named)) else Find(file.exists, installed)
}

on_windows <- function() {
  .Platform$OS.type == "windows"
}

has_python <- function() {
  !is.null(chosen_python()) || nzchar(Sys.which("essreport"))
}

# The program and its first arguments.
python_command <- function() {
  if (!has_python()) no_python("The Python side of essreport is not set up yet.")
  python <- chosen_python()
  if (is.null(python)) {
    return("essreport")
  }
  if (!nzchar(Sys.which(python))) no_python(paste0("There is no program ", quoted(python), "."))
  python_module(python)
}

# -P keeps a folder or script in the working directory from standing in for a module.
python_module <- function(python) {
  c(python, "-P", "-m", "essreport")
}

no_python <- function(problem) {
  signal_error(paste0(
    problem, "\nRun ess_install() to set it up. If you have installed essreport for Python yourself, run ",
    "`essreport install-r` in a terminal, or name that Python with ",
    "options(essreport.python = \"/path/to/python\") or the environment variable ESSREPORT_PYTHON."
  ))
}

ess_available <- function() {
  has_python() &&
    tryCatch(is.list(ask_python(function(folder) list(action = "check"))), essreport_error = function(e) FALSE)
}

# R puts its own libraries first on LD_LIBRARY_PATH, where they can displace those that Python was built with.
library_path_without_r <- function(path) {
  script <- file.path(R.home("etc"), "ldpaths")
  if (!file.exists(script)) {
    return(path)
  }
  shell <- paste("unset LD_LIBRARY_PATH; .", shQuote(script), "; echo \"$LD_LIBRARY_PATH\"")
  added <- unlist(strsplit(system(shell, intern = TRUE), ":", fixed = TRUE))
  paste(setdiff(strsplit(path, ":", fixed = TRUE)[[1]], added), collapse = ":")
}

# Returns the exit status, and the lines of standard output and standard error.
run_program <- function(command, variables = NULL) {
  logs <- tempfile(c("output", "errors"))
  on.exit(unlink(logs))
  status <- start_program(command, logs, variables)
  list(status = status, output = read_log(logs[1]), errors = read_log(logs[2]))
}

read_log <- function(log) {
  if (file.exists(log)) readLines(log, warn = FALSE, encoding = "UTF-8")
}

# Standard output and standard error go to the two files `logs`.
start_program <- function(command, logs, variables = NULL, ...) {
  force(command)
  path <- Sys.getenv("LD_LIBRARY_PATH")
  variables <- c(variables, PYTHONIOENCODING = "utf-8")
  if (nzchar(path)) variables["LD_LIBRARY_PATH"] <- library_path_without_r(path)
  # The `env` of system2() does not work on Windows.
  before <- Sys.getenv(names(variables), NA, names = TRUE)
  on.exit(set_variables(before))
  set_variables(variables)
  suppressWarnings(system2(command[1], shQuote(command[-1]), stdout = logs[1], stderr = logs[2], ...))
}

set_variables <- function(values) {
  Sys.unsetenv(names(values)[is.na(values)])
  if (!all(is.na(values))) do.call(Sys.setenv, as.list(values[!is.na(values)]))
}
