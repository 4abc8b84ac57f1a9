# CBPS. Its weights include the sampling weights, and it keeps the whole of its data.

ess_weights.CBPS <- function(x, ...) {
  # `converged` is optim()'s code, so 0 is success.
  frame <- with_convergence(cbps_frame(x), field(x, "converged") == 0)
  sampled <- !is_optimal_cbps(x) && !is.null(call_argument(x, "sample.weights"))
  frame$facts["Sampling weights"] <- if (sampled) "included" else "none"
  if (inherits(x, "CBPSContinuous")) {
    frame <- cbps_dose(frame, x)
    return(if (sampled) without_balance(frame, "CBPS does not keep the sampling weights of a dose") else frame)
  }
  frame$notes <- scaled_apart("CBPS")
  frame <- cbps_arms(frame, x)
  att <- cbps_is_att(x, sampled)
  if (is.na(att)) {
    return(without_balance(frame, "This CBPS fit keeps neither its sampling weights nor the value of ATT"))
  }
  frame <- with_estimand(frame, if (att) "ATT" else "ATE")
  if (sampled) with_sampling_weights(frame, cbps_sampling_weights(x, att, frame$variables)) else frame
}

# A baseline formula calls the optimal method, which ignores `ATT` and `sample.weights`.
is_optimal_cbps <- function(x) {
  !is.null(call_argument(x, "baseline.formula")) && is.null(field(x, "linear.predictor"))
}

ess_weights.npCBPS <- function(x, ...) {
  # The package's own check is that the weights added up to 1, within this tolerance, before it rescaled them.
  frame <- with_convergence(cbps_frame(x), abs(field(x, "sumw0") - 1) < 0.05)
  if (is.factor(field(x, "y"))) with_estimand(cbps_arms(frame, x), "ATE") else cbps_dose(frame, x)
}

cbps_dose <- function(frame, x) {
  with_exposure(frame, field(x, "y"), response_name(field(x, "formula")))
}

cbps_frame <- function(x) {
  weights <- bare(required_field(x, "weights"))
  alignment <- fit_alignment(x, length(weights))
  frame <- ess_frame(
    list("balancing weight" = weights),
    take_rows(columns_with_rows(alignment$rows, field(x, "data")), alignment$positions),
    facts = c(class_fact(x, "CBPS"), Method = one_text(field(x, "method")), omitted_fact(x))
  )
  frame$alignment <- alignment
  with_models(frame, "Weight", field(x, "formula"))
}

# With two arms `y` is 1 for the treated: the second level, or with ATT = 2 the first. Labels are only in the data.
cbps_arms <- function(frame, x) {
  y <- required_field(x, "y")
  if (is.factor(y)) {
    return(with_treatment(frame, y, response_name(field(x, "formula"))))
  }
  coded <- coded_column(x, frame$variables, y)
  if (length(coded) == 1) {
    return(with_treatment(frame, coded[[1]], names(coded), treated = coded[[1]][match(1, y)]))
  }
  frame$notes <- c(frame$notes, "CBPS codes the group that it took as treated as 1, and the other as 0.")
  with_treatment(frame, y, treated = 1)
}

# NA if neither the call nor the weights show it.
cbps_is_att <- function(x, sampled) {
  if (is_optimal_cbps(x) || is.factor(field(x, "y"))) {
    return(FALSE)
  }
  given <- call_argument(x, "ATT") %||% 1
  if (is.name(given)) given <- switch(as.character(given), "T" = TRUE, "F" = FALSE)
  if (is.numeric(given) || is.logical(given)) {
    return(given != 0)
  }
  if (sampled) NA else !varies(bare(field(x, "weights"))[field(x, "y") == 1])
}

# They are not stored, but are what the propensity scores leave of the weights, up to a constant in each group.
cbps_sampling_weights <- function(x, att, variables) {
  y <- field(x, "y")
  scores <- required_field(x, "fitted.values")
  own <- bare(if (is.factor(y)) scores[cbind(seq_along(y), bare(y))] else ifelse(y == 1, scores, 1 - scores))
  scaled <- function(values) bare(values / stats::ave(values, bare(y)))
  left <- scaled(bare(field(x, "weights")) * own / (if (att) bare(scores) else 1))
  # The column itself, if the data have it, lets another model's copy of them be recognized.
  Find(function(values) is_numbers(values) && isTRUE(all.equal(scaled(bare(values)), left)), variables) %||% left
}

without_balance <- function(frame, reason) {
  frame$objection <- list(given = "covariates", message = paste0(
    reason, ", so balance before weighting cannot be given. Leave out {{covariates}}, or put the weights in a ",
    "data frame and name their column with {{weight}}."
  ))
  frame
}

ess_weights.CBMSM <- function(x, ...) {
  weights <- bare(required_field(x, "weights"))
  people <- split(bare(required_field(x, "id")), bare(required_field(x, "time")))
  # CBMSM() pairs the times' rows by position, and keeps the weights at the positions of the first time's rows.
  if (anyNA(weights) || length(unique(people)) > 1) {
    refuse(
      "CBMSM() needs rows sorted by time, with the people in the same order at each time. This fit's were not, so ",
      "its weights are missing or mix people up. Sort the data by time and then by id, and fit it again."
    )
  }
  history <- required_field(x, "treat.hist")
  # The history is sorted by id.
  histories <- bare(apply(history, 1, paste, collapse = "-"))[as.integer(factor(people[[1]]))]
  ess_frame(
    list("final weight" = weights), list(history = histories),
    facts = c(class_fact(x, "CBPS"), Stabilized = "no", "Treatment times" = ncol(history)),
    notes = "CBMSM() stores only each person's final weight, so there is no ESS by visit."
  )
}
