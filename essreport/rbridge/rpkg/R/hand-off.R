# Writes all the R objects of one analysis into a folder, for the Python side to read. All three routes come here.

# `x` is NULL where Python reads the main table. `options` holds only what the user gave. In it `data`, and each
# entry of the lists `multiply_by` and `divide_by`, is an object, a name, or NA for what Python has in memory.
hand_off <- function(x, options, folder) {
  main <- read_main(x, options[["object"]])
  if (holds_fits(main$object)) {
    return(hand_off_fit(main, options, folder))
  }
  for (name in intersect(sampling_options, names(options))) {
    refuse("{{", name, "}} steers the draws that essreport makes for a fitted mixed model. Leave it out here.")
  }
  data <- read_source(options[["data"]], "data", main$objects)
  frame <- if (!is.null(x)) weights_of(main$object, options, options[["weight"]], data$object)
  if (!is.null(frame)) frame <- settle_options(frame, options)
  frame <- with_subset_column(frame, options, data$object)
  frame <- with_design_estimates(frame, options, data$object)
  sources <- read_factors(options, main$objects, names(frame$variables))
  for (slot in names(sources)) {
    sources[[slot]]$frame <- factor_frame(sources[[slot]]$object, options, frame, sources[[slot]]$name)
  }
  sources$data <- as_table(data, "data")
  sources$targets <- as_table(read_source(options[["targets"]], "targets", main$objects), "targets")
  if (!is.null(frame)) {
    if (!is.null(options[["data"]])) frame <- noting_unchecked_order(frame, sources[["data"]])
    sources$x <- list(frame = frame, file = main$file)
  }
  write_json(write_parts(sources, options, folder), file.path(folder, "parts.json"))
}

# Here `data` goes to the model, and has nothing to do with the rows of the table.
hand_off_fit <- function(main, options, folder) {
  refuse_options_for_fit(options)
  refuse_contradictions(list(kind = "importance"), options)
  data <- fit_data(options[["data"]], main$objects)
  frame <- fitted_weights(main$object, options[["n_draws"]], options[["proposal"]], options[["seed"]], data$object)
  options$data <- NULL
  parts <- write_parts(list(x = list(frame = settle_options(frame, options), file = main$file)), options, folder)
  parts$x$model_data <- list(file = data[["file"]])
  write_json(parts, file.path(folder, "parts.json"))
}

# The table is essreport's own, so nothing that names or changes its columns applies.
refuse_options_for_fit <- function(options) {
  columns <- c("weight", "id", "set", "draw", "effects", "sets_are", factor_options, "draws_in", "missing", "subset")
  given <- c(intersect(columns, names(options)), Filter(function(name) isFALSE(options[[name]]), c("log", "raw")))
  if (length(given) > 0) refuse("essreport makes the draws for a fitted model: leave out {{", given[1], "}}.")
}

noting_unchecked_order <- function(frame, data) {
  witnesses <- witness_names(frame)
  if (!is.null(data)) witnesses <- intersect(witnesses, names(data$frame$variables))
  if (length(witnesses) == 0 && is.null(frame$alignment$keys) && !isTRUE(frame$alignment$all_from_data)) {
    frame$notes <- c(frame$notes, paste(
      "The object and its data share no numeric column by which to check the order of their rows.",
      "The data are taken to be in the order of the weights."
    ))
  }
  frame
}

# The entrance for Python. A failure is a file, since an R error means little on the other side.
serve_python <- function(folder, live = list()) {
  failed <- function(error) {
    failure <- list(template = error[["template"]], message = conditionMessage(error))
    write_json(failure, file.path(folder, "failure.json"))
  }
  before <- options(essreport.progress = function(done, total) {
    write_json(c(done, total), file.path(folder, "progress.json"))
  })
  on.exit(options(before))
  tryCatch(
    {
      request <- read_literal(file.path(folder, "request.R"), live)
      hand_off(request[["x"]], request[["options"]], folder)
    },
    error = failed
  )
  TRUE
}
