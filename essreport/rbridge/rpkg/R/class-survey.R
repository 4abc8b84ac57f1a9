# survey and srvyr. weights() is no use here: for a replicate design it gives the replicates.

ess_weights.survey.design <- function(x, ...) {
  frame <- design_frame(x, field(x, "variables"), calibrated = !is.null(field(x, "postStrata")), sampled = x)
  if (!is.null(frame$weights$calibrated) && NROW(field(x, "allprob")) == frame_rows(frame)) {
    # allprob knows nothing of calibration, nor of a subset taken after it.
    stages <- as.data.frame(field(x, "allprob"))
    frame$weights$uncalibrated <- ifelse(is.infinite(field(x, "prob")), 0, 1 / Reduce(`*`, stages))
    frame$options$weight <- "calibrated"
  }
  frame
}

ess_weights.twophase <- function(x, ...) {
  first <- required_field(x, "phase1", "sample")
  calibrated <- length(c(field(x, "phase2", "postStrata"), field(x, "phase1", "full", "postStrata"))) > 0
  variables <- columns_with_rows(length(field(x, "prob")), field(x, "variables"), field(first, "variables"))
  frame <- design_frame(x, variables, calibrated, sampled = field(x, "phase2"))
  frame$row_names <- attribute(field(first, "variables"), "row.names")
  second <- names(frame$facts) %in% c("Strata", "Clusters")
  names(frame$facts)[second] <- paste(names(frame$facts)[second], "in phase two")
  frame$facts["Rows in phase one"] <- number(length(field(x, "phase1", "full", "prob")))
  frame$notes <- c(frame$notes, "Only the rows of phase two have a weight, which covers both phases.")
  frame
}

ess_weights.twophase2 <- ess_weights.twophase

design_frame <- function(x, variables, calibrated, sampled) {
  probability <- bare(required_field(x, "prob"))
  inside <- !is.infinite(probability)
  frame <- survey_frame(x, 1 / probability, variables, calibrated)
  frame$facts <- c(frame$facts, Calibrated = yes_no(calibrated), design_layout(sampled, inside))
  if (!all(inside)) {
    frame$facts["Rows kept with weight zero"] <- number(sum(!inside))
    frame$notes <- c(frame$notes, paste(
      "The design keeps rows that are outside its subset with a weight of zero, and cannot tell them from rows",
      "whose weight was zero to begin with. Neither kind counts towards n."
    ))
  }
  frame
}

survey_frame <- function(x, weights, variables, calibrated) {
  frame <- ess_frame(
    structure(list(weights), names = if (calibrated) "calibrated" else "design weight"),
    columns_with_rows(length(weights), variables),
    options = list(allow_negative = if (calibrated) TRUE),
    facts = class_fact(x, if (inherits(x, "tbl_svy")) "srvyr" else "survey"),
    notes = c(
      "The design effects that the survey package prints belong to one estimate each, and differ from n / ESS.",
      if (all(weights %in% c(0, 1))) "Every weight is 1, as in a design that was declared without weights."
    )
  )
  frame$traits$survey <- TRUE
  frame$row_names <- attribute(variables, "row.names")
  frame
}

design_layout <- function(x, inside) {
  units <- bare(field(x, "cluster"))[[1]]
  if (length(units) != length(inside)) {
    return(NULL)
  }
  strata <- if (isTRUE(field(x, "has.strata"))) bare(bare(field(x, "strata"))[[1]])[inside]
  units <- bare(units)[inside]
  # Clusters need not have different names in different strata.
  clusters <- sum(lengths(lapply(split(units, strata %||% 1L), unique)))
  c(
    Strata = if (is.null(strata)) "none" else number(length(unique(strata))),
    Clusters = if (clusters == length(units)) "none" else paste(number(clusters), "at the first stage")
  )
}

ess_weights.svyrep.design <- function(x, weight = NULL, ...) {
  sampling <- as.double(unlist(required_field(x, "pweights"), use.names = FALSE))
  replicates <- required_field(x, "repweights")
  compressed <- inherits(replicates, "repweights_compressed")
  distinct <- if (compressed) field(replicates, "weights") else replicates
  # Only the last call, or a negative weight, shows that a replicate design was calibrated.
  last_call <- if (is.call(field(x, "call"))) all.names(field(x, "call")[[1]])
  calibrated <- any(grepl("^(calibrate|rake|postStratify)", last_call)) || any(sampling < 0, na.rm = TRUE)
  frame <- survey_frame(x, sampling, field(x, "variables"), calibrated)
  frame$facts <- c(
    frame$facts,
    Calibrated = if (calibrated) "yes" else "not recorded in a replicate design",
    Replicates = paste0(number(NCOL(distinct)), " (", one_text(field(x, "type")), ")"),
    "Strata and clusters" = "carried by the replicates"
  )
  if (!identical(weight, "replicates")) {
    frame$notes <- c(frame$notes, "ESS is that of the full-sample weights; the replicates play no part in it.")
    frame$other_sets <- "replicates"
    return(frame)
  }
  rows <- if (compressed) field(replicates, "index") else seq_along(sampling)
  scale <- if (isTRUE(field(x, "combined.weights"))) 1 else sampling
  sets <- if (is.list(distinct)) bare(distinct) else columns_of(list(w = distinct))
  frame$weights <- lapply(sets, function(values) bare(values)[rows] * scale)
  names(frame$weights) <- paste("replicate", seq_along(sets))
  frame$aliases <- list(replicates = names(frame$weights))
  frame$options$allow_negative <- TRUE
  frame$traits$sets_are <- "replicates"
  frame
}

ess_weights.svyimputationList <- function(x, ...) {
  stack_imputations(required_field(x, "designs"), class_fact(x, "survey"))
}

ess_weights.multiphase <- function(x, ...) {
  refuse_object("A ", quoted(class(x)[1]), " design computes its weights when asked, and does not store them.")
}

ess_weights.multiframe <- ess_weights.multiphase

ess_weights.grouped_svy <- function(x, ...) {
  frame <- NextMethod()
  groups <- setdiff(attr(attribute(field(x, "variables"), "groups"), "names"), ".rows")
  if (length(groups) <= 1) {
    frame$options$group <- if (length(groups) == 1) groups
    return(frame)
  }
  crossed <- lapply(frame$variables[groups], function(column) {
    labels <- addNA(as_labels(column), ifany = TRUE)
    structure(labels, levels = replace(levels(labels), is.na(levels(labels)), "(missing)"))
  })
  crossed <- interaction(crossed, drop = TRUE, sep = " / ", lex.order = TRUE)
  with_role(frame, "group", paste(groups, collapse = " / "), crossed)
}
