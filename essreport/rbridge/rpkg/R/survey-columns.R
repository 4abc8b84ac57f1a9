# The survey package must see the same outcomes, groups and rows as Python, so these follow its rules of reading.

# The outcomes and groups as Python will read them, and which rows are `kept`. NULL if a column is lacking.
design_columns <- function(frame, roles, given, data) {
  columns <- c(data_columns(frame, data), frame$variables)
  pairs <- split(trimws(sub("^[^=]*=", "", roles[["subset"]])), trimws(sub("=.*", "", roles[["subset"]])))
  wanted <- list(outcome = roles[["outcome"]], group = roles[["group"]], subset = names(pairs))
  found <- lapply(wanted, function(names) {
    exact <- match(names, names(columns))
    ifelse(is.na(exact), match(name_key(names), name_key(names(columns))), exact)
  })
  if (anyNA(unlist(found))) {
    if (is.null(given[["data"]]) || !is.null(data)) {
      return(NULL)
    }
    refuse(
      "The design has no variable ", quoted(unlist(wanted)[is.na(unlist(found))][1]), ", and the survey package needs ",
      "it for the {{outcome}}. Add it to the design with update(), or give {{data}} as a data frame or an .rds file."
    )
  }
  read <- lapply(found, function(at) Map(without_codes, columns[at], names(columns)[at], list(given[["missing"]])))
  list(outcome = read$outcome, group = read$group, kept = Reduce(`&`, Map(has_value, read$subset, pairs), TRUE))
}

without_codes <- function(column, name, pairs) {
  codes <- trimws(sub(".*=", "", pairs[name_key(sub("=[^=]*$", "", pairs)) == name_key(name)]))
  if (length(codes) == 0) {
    return(column)
  }
  coded <- as_labels(column) %in% codes
  if (is_numbers(column)) coded <- coded | bare(column) %in% suppressWarnings(as.double(codes))
  with_attributes_of(replace(bare(column), which(coded & !is.na(column)), NA), column)
}

# A value is meant exactly, or else but for letter case or a decimal zero.
has_value <- function(column, values) {
  labels <- as_labels(if (is_numbers(column)) without_missing_codes(column) else column)
  labels[is.na(labels)] <- ""
  loose <- function(text) tolower(sub("\\.0$", "", text))
  labels %in% values | loose(labels) %in% loose(setdiff(values, labels))
}

crossed_labels <- function(columns) {
  labels <- lapply(unname(columns), as_labels)
  if (length(labels) > 0) {
    replace(do.call(paste, c(labels, sep = " / ")), Reduce(`|`, lapply(labels, is.na)), "(missing)")
  }
}

# A number has one mean, and a factor a proportion for each level.
outcome_terms <- function(name, column) {
  if (inherits(column, c("Date", "POSIXct"))) {
    return(list())
  }
  labels <- as_labels(column)
  numbers <- if (is.character(column) || inherits(column, "integer64")) {
    suppressWarnings(as.double(labels))
  } else {
    as.double(without_missing_codes(column))
  }
  is_factor <- is.factor(column) || isTRUE(attribute(labelled_factor(column), "complete"))
  if (!is_factor && !anyNA(numbers[!is.na(labels)])) {
    return(list(list(outcome = name, level = NULL, values = numbers)))
  }
  levels <- unique(labels[!is.na(labels)])
  if (length(levels) > 200) refuse("The outcome ", quoted(name), " has more than 200 labels, like an id or free text.")
  lapply(levels, function(level) list(outcome = name, level = level, values = as.double(labels == level)))
}

# A column as the labels that Python will see in it.
as_labels <- function(column) {
  values <- labelled_factor(column) %||% column
  if (!inherits(values, c("factor", "Date", "POSIXct", "integer64"))) values <- without_missing_codes(values)
  text <- trimws(if (is.object(values)) as.character(values) else label_text(values))
  replace(text, is.na(values) | !nzchar(text), NA)
}
