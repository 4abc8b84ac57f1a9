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

read_main <- function(x, name) {
  if (is_r_file(x)) {
    objects <- read_r_file(x)
    object <- main_object(objects, x, name) %||% ess_weights.default(NULL)
    return(list(object = object, objects = objects, file = path.expand(x)))
  }
  if (!is.null(name)) refuse("{{object}} names an object in an .RData file, and the input is no such file.")
  list(object = x)
}

# The R objects among the factors, by slot: "multiply_by 1" and so on.
read_factors <- function(options, workspace, columns) {
  sources <- list()
  # A column goes before an object of the same name.
  named <- workspace[setdiff(names(workspace), columns)]
  for (role in factor_options) {
    entries <- options[[role]]
    for (i in seq_along(entries)) {
      source <- read_source(entries[[i]], role, named)
      if (is.null(source)) next
      source$name <- source[["name"]] %||% names(entries)[i] %||% ""
      sources[[paste(role, i)]] <- source
    }
  }
  sources
}

read_source <- function(entry, role, workspace) {
  if (is_r_file(entry)) {
    return(list(object = only_object(read_r_file(entry), entry, role), file = path.expand(entry)))
  }
  if (!is.null(one_text(entry))) {
    return(if (entry %in% names(workspace)) list(object = workspace[[entry]], name = entry))
  }
  if (!is.null(entry) && !identical(entry, NA)) list(object = entry)
}

as_table <- function(source, role) {
  if (is.null(source)) {
    return(NULL)
  }
  if (!is.data.frame(source$object)) {
    refuse("{{", role, "}} must be a data frame, not an object of class ", quoted(class(source$object)), ".")
  }
  c(source, list(frame = ess_weights.data.frame(source$object)))
}

write_parts <- function(sources, options, folder) {
  frames <- lapply(sources, `[[`, "frame")
  joined <- length(frames) > 1 || !is.null(options[["data"]]) || is.null(frames[["x"]])
  witnesses <- lapply(frames, function(frame) if (joined && length(frame$weights) > 0) witness_names(frame))
  # Which options name columns is Python's knowledge, so any text may be a column's name.
  texts <- function(values) rapply(values, identity, "character", how = "unlist")
  is_factors <- names(options) %in% factor_options
  named <- c(
    texts(Filter(is.character, c(options, unlist(unname(options[is_factors]), recursive = FALSE)))),
    texts(as.list(frames[["x"]]$options)), unlist(frames[["x"]]$traits[c("sampling_weight", "exposure")]),
    sub("=.*", "", c(if (is.character(options[["subset"]])) options[["subset"]], frames[["x"]]$options[["subset"]])),
    targeted_columns(frames, options[["targets"]]),
    unlist(witnesses), unlist(lapply(frames, function(frame) frame$alignment$keys))
  )
  Map(function(slot, source) {
    wanted <- if (slot %in% c("x", "data")) named else witnesses[[slot]]
    if (slot == "targets") wanted <- c("covariate", "level", "target")
    part <- write_part(source$frame, wanted, column_writer(folder, slot))
    part$alignment$witnesses <- as.list(witnesses[[slot]])
    c(part, list(file = source[["file"]]))
  }, names(sources), sources)
}

# Only Python reads a file of targets, so that may name any column.
targeted_columns <- function(frames, targets) {
  if (!is.null(frames[["targets"]])) {
    columns <- frames[["targets"]]$variables
    return(unlist(lapply(columns[name_key(names(columns)) == "covariate"], as.character)))
  }
  if (!is.null(targets)) unlist(lapply(frames, function(frame) names(frame$variables)))
}

# A few numeric variables. If a table's columns of these names differ, it has other rows or another order.
witness_names <- function(frame) {
  own <- frame$variables[setdiff(names(frame$variables), c(frame$derived, frame$traits$sampling_weight))]
  plain <- Filter(function(values) is.numeric(values) && !is.object(values) && varies(values), own)
  distinct <- vapply(plain, function(values) length(unique(utils::head(values, 1000))), 0)
  utils::head(names(plain)[order(-distinct)], 5)
}

write_part <- function(frame, wanted, write) {
  unusable <- setdiff(frame$unusable[is_wanted(frame$unusable, wanted)], names(frame$variables))
  if (length(unusable) > 0) {
    refuse("The column ", quoted(unusable[1]), " holds a list or a matrix. Give it one value in each row.")
  }
  columns <- frame$variables[is_wanted(names(frame$variables), wanted)]
  single <- names(frame$alignment) %in% c("rows", "keys", "all_from_data")
  arrays <- c(frame$alignment[!single], frame$draws, list(pareto_k = frame$traits$pareto_k))
  list(
    rows = frame_rows(frame),
    weights = write_columns(frame$weights, write),
    columns = write_columns(columns, write),
    available = as.list(names(frame$variables)),
    options = frame$options,
    facts = unname(Map(list, names(frame$facts), as.character(frame$facts))),
    notes = as.list(frame$notes),
    traits = frame$traits[names(frame$traits) != "pareto_k"],
    alignment = frame$alignment[single],
    arrays = write_columns(Filter(Negate(is.null), arrays), write)
  )
}

# More than Python will match, never less: it has the last word on letter case and on patterns such as w_{time}.
is_wanted <- function(names, wanted) {
  keys <- name_key(iconv(as_utf8(as.character(names)), "UTF-8", "UTF-8", sub = "?"))
  wanted <- name_key(as_utf8(as.character(wanted)))
  found <- keys %in% wanted
  for (pattern in grep("\\{.*\\}", wanted, value = TRUE)) {
    found <- found | (startsWith(keys, sub("\\{.*", "", pattern)) & endsWith(keys, sub(".*\\}", "", pattern)))
  }
  found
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
