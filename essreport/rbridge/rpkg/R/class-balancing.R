# WeightIt, MatchIt and MatchThem. Their weights leave out the sampling weights, and they bring covariates.

balancing_frame <- function(x, name, variables, facts, notes = NULL) {
  weights <- bare(required_field(x, "weights"))
  sampling <- bare(field(x, "s.weights"))
  frame <- ess_frame(
    structure(list(weights * (sampling %||% 1)), names = name),
    columns_with_rows(length(weights), variables),
    facts = facts, notes = notes
  )
  frame$row_names <- attr(field(x, "weights"), "names")
  with_sampling_weights(frame, sampling)
}

with_covariates <- function(frame, covariates) {
  frame$options$covariates <- setdiff(names(columns_of(covariates)), frame$options$group)
  frame
}

weightit_frame <- function(x, variables, notes = NULL) {
  trimmed <- !is.null(attribute(x, "trim") %||% attribute(field(x, "weights"), "trim"))
  # The field's name varies with the version. Before 1.0 there is none, and the call may have been ignored.
  stabilized <- !is.null(field(x, "stabilization") %||% field(x, "stabilize"))
  asked <- !isFALSE(call_argument(x, "stabilize") %||% FALSE)
  frame <- balancing_frame(x, "balancing weight", variables, notes = notes, facts = c(
    class_fact(x, "WeightIt"),
    Method = one_text(field(x, "method")),
    Stabilized = if (stabilized || !asked) yes_no(stabilized),
    Trimmed = if (trimmed) "yes; the untrimmed weights are not kept",
    "Estimated within" = if (!is.null(field(x, "by"))) toString(attr(field(x, "by"), "names"))
  ))
  if (!is.null(frame$traits$sampling_weight)) {
    frame$notes <- c(frame$notes, "WeightIt's row \"Unweighted\" is the ESS of the sampling weights, not n.")
  }
  models <- c(field(x, "formula"), field(x, "formula.list"))
  frame <- with_models(frame, "Weight", models, field(x, "stabilization") %||% field(x, "stabilize"))
  # Sampling weights move the mean away from 1.
  if (stabilized && all(field(x, "s.weights") == 1)) frame$options$stabilized <- TRUE
  with_convergence(frame, has_converged(field(x, "obj")))
}

ess_weights.weightit <- function(x, ...) {
  treatment <- field(x, "treat")
  type <- one_text(attribute(treatment, "treat.type"))
  covariates <- field(x, "covs")
  frame <- weightit_frame(x, c(columns_of(covariates), columns_of(field(x, "by"))))
  frame$facts <- c(frame$facts, Treatment = type)
  if (identical(type, "censoring") || is.null(treatment)) {
    return(frame)
  }
  name <- one_text(attribute(treatment, "treat.name")) %||% response_name(field(x, "formula"))
  if (identical(type, "continuous")) {
    return(with_covariates(with_exposure(frame, treatment, name), covariates))
  }
  frame <- with_treatment(frame, treatment, name, attribute(treatment, "treated"))
  with_estimand(with_covariates(frame, covariates), field(x, "estimand"), field(x, "focal"))
}

response_name <- function(formula) {
  if (is.call(formula) && length(formula) == 3 && is.name(formula[[2]])) as.character(formula[[2]])
}

# The formula's response among the variables, as a named list, if `codes` is a recoding of it.
coded_column <- function(x, variables, codes) {
  name <- if (length(field(x, "formula")) == 3) all.vars(field(x, "formula")[[2]])
  if (length(name) == 1 && identical(row_pattern(variables[[name]]), row_pattern(codes))) variables[name]
}

ess_weights.weightitMSM <- function(x, ...) {
  treatments <- field(x, "treat.list")
  variables <- c(columns_of(treatments), do.call(c, lapply(unname(field(x, "covs.list")), columns_of)))
  frame <- weightit_frame(x, variables, notes = paste(
    "weightitMSM() stores only each person's final weight, so there is no ESS by visit. The blocks",
    "\"Time 1\", \"Time 2\" and so on of its summary regroup that same weight."
  ))
  at_risk <- field(x, "at.risk")
  frame$facts <- c(
    frame$facts,
    Estimand = one_text(field(x, "estimand")),
    "Treatment times" = number(length(treatments)),
    "At risk in each model" = if (is.matrix(at_risk)) paste(number(colSums(at_risk)), collapse = "; "),
    "Censored, with weight zero" = if (!is.null(field(x, "cens.list"))) number(sum(field(x, "weights") == 0))
  )
  is_dose <- function(treatment) identical(one_text(attribute(treatment, "treat.type")), "continuous")
  if (length(treatments) == 0 || any(vapply(treatments, is_dose, NA))) frame else with_histories(frame, treatments)
}

# A strategy's estimate rests on those who followed it. Someone who was censored has no history.
with_histories <- function(frame, treatments, most = 9) {
  labels <- lapply(columns_of(treatments), function(values) {
    if (is.factor(values)) levels(values)[bare(values)] else label_text(bare(values))
  })
  complete <- !Reduce(`|`, lapply(treatments, function(values) is.na(bare(values))))
  histories <- do.call(paste, c(unname(labels), sep = "-"))
  told <- paste("the values of", toString(names(labels)), "in turn")
  if (length(unique(histories[complete])) > most) {
    steady <- Reduce(`&`, lapply(labels, `==`, labels[[1]]))
    histories <- ifelse(steady, paste("always", labels[[1]]), "changing")
    told <- paste("whether", toString(names(labels)), "all have one value")
  }
  frame$facts["Treatment history"] <- told
  with_role(frame, "group", "history", replace(histories, !complete, NA))
}

ess_weights.matchit <- function(x, ...) {
  weights <- required_field(x, "weights")
  discarded <- field(x, "discarded") %||% FALSE
  covariates <- field(x, "X")
  variables <- columns_with_rows(length(weights), covariates, field(x, "model", "data"))
  frame <- balancing_frame(x, "matching weight", variables, facts = c(
    class_fact(x, "MatchIt"),
    Method = one_text(field(x, "info", "method")) %||% "no matching",
    Distance = one_text(field(x, "info", "distance")),
    "With replacement" = yes_no(isTRUE(field(x, "info", "replace"))),
    "Unmatched, with weight zero" = number(sum(weights == 0 & !discarded)),
    "Discarded, with weight zero" = number(sum(discarded))
  ), notes = c(
    "MatchIt codes the controls as group 0 and the treated as group 1.", scaled_apart("MatchIt")
  ))
  treatment <- required_field(x, "treat")
  # MatchIt takes a factor's second level as treated, whatever it is called.
  coded <- coded_column(x, frame$variables, treatment)
  if (length(coded) == 1 && !is_numbers(coded[[1]])) {
    frame$facts["Group 1, the treated"] <- label_text(coded[[1]][match(1, treatment)])
  }
  frame <- with_treatment(frame, treatment, treated = 1)
  frame <- with_convergence(with_models(frame, "Matching", field(x, "formula")), has_converged(field(x, "model")))
  with_estimand(with_covariates(frame, covariates), field(x, "estimand"))
}

scaled_apart <- function(package) {
  paste(package, "scales each group's weights separately. That affects the pooled ESS, but not a group's.")
}

ess_weights.matchdata <- function(x, ...) {
  weights <- field(x, attribute(x, "weights") %||% "")
  if (is.null(weights)) {
    return(NextMethod())
  }
  frame <- matched_frame(x, weights, columns_of(x))
  frame$row_names <- attribute(x, "row.names")
  frame
}

# A control that was used several times has several rows, and is one person.
ess_weights.getmatches <- function(x, ...) {
  named <- c(attribute(x, "id"), attribute(x, "weights"))
  # The data may have had columns of their own called "id" and "weights".
  if (length(named) < 2) {
    refuse(
      "These matches no longer say which columns hold the id and the weight, as after picking columns. ",
      "Pass the result of get_matches() as it was returned, or the 'matchit' object."
    )
  }
  ids <- bare(required_field(x, named[1]))
  totals <- rowsum(bare(required_field(x, named[2])), match(ids, ids), reorder = FALSE)
  columns <- columns_of(x)
  columns <- columns[setdiff(names(columns), c(named[2], attribute(x, "subclass")))]
  frame <- matched_frame(x, bare(totals), take_rows(columns, which(!duplicated(ids))))
  frame$options$id <- named[1]
  frame$notes <- c(frame$notes, paste0(
    "A reused control counts once, with the sum of its weights: the ", counted(length(ids), "row"), " are ",
    counted(length(totals), "person", "people"), "."
  ))
  frame
}

matched_frame <- function(x, weights, variables) {
  frame <- ess_frame(
    list("matching weight" = bare(weights)), variables,
    facts = class_fact(x, "MatchIt"),
    notes = c(
      "Unmatched units have no rows. Sampling weights, if MatchIt was told to include them, are part of the weights.",
      scaled_apart("MatchIt")
    )
  )
  frame$aliases <- structure("matching weight", names = attribute(x, "weights"))
  frame
}

ess_weights.wimids <- function(x, ...) {
  # Before MatchThem 1.0.0 the first entry was a placeholder.
  models <- Filter(function(model) inherits(model, c("weightit", "matchit")), required_field(x, "models"))
  if (length(models) == 0) refuse_object("This ", quoted(class(x)[1]), " object holds no fitted models.")
  facts <- c(class_fact(x, "MatchThem"), Approach = one_text(field(x, "approach")))
  stack_imputations(models, facts)
}

ess_weights.mimids <- ess_weights.wimids
