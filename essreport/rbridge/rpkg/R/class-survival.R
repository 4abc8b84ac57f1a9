# survival. A Cox model keeps its weights and intervals, and a survfit only the names of their columns.

ess_weights.coxph <- function(x, data = NULL, ...) {
  package <- if (inherits(x, "svycoxph")) "survey" else "survival"
  # rms counts the rows with and without an event apart.
  rows <- sum(required_field(x, "n"))
  if (!length(field(x, "weights")) %in% c(0, rows)) {
    refuse_object("This fit repeats its rows, as tt() does for each event time, so its weights are not its people's.")
  }
  response <- survival_response(x)
  frame <- fit_frame(x, field(x, "weights"), rows, package, response)
  frame$variables[names(response)] <- response
  # The status may have been recoded, so it cannot vouch for the data.
  frame$derived <- c(utils::tail(names(response), 1), setdiff(names(response), all.vars(field(x, "terms"))))
  if (length(response) == 3) {
    return(cox_on_intervals(frame, x, names(response), data))
  }
  if (has_response(x, "nmatrix.3")) {
    frame$objection <- list(unless = c("time", "start"), message = paste(
      "This Cox model did not keep its (start, stop] rows, and one ESS over all times would count a person once for",
      "each row. Fit it with y = TRUE, or pass {{data}} and name {{start}}, {{stop}}, {{at}} and {{id}}."
    ))
  }
  with_matched_people(frame, data)
}

# The arguments of Surv() in a formula, by role. Any other response has none.
surv_arguments <- function(formula) {
  response <- if (is_formula(formula) && length(formula) == 3) formula[[2]]
  if (!is.call(response) || !code_text(response[[1]]) %in% c("Surv", "survival::Surv")) {
    return(list())
  }
  given <- as.list(match.call(function(time, time2, event, type, origin) NULL, response))
  given <- given[intersect(c("time", "time2", "event"), names(given))]
  structure(given, names = list("stop", c("stop", "event"), c("start", "stop", "event"))[[length(given)]])
}

# The columns of the stored response, under the names that the formula gives them.
survival_response <- function(x) {
  y <- unclass(field(x, "y"))
  if (!is.matrix(y)) {
    return(list())
  }
  arguments <- surv_arguments(field(x, "terms"))
  roles <- utils::tail(c("start", "stop", "event"), ncol(y))
  names <- vapply(roles, function(role) if (is.name(arguments[[role]])) as.character(arguments[[role]]) else role, "")
  structure(lapply(seq_along(roles), function(j) bare(y[, j])), names = make.unique(names, sep = " "))
}

cox_on_intervals <- function(frame, x, columns, data) {
  frame$options[c("start", "stop", "event")] <- as.list(columns)
  frame$options$at <- round_times(frame$variables[[columns[2]]], min(frame$variables[[columns[1]]]))
  frame$options$group <- cox_arm(x)
  if (!is.null(attribute(field(x, "y"), "states"))) frame <- without_event(frame, "The model has several states")
  for (role in c("id", "cluster")) {
    values <- field(x, "model", paste0("(", role, ")"))
    frame$options[[role]] <- call_column(x, role) %||% if (!is.null(values)) free_name(role, frame$variables)
    if (!is.null(values)) frame$variables[[frame$options[[role]]]] <- values
  }
  frame$notes <- frame$notes[!startsWith(frame$notes, "n counts")]
  with_followed_units(frame, data)
}

# The model's only term, if that is a factor or has two values. Of several terms none is known to be the treatment.
cox_arm <- function(x) {
  term <- attribute(field(x, "terms"), "term.labels")
  if (length(term) != 1 || !is.name(str2lang(term))) {
    return(NULL)
  }
  name <- as.character(str2lang(term))
  if (name %in% names(field(x, "xlevels")) || length(unique(field(x, "linear.predictors"))) == 2) name
}

# Each end of an interval if there are few, or else the first and some round ones.
round_times <- function(stops, origin) {
  times <- sort(unique(stops))
  if (length(times) > 25) times <- unique(c(signif(times[1], 3), pretty(stops, 12)))
  sort(times[times > origin & times <= max(stops)])
}

without_event <- function(frame, reason) {
  frame$options$event <- NULL
  frame$notes <- c(frame$notes, paste0(reason, ", so events and risks are not given."))
  frame
}

# A fit's `cluster` is one person's rows if they never overlap in time, and their clones if they do so only across arms.
with_followed_units <- function(frame, data) {
  roles <- frame$options
  columns <- c(frame$variables, data_columns(frame, data))
  unit <- roles[["id"]] %||% roles[["cluster"]]
  if (is.null(unit)) {
    return(asking_for_id(frame, "names no id or cluster"))
  }
  frame$options$id <- unit
  if (identical(roles[["cluster"]], unit)) frame$options$cluster <- NULL
  if (!all(c(unit, roles$start, roles$stop) %in% names(columns))) {
    frame$objection <- list(unless = c("data", "id", "time"), message = paste0(
      "This Cox model on (start, stop] rows did not keep its column ", quoted(unit), ", which says whose rows they ",
      "are. Pass the table that it was fitted on with {{data}}, or fit it with model = TRUE."
    ))
    return(frame)
  }
  pairs <- consecutive_rows(columns[unit], columns[[roles$start]])
  overlap <- function(pairs) any(columns[[roles$start]][pairs$later] < columns[[roles$stop]][pairs$earlier])
  if (overlap(pairs)) {
    clone <- c(unit, intersect(roles[["group"]], names(columns)))
    pairs <- consecutive_rows(columns[clone], columns[[roles$start]])
    if (overlap(pairs)) {
      frame$options$cluster <- roles[["cluster"]]
      return(asking_for_id(frame, paste("has rows that overlap in time within", quoted(unit))))
    }
    frame$options[c("id", "person")] <- list(clone, unit)
  }
  status <- unlist(columns[roles[["event"]]], use.names = FALSE)
  recurs <- all(status %in% 0:1) && any(status[pairs$earlier] == 1)
  if (recurs) without_event(frame, "People are followed after their events") else frame
}

# Each row that has a later one with the same keys, and that later one.
consecutive_rows <- function(keys, starts) {
  unit <- do.call(row_pattern, unname(keys))
  sorted <- order(unit, starts, method = "radix")
  same <- which(unit[sorted][-1] == utils::head(unit[sorted], -1))
  list(earlier = sorted[same], later = sorted[same + 1])
}

asking_for_id <- function(frame, problem) {
  frame$options$id <- NULL
  frame$objection <- list(unless = c("id", "time", "start"), message = paste0(
    "This fit on (start, stop] rows ", problem, ", so it does not say who is followed from row to row. Name those ",
    "columns with {{id}}, and the human behind clones or trials with {{person}}. Pass {{data}} for columns that the ",
    "fit lacks."
  ))
  frame
}

ess_weights.survfit <- function(x, data = NULL, ...) {
  roles <- survfit_columns(x)
  rows <- sum(required_field(x, "n"))
  weights <- if (is.null(roles[["weight"]])) list("model weight" = rep(1, rows)) else list()
  frame <- new_frame(
    weights, list(), c(roles, kind = "weights", log = FALSE),
    facts = c(class_fact(x, "survival"), omitted_fact(x)),
    notes = "A survfit keeps only its curves. The rows are those of its data, in the columns that its call names."
  )
  frame$alignment <- c(fit_alignment(x, rows), all_from_data = TRUE)
  frame$options$at <- round_times(required_field(x, "time"), 0)
  if (!is.null(roles[["start"]])) frame <- with_followed_units(frame, data)
  if (is.null(data) && !identical(frame$objection$unless[1], "id")) {
    frame$objection <- list(
      unless = "data", message = "A survfit keeps no rows. Pass the table that it was fitted on with {{data}}."
    )
  }
  frame
}

# The call is read and never evaluated, so each part of it has to be a column's name.
survfit_columns <- function(x) {
  formula <- call_argument(x, "formula")
  parts <- c(surv_arguments(formula), weight = call_argument(x, "weights"))
  parts <- c(parts, id = call_argument(x, "id"), cluster = call_argument(x, "cluster"))
  groups <- if (is_formula(formula)) all.names(formula[[length(formula)]])
  plain <- !is.null(parts[["event"]]) && all(vapply(parts, is.name, NA)) &&
    all(groups %in% c("+", all.vars(formula))) && is.null(call_argument(x, "subset"))
  if (!plain || !isTRUE(field(x, "type") %in% c("right", "counting"))) {
    refuse_object(
      "A survfit keeps no rows, so essreport reads its call, which must have one kind of event, no subset and only ",
      "names of columns, as in survfit(Surv(start, stop, death) ~ arm, data, weights = w, id = patient)."
    )
  }
  Filter(length, c(lapply(parts, as.character), list(group = setdiff(groups, "+"))))
}
