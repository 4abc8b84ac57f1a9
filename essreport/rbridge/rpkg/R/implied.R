# What an object implies, given what the user has chosen. The user's choices win.

weights_of <- function(x, options, weight = NULL, data = NULL) {
  if (holds_fits(x)) refuse("A fitted mixed model cannot be a factor of the weight. Pass it by itself.")
  lower <- function(name) if (!is.null(options[[name]])) tolower(options[[name]])
  frame <- ess_weights(
    x, weight = weight, kind = lower("kind"), log = options[["log"]], draws_in = lower("draws_in"), data = data
  )
  if (!inherits(frame, "ess_frame")) {
    refuse("The ess_weights() method for class ", quoted(class(x)), " must return the result of ess_frame().")
  }
  frame
}

settle_options <- function(frame, given) {
  refuse_contradictions(frame$options, given)
  raise_objection(frame$objection, names(given))
  refuse_second_design(frame, given)
  if (length(frame$weights) > 0) frame <- settle_sets(frame, given)
  frame <- settle_id(settle_group(settle_times(frame, given), given), given)
  # A cluster that the user has called a person is one.
  if (isTRUE(frame$options[["cluster"]] %in% c(given[["id"]], given[["person"]])) && !isTRUE(frame$traits$survey)) {
    frame$options$cluster <- NULL
  }
  if (!is.null(given[["estimand"]]) && !identical(tolower(given[["estimand"]]), frame$options[["estimand"]])) {
    frame$traits$focal <- NULL
  }
  # The estimand and the dose matter only for balance.
  if (length(c(frame$options[["covariates"]], given[["covariates"]])) == 0) {
    frame$options$estimand <- NULL
    frame$traits$exposure <- NULL
  }
  replaced <- setdiff(names(given), c(if (length(frame$weights) > 0) "weight", "log"))
  frame$options <- frame$options[setdiff(names(frame$options), replaced)]
  frame
}

settle_sets <- function(frame, given) {
  chosen <- given[["weight"]]
  if (is.null(chosen) && identical(tolower(given[["sets_are"]]), "stages")) chosen <- frame$stages
  if (!is.null(frame$factors) && is.null(chosen) && !"multiply_by" %in% names(given)) {
    frame$weights <- frame$factors[1]
    frame <- with_role(frame, "multiply_by", names(frame$factors)[2], frame$factors[[2]])
  }
  frame <- pick_sets(frame, chosen)
  if (length(frame$stages) > 0 && length(frame$weights) > 1) {
    frame$weights <- frame$weights[intersect(frame$stages, names(frame$weights))]
    frame$options$sets_are <- "stages"
  }
  frame
}

# Rows have a visit or an interval, and the user's kind of time replaces the object's.
settle_times <- function(frame, given) {
  if (!is.null(given[["stop"]])) frame$options$time <- NULL
  if (!is.null(frame$options[["stop"]]) && !is.null(given[["time"]])) {
    frame$options[c("start", "stop", "at", "event")] <- NULL
  }
  # These are columns that only the data have.
  if (is.null(given[["data"]])) {
    lacking <- function(role) !all(frame$options[[role]] %in% names(frame$variables))
    frame$options[Filter(lacking, c("id", "person", "cluster"))] <- NULL
  }
  frame
}

refuse_contradictions <- function(known, given) {
  if (isFALSE(known[["log"]]) && isTRUE(given[["log"]])) {
    refuse("This object's weights are not logarithms: leave out {{log}}.")
  }
  if (isFALSE(known[["cumulate"]]) && isTRUE(given[["cumulate"]])) {
    refuse("This object's weights are already cumulative: leave out {{cumulate}}.")
  }
  if (length(c(known[["kind"]], given[["kind"]])) == 2 && known[["kind"]] != tolower(given[["kind"]])) {
    refuse("This object implies {{kind=", known[["kind"]], "}}: leave out {{kind}}.")
  }
  if (!is.null(known[["set"]]) && !is.null(given[["set"]])) {
    refuse("This object has its own sets of weights: leave out {{set}}, and pick among them with {{weight}}.")
  }
}

raise_objection <- function(objection, given) {
  unmet <- length(objection$unless) > 0 && !any(objection$unless %in% given)
  if (unmet || any(objection$given %in% given)) refuse(objection$message)
}

pick_sets <- function(frame, chosen) {
  splits <- set_of_rows(frame)
  if (any(chosen %in% levels(splits))) {
    frame <- keep_rows(frame, which(splits %in% chosen))
    chosen <- setdiff(chosen, levels(splits))
  }
  if (length(chosen) == 0) chosen <- frame$options[["weight"]] %||% names(frame$weights)
  aliases <- as.list(frame$aliases)
  chosen <- unique(unlist(lapply(chosen, function(name) aliases[[name]] %||% name)))
  unknown <- setdiff(chosen, names(frame$weights))
  if (length(unknown) > 0) {
    refuse(
      "This object has no set of weights called ", quoted(unknown[1]), ". Leave out {{weight}}, or pick among ",
      quoted(c(names(frame$weights), levels(splits), frame$other_sets)), "."
    )
  }
  frame$weights <- frame$weights[chosen]
  frame$options$weight <- NULL
  frame
}

keep_rows <- function(frame, rows) {
  frame$weights <- take_rows(frame$weights, rows)
  frame$variables <- take_rows(frame$variables, rows)
  frame$row_names <- frame$row_names[rows]
  frame$alignment$positions <- frame$alignment$positions[rows]
  frame
}

settle_group <- function(frame, given) {
  own <- frame$options[["group"]]
  chosen <- given[["group"]]
  if (!is.null(frame$traits$exposure) && !is.null(chosen)) frame$options$covariates <- frame$traits$exposure <- NULL
  if (is.null(own)) {
    return(frame)
  }
  if (is.null(chosen) && is.null(given[["data"]]) && !all(own %in% names(frame$variables))) {
    frame$options$group <- NULL
    frame$notes <- c(frame$notes, "The object does not store its groups, and its data were not given.")
  }
  # The covariates, the estimand and who is treated are about the object's own treatment.
  if (!is.null(chosen) && !identical(name_key(chosen), name_key(own))) {
    frame$options[c("covariates", "estimand", "treated")] <- NULL
    frame$traits$focal <- NULL
  }
  frame
}

settle_id <- function(frame, given) {
  timed <- length(c(frame$options[["time"]], frame$options[["stop"]], given[["time"]], given[["stop"]])) > 0
  draws <- "importance" %in% tolower(c(given[["kind"]], frame$options[["kind"]]))
  if (timed || draws || !is.null(given[["id"]])) {
    return(frame)
  }
  own <- frame$options[["id"]]
  # With no time to tell a person's rows apart, the rows are the units.
  if (length(own) == 1 && !names_each_row(frame$variables[[own]], frame)) frame$options$id <- NULL
  if (is.null(own) && names_each_row(frame$row_names, frame)) {
    frame <- with_role(frame, "id", "row name", frame$row_names)
  }
  frame
}

names_each_row <- function(ids, frame) {
  ids <- bare(ids)
  if (length(ids) == 0 || length(ids) != frame_rows(frame) || anyNA(ids)) {
    return(FALSE)
  }
  blank <- is.character(ids) && !all(nzchar(ids))
  !blank && all(vapply(split(ids, set_of_rows(frame) %||% 1L), anyDuplicated, 0) == 0)
}

set_of_rows <- function(frame) {
  if (!is.null(frame$options[["set"]])) frame$variables[[frame$options[["set"]]]]
}
