# Weighted fits. Their weights belong to the rows that the fit used, which may be fewer than the data have.

ess_weights.lm <- function(x, data = NULL, ...) {
  with_matched_people(fit_frame(x, field(x, "weights"), NROW(required_field(x, "residuals")), "stats"), data)
}

# The field `weights` holds working weights, and `prior.weights` includes a binomial response's trials.
ess_weights.glm <- function(x, data = NULL, ...) {
  prior <- required_field(x, "prior.weights")
  weights <- field(x, "model", "(weights)")
  if (is.null(weights) && !has_response(x, "nmatrix.2")) weights <- prior
  if (is.null(weights) && !is.null(call_argument(x, "weights"))) {
    refuse("This fit keeps its weights only multiplied by the number of trials. Fit it again with model = TRUE.")
  }
  packages <- c(svyglm = "survey", geeglm = "geepack", glm_weightit = "WeightIt", glm = "stats")
  frame <- fit_frame(x, weights, length(prior), packages[[intersect(class(x), names(packages))[1]]])
  with_matched_people(frame, data %||% field(x, "data"))
}

# MatchIt's get_matches() gives a control a row for each time that it was used.
with_matched_people <- function(frame, data) {
  if (inherits(data, "getmatches") && anyDuplicated(field(data, attribute(data, "id") %||% ""))) {
    frame$options$person <- attribute(data, "id")
    frame$facts["Unit"] <- "a person in one match"
  }
  frame
}

ess_weights.geeglm <- function(x, ...) {
  frame <- NextMethod()
  frame$facts["Clusters"] <- number(length(unique(bare(field(x, "id")))))
  if (anyDuplicated(bare(field(x, "id")))) {
    frame$objection <- list(unless = c("time", "start", "id"), message = paste(
      "This fit has several rows in a cluster, and does not say what they are. If they are one person's visits,",
      "name the visit's column with {{time}}. If they are different people, name the person's column with {{id}}."
    ))
  }
  name <- call_column(x, "id")
  if (isTRUE(name %in% names(frame$variables))) {
    frame$options$id <- name
    return(frame)
  }
  with_role(frame, "id", name %||% "cluster", required_field(x, "id"))
}

has_response <- function(x, type) {
  identical(unname(attribute(field(x, "terms"), "dataClasses")[1]), type)
}

fit_frame <- function(x, weights, rows, package, more = NULL) {
  used <- attribute(field(x, "model"), "row.names") %||% attr(field(x, "residuals"), "names")
  data <- field(x, "data") %||% field(x, "survey.design", "variables")
  alignment <- fit_alignment(x, rows, used, data)
  stored <- if (!is.null(alignment$positions) && is.data.frame(data)) {
    take_rows(columns_with_rows(alignment$rows, data), alignment$positions)
  }
  frame <- ess_frame(
    list("model weight" = bare(weights) %||% rep(1, rows)),
    columns_with_rows(rows, stored, field(x, "model"), more),
    facts = c(
      "R object" = paste0(class(x)[1], " fit", if (package != "stats") paste0(", from the package ", package)),
      omitted_fact(x)
    ),
    notes = c(
      "n counts the rows of the fit, which are people only if each person has one row at a time.",
      if (all(weights == 1)) "The fit is unweighted: every weight is 1.",
      if (package == "survey") "The survey package rescales the weights for a fit. That changes their sum, not ESS."
    )
  )
  frame$alignment <- alignment
  frame$traits$survey <- package == "survey"
  frame$row_names <- used
  frame
}

omitted_fact <- function(x) {
  omitted <- length(field(x, "na.action"))
  c("Rows omitted for missing values" = if (omitted > 0) number(omitted))
}

fit_alignment <- function(x, rows, used = NULL, data = NULL) {
  if (is.data.frame(data)) {
    all_rows <- attribute(data, "row.names")
    positions <- match(used, all_rows)
    if (length(positions) == rows && !anyNA(positions)) {
      return(list(rows = length(all_rows), positions = positions))
    }
  }
  # After `subset`, the omitted rows are numbered within the subset.
  if (!is.null(call_argument(x, "subset")) || is.data.frame(data)) {
    return(list())
  }
  omitted <- bare(field(x, "na.action"))
  list(rows = rows + length(omitted), positions = setdiff(seq_len(rows + length(omitted)), omitted))
}
