ess_diagnose <- function(x, ...) {
  analyse(x, user_options(...))
}

ess_report <- function(x, file, ...) {
  if (missing(file) || !are_paths(file)) {
    refuse("Name the files to write, as in ess_report(x, \"appendix.pdf\"). Put several results in one list().")
  }
  options <- user_options(...)
  outputs <- as.list(path.expand(bare(file)))
  results <- if (is_diagnostics(x)) list(x) else x
  if (is_plain_list(results) && any(vapply(results, is_diagnostics, NA))) {
    ask_python(function(folder) c(results_request("save", results, options, folder), list(outputs = outputs)))
    return(invisible(x))
  }
  invisible(analyse(x, options, outputs))
}

ess_build <- function(config = "essreport.toml", force = FALSE, only = NULL, dry_run = FALSE, jobs = NULL,
                      quiet = FALSE) {
  ask_python(function(folder) list(action = "check"))
  done <- run_program(c(
    python_command(), "build", if (force) "--force", if (dry_run) "--dry-run", if (quiet) "--quiet",
    sprintf("--only=%s", only), sprintf("--jobs=%s", jobs), "--", path.expand(config)
  ))
  if (length(done$output) > 0) message(paste(done$output, collapse = "\n"))
  trouble <- paste(done$errors, collapse = "\n")
  if (!done$status %in% c(0, 3)) signal_error(trouble, status = done$status)
  if (nzchar(trouble)) signal_warning(trouble)
  invisible(done$status)
}

are_paths <- function(x) {
  is.character(x) && length(x) > 0 && !anyNA(x)
}

is_diagnostics <- function(x) {
  "ess_diagnostics" %in% oldClass(x)
}

analyse <- function(x, options, outputs = list()) {
  force(options)
  if (is.null(x)) refuse("The weights are NULL. Check the name of the object or of its field.")
  sendable <- sendable_options(options)
  # Sampling can take minutes, and a file may hold a fit.
  if (holds_fits(x) || is_r_file(x)) {
    ask_python(function(folder) list(action = "check", options = sendable, files = outputs))
  }
  table <- if (!is.null(one_text(x)) && !is_r_file(x)) path.expand(x)
  # A knitted document keeps the errors and warnings of its chunks.
  discreet <- is_knitting() && !isTRUE(options[["show_ids"]])
  write_request <- function(folder) {
    hand_off(if (is.null(table)) x, options, folder)
    list(action = "diagnose", table = table, options = sendable, outputs = outputs, discreet = discreet)
  }
  ask_python(write_request, read_diagnostics)
}

results_request <- function(action, results, options, folder) {
  if (!all(vapply(results, is_diagnostics, NA))) {
    refuse("A list of analyses may hold only results of ess_diagnose().")
  }
  files <- paste0("result ", seq_along(results), ".json")
  Map(function(result, name) write_bytes(attribute(result, "json"), file.path(folder, name)), results, files)
  list(action = action, results = as.list(files), options = sendable_options(options))
}

read_diagnostics <- function(reply, folder) {
  structure(
    c(lapply(reply$tables, read_table, folder), list(provenance = reply$provenance)),
    kind = reply$kind,
    json = read_bytes(file.path(folder, "result.json")),
    text = read_text(file.path(folder, "result.txt")),
    class = "ess_diagnostics"
  )
}
