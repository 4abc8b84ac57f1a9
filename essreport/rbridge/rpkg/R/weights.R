# The generic, and the one form to which its methods reduce every class.

ess_weights <- function(x, ...) {
  # Before any dispatch, since a fit can also be a data frame.
  if (holds_fits(x)) {
    return(fitted_weights(x, ...))
  }
  # Dispatch on an S4 object looks for the package that defines its class.
  if (isS4(x) && startsWith(class(x)[1], "trial_sequence")) {
    return(trial_sequence_weights(x))
  }
  if (isS4(x) && !is_installed(attribute(class(x), "package"))) {
    return(ess_weights.default(x))
  }
  UseMethod("ess_weights")
}

is_installed <- function(package) {
  is.null(package) || package == ".GlobalEnv" || nzchar(system.file(package = package))
}

ess_weights.default <- function(x, ...) {
  refuse_object("essreport does not know where an object of class ", quoted(class(x)), " keeps its weights.")
}

ess_weights.ess_frame <- function(x, ...) {
  x
}

ess_frame <- function(weights, variables = NULL, options = list(), facts = NULL, notes = NULL) {
  if (!is.list(weights)) weights <- list(weight = weights)
  weights <- columns_of(weights)
  variables <- columns_of(variables)
  if (length(weights) == 0 || !all(vapply(weights, is_numbers, NA), nzchar(names(weights)))) {
    refuse("The weights must be a numeric vector, or a named list of them.")
  }
  sizes <- unique(lengths(c(weights, variables)))
  if (length(sizes) > 1) {
    refuse("The weights and their variables differ in length: ", toString(number(sizes)), ".")
  }
  known <- list(kind = "weights", log = FALSE)
  new_frame(weights, variables, utils::modifyList(known, Filter(length, options)), facts, notes)
}

# The fields that methods in this package go on to set:
#   traits     fields of the Python side's Description, other than facts and notes
#   alignment  how to tell that a table has the rows on which the object was fitted
#   aliases    other names by which a set of weights can be picked
#   other_sets names of sets that the method makes only when `weight` asks for them
#   derived    variables that the method made up, which the user's data cannot be expected to hold
#   row_names  stand in for ids where the user names none, and there is no time
#   objection  a `message` that refuses the analysis if an option in `given` is given, or none in `unless`
#   factors    two sets whose product is the weight, and which are reported beside it
#   stages     the names of sets that are steps towards the last one, in order
#   designs    the survey design behind each set, by its name
#   draws      the number of draws and the name of each individual, whose weights lie end to end
new_frame <- function(weights, variables, options = list(), facts = NULL, notes = NULL) {
  structure(
    list(
      weights = weights, variables = variables, options = options,
      facts = unlist(facts), notes = as.character(unlist(notes)), traits = list(), alignment = list()
    ),
    class = "ess_frame"
  )
}

is_numbers <- function(values) {
  typeof(values) %in% c("double", "integer") && !inherits(values, c("factor", "Date", "POSIXct"))
}

frame_rows <- function(frame) {
  max(0, lengths(c(frame$weights, frame$variables)))
}

class_fact <- function(x, package) {
  c("R object" = paste0(class(x)[1], ", from the package ", package))
}

as.data.frame.ess_frame <- function(x, ...) {
  if (!is.null(x$draws)) {
    x$variables$individual <- rep(x$draws$names %||% seq_along(x$draws$sizes), x$draws$sizes)
  }
  columns <- c(x$weights, x$variables)
  list2DF(structure(columns, names = make.unique(names(columns))))
}

print.ess_frame <- function(x, ...) {
  roles <- x$options[intersect(c(column_options[-1], "treated"), names(x$options))]
  facts <- c(Rows = number(frame_rows(x)), Weights = toString(names(x$weights)), vapply(roles, toString, ""), x$facts)
  facts <- facts[nzchar(facts)]
  writeLines(c(paste(format(paste0(names(facts), ":")), facts), strwrap(x$notes)))
  invisible(x)
}

# The variables and row names can be ids.
str.ess_frame <- function(object, ...) {
  shown <- list(weights = lapply(object$weights, bare), variables = names(object$variables))
  utils::str(c(shown, object[c("options", "facts", "notes")]), ...)
}
