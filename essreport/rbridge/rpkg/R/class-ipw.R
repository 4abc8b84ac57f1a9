# ipw. Its results are lists, without a class up to version 1.2.1.

is_ipw <- function(x) {
  !is.null(field(x, "ipw.weights")) && is.call(field(x, "call"))
}

ipw_weights <- function(x) {
  if (is.null(field(x, "selvar"))) ipwpoint_weights(x) else ipwtm_weights(x)
}

ipw_frame <- function(x, maker, role, variables = NULL) {
  sets <- list(field(x, "ipw.weights"), field(x, "weights.trunc"))
  names(sets) <- paste0(c("", "truncated "), role, " weight")
  sets <- lapply(Filter(length, sets), bare)
  stabilized <- !is.null(field(x, "num.mod"))
  fraction <- call_argument(x, "trunc")
  frame <- ess_frame(
    sets, columns_with_rows(length(sets[[1]]), variables),
    options = list(stabilized = if (stabilized) TRUE),
    facts = c(
      "R object" = paste0("result of ", maker, "(), from the package ipw"),
      "Modelled exposure" = call_column(x, "exposure"),
      "Model family" = one_text(call_argument(x, "family")),
      Stabilized = yes_no(stabilized),
      Truncation = if (is.numeric(fraction)) paste0(format(100 * fraction), "% in each tail")
    ),
    notes = if (length(sets) > 1) {
      "The object holds the weights before and after truncation, and does not say which the analysis used."
    }
  )
  # The call may only name a formula, which a glm then keeps.
  formula_of <- function(argument, model) {
    Find(is_formula, list(call_argument(x, argument), field(x, model, "formula")))
  }
  numerator <- if (stabilized) formula_of("numerator", "num.mod")
  frame <- with_models(frame, "Weight", formula_of("denominator", "den.mod"), numerator)
  frame$aliases <- structure(names(sets), names = c("ipw.weights", "weights.trunc")[seq_along(sets)])
  with_convergence(frame, c(has_converged(field(x, "den.mod")), has_converged(field(x, "num.mod"))))
}

has_arms <- function(x) {
  model <- field(x, "den.mod")
  !identical(call_argument(x, "family"), "gaussian") && !identical(field(model, "family", "family"), "gaussian")
}

ipwpoint_weights <- function(x) {
  model <- field(x, "den.mod")
  rows <- length(field(x, "ipw.weights"))
  frame <- ipw_frame(x, "ipwpoint", "treatment", columns_with_rows(rows, field(model, "data"), field(model, "model")))
  exposure <- call_column(x, "exposure")
  if (is.null(exposure)) {
    return(frame)
  }
  if (!has_arms(x)) {
    return(with_exposure(frame, frame$variables[[exposure]], exposure))
  }
  frame$variables[[exposure]] <- frame$variables[[exposure]] %||% stored_exposure(model, rows)
  # A model that does not store its exposure gives groups only when the data are at hand.
  frame$options$group <- exposure
  frame
}

# multinom keeps no data, but its fitted values and residuals add up to the response. polr keeps a model frame.
stored_exposure <- function(model, rows) {
  if (inherits(model, "polr")) {
    return(bare(field(model, "model"))[[1]])
  }
  levels <- field(model, "lev")
  if (!inherits(model, "multinom") || NROW(field(model, "residuals")) != rows || is.null(levels)) {
    return(NULL)
  }
  response <- field(model, "fitted.values") + field(model, "residuals")
  codes <- if (ncol(response) == 1) round(response[, 1]) + 1 else max.col(response, "first")
  factor(levels[codes], levels)
}

# The weights are in input order and the model's data are sorted, so no variable is taken from the model.
ipwtm_weights <- function(x) {
  at_risk <- field(x, "selvar") == 1
  type <- one_text(call_argument(x, "type"))
  # Older scripts model dropout with type "first". Then nobody has a row after the event.
  censoring <- identical(type, "cens") || (identical(type, "first") && all(at_risk))
  frame <- ipw_frame(x, "ipwtm", if (censoring) "censoring" else "treatment")
  keys <- list(id = call_column(x, "id"), time = call_column(x, "timevar"), exposure = call_column(x, "exposure"))
  frame$options <- c(frame$options, keys[c("id", "time")], cumulate = FALSE)
  frame$options$group <- if (!censoring && has_arms(x)) keys$exposure
  frame$traits$exposure <- if (!has_arms(x)) keys$exposure
  frame$facts["Over time"] <- "already cumulative"
  frame$objection <- list(unless = "data", message = paste(
    "A result of ipwtm() holds no ids and no times. Pass the table that it was fitted on with {{data}},",
    "with its rows in the same order."
  ))
  if (all(lengths(keys) == 1)) frame$alignment <- ipwtm_checks(x, keys, type, at_risk)
  if (all(at_risk) && is.null(frame$alignment$totals)) {
    frame$notes <- c(frame$notes, paste(
      "The object holds nothing by which to check the order of its rows. The data are taken to be in the order",
      "in which they were given to ipwtm()."
    ))
  }
  frame
}

ipwtm_checks <- function(x, keys, type, at_risk) {
  totals <- if (all(at_risk)) totals_by_time(x, keys, type)
  list(
    keys = keys,
    at_risk = if (!all(at_risk) || isTRUE(type != "all")) at_risk,
    totals = totals,
    summands = if (!is.null(totals)) bare(field(x, "ipw.weights"))
  )
}
