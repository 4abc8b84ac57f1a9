# Options as R users write them. Their names, types and defaults are checked on the Python side.

user_options <- function(...) {
  options <- withCallingHandlers(list(...), error = explain_bare_name(substitute(list(...))))
  if (length(options) > 0 && (is.null(names(options)) || !all(nzchar(names(options))))) {
    refuse("Give each option by its name, as in group = ~arm.")
  }
  if (anyDuplicated(names(options))) {
    refuse("{{", names(options)[anyDuplicated(names(options))], "}} is given twice. Put its values in one vector.")
  }
  options <- Filter(Negate(is.null), options)
  Map(function(name, value) {
    switch(name,
      data = value,
      rename = if (is.null(names(value))) plain_value(name, value) else as.list(value),
      missing = column_pairs(name, value),
      subset = subset_condition(value),
      targets = if (is.data.frame(value)) value else plain_value(name, value),
      treated = label_text(plain_value(name, value)),
      multiply_by = ,
      divide_by = factor_entries(name, value),
      plain_value(name, value)
    )
  }, names(options), options)
}

# Users of dplyr write group = arm.
explain_bare_name <- function(call) {
  function(error) {
    given <- Filter(is.name, as.list(call)[-1])
    for (name in intersect(names(given), column_options)) {
      column <- as.character(given[[name]])
      if (grepl(paste0("'", column, "'"), conditionMessage(error), fixed = TRUE)) {
        refuse(conditionMessage(error), ". To name a column, write ", name, " = ~", column, ".")
      }
    }
  }
}

column_options <- c(
  "weight", "id", "person", "time", "group", "set", "event", "outcome", "covariates", "strata", "cluster", "fpc",
  "start", "stop", "draw", "effects"
)

factor_options <- c("multiply_by", "divide_by")

plain_value <- function(name, value) {
  if (inherits(value, "formula")) {
    return(formula_columns(name, value))
  }
  if (inherits(value, c("factor", "Date", "POSIXt"))) value <- as.character(value)
  if (!is.atomic(value) || anyNA(value)) {
    refuse("{{", name, "}} takes text, numbers, TRUE or FALSE, or a formula that names columns; and no NA.")
  }
  if (name %in% column_options && !is.character(value)) {
    refuse("{{", name, "}} takes a column's name, as in ", name, " = ~column, not the column's values.")
  }
  bare(value)
}

# c(w = -1) and list(w = c(-1, -9)) become "COLUMN=CODE". As a code, NA is the text "NA".
column_pairs <- function(name, value) {
  if (is.null(names(value))) {
    return(plain_value(name, value))
  }
  prefixes <- ifelse(nzchar(names(value)), paste0(names(value), "="), "")
  bare(unlist(Map(function(prefix, codes) paste0(prefix, label_text(codes)), prefixes, as.list(value))))
}

# Pairs are left to Python. A formula, or the name of a column that is true or false, is for R to evaluate.
subset_condition <- function(value) {
  if (inherits(value, "formula") && length(value) == 2) {
    return(value)
  }
  if (!is.character(value) && is.null(names(value))) {
    refuse("{{subset}} takes a formula such as ~ age > 65, a column's name, or pairs such as c(sex = \"F\").")
  }
  pairs <- column_pairs("subset", value)
  if (length(pairs) > 1 || grepl("=", pairs)) pairs else eval(call("~", as.name(pairs)), baseenv())
}

formula_columns <- function(name, formula) {
  columns <- all.vars(formula)
  if (length(formula) != 2 || length(columns) == 0 || !all(all.names(formula) %in% c("~", "+", columns))) {
    refuse("The formula for {{", name, "}} may only name columns, as in ~a or ~a + b. Compute a new column first.")
  }
  columns
}

# One factor, or a plain list of them. A result of ipw is a plain list too.
factor_entries <- function(name, value) {
  several <- is_plain_list(value) && !is_ipw(value)
  entries <- lapply(if (several) value else list(value), function(entry) {
    if (inherits(entry, "formula")) entry <- formula_columns(name, entry)
    if (is.character(entry)) as.list(bare(entry)) else list(entry)
  })
  unlist(entries, recursive = FALSE)
}

# Python learns of the objects from the hand-off, and needs only their places.
sendable_options <- function(options) {
  for (name in intersect(factor_options, names(options))) {
    options[[name]] <- unname(lapply(options[[name]], function(entry) one_text(entry) %||% NA))
  }
  if (is_formula(options[["subset"]])) options$subset <- NULL
  for (name in intersect(c("data", "targets", "template_dir"), names(options))) {
    options[[name]] <- if (!is.null(one_text(options[[name]]))) path.expand(options[[name]])
  }
  options
}
