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

# Adds a column that the object implies, under a name that none of its variables has.
with_role <- function(frame, role, name, values) {
  name <- free_name(name, frame$variables)
  frame$variables[[name]] <- values
  frame$options[[role]] <- name
  frame$derived <- c(frame$derived, name)
  frame
}

# `treated` is the label of the treated group. It means something only where there are two.
with_treatment <- function(frame, values, name = NULL, treated = NULL) {
  values <- if (is.factor(values)) factor(bare(values), seq_along(levels(values)), levels(values)) else bare(values)
  labels <- label_text(unique(values[!is.na(values)]))
  if (length(labels) == 2 && isTRUE(label_text(treated) %in% labels)) frame$options$treated <- label_text(treated)
  name <- one_text(name)
  if (is.null(name) || !nzchar(name)) {
    return(with_role(frame, "group", "treatment", values))
  }
  frame$variables[[name]] <- values
  frame$options$group <- name
  frame
}

# Sampling weights that are already a factor of the weights count on both sides of balance.
with_sampling_weights <- function(frame, sampling) {
  frame$facts["Sampling weights"] <- if (varies(sampling)) "included" else "none"
  if (varies(sampling)) {
    frame$traits$sampling_weight <- free_name("sampling weight", frame$variables)
    frame$variables[[frame$traits$sampling_weight]] <- as.double(sampling)
  }
  frame
}

# The group that the weights target scales balance. Of two it follows from who is treated; of more it is `focal`.
with_estimand <- function(frame, estimand, focal = NULL) {
  estimand <- one_text(estimand)
  if (is.null(estimand)) {
    return(frame)
  }
  frame$facts["Estimand"] <- estimand
  # Balance has no scale of its own for the others, such as the ATO.
  if (estimand %in% c("ATE", "ATT", "ATC")) frame$options$estimand <- tolower(estimand)
  if (estimand %in% c("ATT", "ATC")) {
    treated <- frame$options[["treated"]]
    groups <- label_text(sort(unique(frame$variables[[frame$options[["group"]]]])))
    if (!is.null(treated)) focal <- if (estimand == "ATT") treated else setdiff(groups, treated)
    if (length(focal) == 1) frame$traits$focal <- label_text(focal)
    if (estimand == "ATT") frame$options$treated <- frame$traits$focal
  }
  frame
}

# `converged` has a flag for each model behind the weights that records one.
with_convergence <- function(frame, converged) {
  if (!all(as.logical(converged), na.rm = TRUE)) frame$traits$converged <- FALSE
  frame
}

# glm() keeps a flag. optim(), multinom() and polr() keep a code, of which 0 is success.
has_converged <- function(model) {
  code <- field(model, "convergence")
  # WeightIt keeps a list of fits for some methods, one for each group.
  if (is.null(code) && is_plain_list(model)) {
    return(unlist(lapply(model, has_converged)))
  }
  c(if (inherits(model, "glm")) as.logical(field(model, "converged")), if (is.numeric(code)) code == 0)
}

# An object per imputation becomes one long frame, whose rows a column splits into sets.
stack_imputations <- function(objects, facts) {
  # Where this code is only sourced, lapply() itself would not find the methods.
  frames <- lapply(objects, function(object) ess_weights(object))
  frame <- frames[[1]]
  rows <- vapply(frames, frame_rows, 0)
  labels <- paste("imputation", seq_along(frames))
  last_stage <- function(one) if (is.null(one$stages)) one$weights else utils::tail(one$weights, 1)
  weights <- lapply(frames, last_stage)
  # Trimming may have changed some imputations only, and so have given their sets another name.
  frame$weights <- stack_tables(lapply(weights, structure, names = names(weights[[1]])))
  frame$variables <- stack_tables(lapply(frames, `[[`, "variables"))
  frame$row_names <- unlist(lapply(frames, `[[`, "row_names"))
  frame$options$allow_negative <- Find(isTRUE, lapply(frames, field, "options", "allow_negative"))
  frame <- with_role(frame, "set", "imputation", factor(rep(labels, rows), labels))
  frame$traits$sets_are <- "imputations"
  # The sets are the imputations, so only the last stage of each design is left.
  frame[c("stages", "aliases")] <- NULL
  frame$options$weight <- NULL
  designs <- lapply(frames, function(one) utils::tail(one$designs, 1))
  if (!is.null(frame$designs)) frame$designs <- structure(do.call(c, unname(designs)), names = labels)
  frame <- with_convergence(frame, unlist(lapply(frames, field, "traits", "converged")))
  # Imputed values are not in the user's table, so none of them can vouch for it.
  frame$derived <- names(frame$variables)
  frame$alignment <- if (varies(rows)) list() else list(rows = rows[1], positions = sequence(rows))
  shared <- frame$facts[vapply(names(frame$facts), same_fact, NA, frames = frames)]
  frame$facts <- c(facts, Imputations = number(length(frames)), shared[setdiff(names(shared), names(facts))])
  frame$notes <- Reduce(intersect, lapply(frames, `[[`, "notes"))
  frame
}

same_fact <- function(name, frames) {
  length(unique(lapply(frames, function(frame) frame$facts[name]))) == 1
}

# Each period is a named list of sets.
running_products <- function(periods) {
  for (t in seq_along(periods)[-1]) periods[[t]] <- Map(`*`, periods[[t - 1]], periods[[t]])
  periods
}

# Cumulative weights of each period become a row per person and period.
period_frame <- function(periods, times, variables) {
  people <- length(periods[[1]][[1]])
  person <- rep(seq_len(people), length(periods))
  frame <- ess_frame(
    stack_tables(periods), take_rows(columns_with_rows(people, variables), person), list(cumulate = FALSE)
  )
  frame$alignment <- list(rows = people, positions = person)
  frame <- with_role(frame, "id", "person", person)
  with_role(frame, "time", "period", rep(times, each = people))
}

# Where a package keeps sampling weights apart, the weights are reported without and with them.
with_sampled_sets <- function(frame, sampling) {
  frame$facts["Sampling weights"] <- if (varies(sampling)) "only in the sets that say so" else "none"
  if (varies(sampling)) {
    sampled <- lapply(frame$weights, `*`, bare(sampling)[frame$alignment$positions])
    names(sampled) <- paste(names(sampled), "with sampling weights")
    frame$weights <- c(frame$weights, sampled)
  }
  frame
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
