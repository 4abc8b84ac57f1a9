# From one fitted model, or a named list of them, to a long table of draws and its description.

sampling_options <- c("n_draws", "proposal", "seed")

fitted_weights <- function(x, n_draws = NULL, proposal = NULL, seed = NULL, data = NULL, ...) {
  n_draws <- whole_number("n_draws", n_draws %||% 1000, 2)
  seed <- whole_number("seed", seed %||% 1, 0)
  proposals <- checked_proposals(proposal %||% "t")
  fits <- if (is_fit(x)) list(x) else checked_fits(x, proposals)
  # Rscript is started without it, and models call its functions.
  if (!"package:stats" %in% search()) attachNamespace("stats")
  # Seeded apart, so that a method which uses random numbers only on its first call cannot shift the draws.
  models <- with_seed(seed, for_each_model(fits, function(fit) with_proposals(checked_integrand(fit, data), proposals)))
  total <- sum(lengths(lapply(models, `[[`, "ids"))) * length(proposals) * n_draws
  if (total > .Machine$integer.max) refuse("That is more draws in all than R can hold in a table: lower {{n_draws}}.")
  advance <- progress_of(total)
  samples <- with_seed(seed, for_each_model(models, function(model) sample_model(model, proposals, n_draws, advance)))
  frame <- draws_table(models, samples, proposals, n_draws)
  frame$facts <- c(
    unlist(unname(Map(model_facts, models, samples, names(models) %||% ""))),
    Draws = paste(number(n_draws), "for each individual, made by essreport with seed", label_text(seed)),
    structure(proposal_names[proposals], names = paste0("Proposal", if (length(proposals) > 1) paste(":", proposals)))
  )
  frame$notes <- sampling_notes(models, samples)
  with_convergence(frame, unlist(lapply(models, `[[`, "converged")))
}

whole_number <- function(name, value, least) {
  value <- if (is.numeric(value) || is.character(value)) suppressWarnings(as.numeric(value))
  if (length(value) != 1 || !isTRUE(value >= least && value < 1e9 && value == round(value))) {
    refuse("{{", name, "}} takes one whole number from ", least, " to 999,999,999.")
  }
  value
}

checked_proposals <- function(proposal) {
  proposals <- tolower(unlist(proposal))
  if (length(proposals) == 0 || !all(proposals %in% names(proposal_names)) || anyDuplicated(proposals)) {
    refuse("{{proposal}} takes one or more of ", quoted(names(proposal_names)), ", each once.")
  }
  proposals
}

checked_fits <- function(fits, proposals) {
  labels <- names(fits)
  if (is.null(labels) || anyNA(labels) || !all(nzchar(labels)) || anyDuplicated(labels)) {
    refuse("Give each fit in the list a name of its own, as in list(base = fit1, weight = fit2).")
  }
  if (length(fits) > 1 && length(proposals) > 1) {
    refuse("Compare either models or proposals: give one fit, or one {{proposal}}.")
  }
  fits
}

# A refusal says which of several models it is about.
for_each_model <- function(models, action) {
  Map(function(model, name) {
    withCallingHandlers(action(model), essreport_error = function(error) {
      if (nzchar(name)) refuse("Model ", quoted(name), ": ", error$template)
    })
  }, models, names(models) %||% "")
}

with_proposals <- function(model, proposals) {
  if ("own" %in% proposals && is.null(model$own)) {
    refuse("This fit has no proposal of its own. Use {{proposal=t}} in place of {{proposal=own}}.")
  }
  if ("prior" %in% proposals && is.null(model$omega)) {
    refuse("{{proposal=prior}} needs `omega` from the ess_integrand() method. Add it, or use {{proposal=t}}.")
  }
  model
}

draws_table <- function(models, samples, proposals, n_draws) {
  sets <- unlist(lapply(samples, `[[`, "draws"), recursive = FALSE, use.names = FALSE)
  of_set <- rep(unname(models), each = length(proposals))
  column <- function(places) unlist(Map(function(set, j) lapply(set, function(draws) draws$b[, j]), sets, places))
  logs <- unlist(lapply(sets, lapply, `[[`, "logs"))
  frame <- new_frame(list("log weight" = logs), list(), list(kind = "importance", log = TRUE, raw = TRUE))
  ids <- unlist(lapply(of_set, function(model) label_text(model$ids)))
  frame <- with_role(frame, "id", "individual", repeated_factor(ids, rep(n_draws, length(ids))))
  frame <- with_role(frame, "draw", "draw", rep.int(seq_len(n_draws), length(ids)))
  if (length(sets) > 1) {
    role <- if (length(models) > 1) "model" else "proposal"
    labels <- if (length(models) > 1) names(models) else proposals
    frame <- with_role(frame, "set", role, repeated_factor(labels, n_draws * lengths(sets)))
    frame$options$sets_are <- paste0(role, "s")
  }
  effects <- lapply(of_set, function(model) colnames(model$start))
  for (effect in Reduce(intersect, effects)) {
    # Python matches columns whatever their case, and reads braces as a pattern.
    name <- chartr("{}", "()", effect)
    while (name_key(name) %in% name_key(names(c(frame$weights, frame$variables)))) name <- paste(name, "effect")
    frame$variables[[name]] <- column(vapply(effects, match, 0, x = effect))
    frame$options$effects <- c(frame$options$effects, name)
  }
  frame
}

repeated_factor <- function(labels, times) {
  rep.int(factor(labels, unique(labels)), times)
}

model_facts <- function(model, sample, name) {
  stated <- model$minus2_log_likelihood
  facts <- c(
    unlist(model$facts),
    Observations = if (!is.null(model$observations)) number(model$observations),
    Converged = if (isFALSE(model$converged)) "no",
    "Random effects" = toString(colnames(model$start)),
    "The fit's own -2 log L" = if (isTRUE(is.finite(stated))) {
      toString(c(sprintf("%.2f", stated), model$approximation))
    },
    "Draws at which the model failed" = if (sample$failed > 0) number(sample$failed),
    "Individuals with no mode found" = if (sample$modeless > 0) number(sample$modeless)
  )
  if (nzchar(name)) names(facts) <- paste0(names(facts), " (", name, ")")
  facts
}

sampling_notes <- function(models, samples) {
  any_of <- function(name) any(vapply(samples, `[[`, 0, name) > 0)
  own_notes <- lapply(models, function(model) as.character(model$notes))
  shared <- Reduce(intersect, own_notes)
  c(
    paste(
      "The draws are essreport's, not the fit's. They were made at the fit's estimates, so their ESS describes the",
      "likelihood given here, and not any sampling by which the model was fitted."
    ),
    shared,
    unlist(unname(Map(function(notes, name) {
      sprintf("Model \"%s\": %s", name, setdiff(notes, shared))
    }, own_notes, names(models) %||% ""))),
    if (varies(unlist(lapply(models, `[[`, "observations")))) {
      "The models were fitted to different numbers of observations, so their likelihoods cannot be compared."
    },
    if (any_of("failed")) {
      "A draw at which the model gave no number has weight zero. If it had any likelihood, -2 log L is too high."
    },
    if (any_of("modeless")) {
      "Where no mode was found, the proposal is centred at the starting values and has the population's spread."
    }
  )
}
