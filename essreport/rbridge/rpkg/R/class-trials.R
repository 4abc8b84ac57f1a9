# TrialEmulation. A row is one period of one person in one trial, and its weight is cumulative within that trial.

ess_weights.TE_data_prep_dt <- function(x, ...) {
  frame <- unfitted_trials(x, required_field(x, "data"))
  setting <- function(name) field(x, "parameters", name)
  frame$facts["Estimand"] <- one_text(setting("estimand_type")) %||% "not recorded"
  if (isTRUE(setting("use_switch_weights"))) {
    frame <- with_models(frame, "Switching", setting("switch_d_cov"), setting("switch_n_cov"))
  }
  if (isTRUE(setting("use_censor_weights"))) {
    frame <- with_models(frame, "Censoring", setting("cense_d_cov"), setting("cense_n_cov"))
  }
  frame
}

ess_weights.TE_data_prep_sep <- function(x, ...) {
  refuse_object("A 'TE_data_prep_sep' object holds the names of files, not their weights.")
}

fitted_trial_note <- "These are the weights of the outcome model, after any sampling and truncation."

ess_weights.TE_msm <- function(x, ...) {
  frame <- ess_weights(required_field(x, "model"))
  frame$facts["R object"] <- class_fact(x, "TrialEmulation")
  frame$facts <- c(frame$facts, Estimand = one_text(field(x, "args", "estimand_type")))
  frame$facts <- c(frame$facts, "Analysis weights" = one_text(field(x, "args", "analysis_weights")))
  frame$notes <- fitted_trial_note
  with_trial_roles(frame)
}

# The latest of its tables counts: the one that was fitted, the one that was loaded, or the whole expansion.
trial_sequence_weights <- function(x) {
  loaded <- attribute(x, "outcome_data", "data")
  frame <- if (!is.null(field(loaded, "w")) && !"w" %in% attribute(x, "outcome_model", "adjustment_vars")) {
    expanded_trials(x, loaded, field(loaded, "w"), fitted_trial_note)
  } else {
    unfitted_trials(x, if (length(loaded) > 0) loaded else stored_expansion(x))
  }
  frame$facts["Estimand"] <- one_text(attribute(x, "estimand")) %||% "not recorded"
  for (kind in c("Switching", "Censoring")) {
    models <- attribute(x, if (kind == "Switching") "switch_weights" else "censor_weights")
    frame <- with_models(frame, kind, attribute(models, "denominator"), attribute(models, "numerator"))
  }
  frame$factors <- trial_factors(attribute(x, "data", "data"), frame)
  frame
}

stored_expansion <- function(x) {
  store <- attribute(x, "expansion", "datastore")
  if (!isTRUE(attribute(store, "N") > 0)) {
    refuse("This trial sequence has no expanded trials yet. Run calculate_weights() and expand_trials() on it.")
  }
  attribute(store, "data") %||%
    refuse("This trial sequence keeps its expanded trials in files. Run load_expanded_data() on it.")
}

# The switching and the censoring weight, if their product is the weight. Each is stored by period, before expansion.
trial_factors <- function(periods, frame) {
  if (!all(c("id", "period", "wtS", "wtC") %in% attr(periods, "names"))) {
    return(NULL)
  }
  rows <- frame$variables
  keys <- paste(field(periods, "id"), field(periods, "period"))
  now <- match(paste(rows[["id"]], rows[["trial_period"]] + rows[["followup_time"]]), keys)
  baseline <- match(paste(rows[["id"]], rows[["trial_period"]]), keys)
  factors <- lapply(c("switching weight" = "wtS", "censoring weight" = "wtC"), function(name) {
    running <- stats::ave(bare(field(periods, name)), bare(field(periods, "id")), FUN = cumprod)
    running[now] / running[baseline]
  })
  if (isTRUE(all.equal(factors[[1]] * factors[[2]], frame$weights[[1]], tolerance = 1e-12))) factors
}

unfitted_trials <- function(x, data) {
  weights <- field(data, "weight") %||% refuse_object("The expanded trials have no column 'weight'.")
  sampling <- field(data, "sample_weight")
  note <- "TrialEmulation truncates weights when it fits the outcome model. These are not yet truncated."
  with_sampling_weights(expanded_trials(x, data, weights * (sampling %||% 1), note), sampling)
}

expanded_trials <- function(x, data, weights, note) {
  facts <- class_fact(x, "TrialEmulation")
  with_trial_roles(ess_frame(list("trial weight" = bare(weights)), data, facts = facts, notes = note))
}

with_trial_roles <- function(frame) {
  held <- function(columns) if (all(columns %in% names(frame$variables))) columns
  frame$options$person <- held("id")
  frame$options$time <- held("followup_time")
  frame$options$group <- held("assigned_treatment") %||% held("treatment")
  frame$options$cumulate <- FALSE
  frame$facts["Unit"] <- "a person in one trial"
  if (any(frame$variables[["sample_weight"]] != 1)) {
    # With ids, each row that was not sampled would pass for someone who left and entered again.
    frame$facts["Case-control sampling"] <- "yes"
    frame$notes <- c(frame$notes, paste(
      "Rows without an event were sampled afresh at each time, so n counts sampled rows and nobody is followed from",
      "one time to the next. For events and risks, use the expanded trials from before the sampling."
    ))
    return(frame)
  }
  frame$options$id <- held(c("id", "trial_period"))
  frame$options$event <- if (length(frame$options[["id"]]) > 0) held("outcome")
  frame$traits$confounded <- TRUE
  frame$notes <- c(frame$notes, paste(
    "TrialEmulation adjusts for baseline confounders in its outcome model, and not by these weights. A comparison",
    "of the arms that uses the weights alone is therefore still confounded, and is not the study's estimate."
  ))
  frame
}
