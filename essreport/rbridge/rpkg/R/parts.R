# Writes each object of a hand-off, with only the columns that may be wanted. `parts.py` is the other half.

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
