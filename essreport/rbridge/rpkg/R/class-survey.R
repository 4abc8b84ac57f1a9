# survey and srvyr. weights() is no use here: for a replicate design it gives the replicates.

ess_weights.survey.design <- function(x, ...) {
  frame <- design_frame(x, field(x, "variables"), calibrated = !is.null(field(x, "postStrata")), sampled = x)
  with_stages(with_sampling_units(frame, x), x)
}

ess_weights.twophase <- function(x, ...) {
  first <- required_field(x, "phase1", "sample")
  calibrated <- length(c(field(x, "phase2", "postStrata"), field(x, "phase1", "full", "postStrata"))) > 0
  variables <- columns_with_rows(length(field(x, "prob")), field(x, "variables"), field(first, "variables"))
  frame <- design_frame(x, variables, calibrated, sampled = field(x, "phase2"))
  frame$row_names <- attribute(field(first, "variables"), "row.names")
  frame <- with_clusters(frame, if (has_clusters(first)) first else field(x, "phase2"))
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
      "Rows with a weight of zero do not count towards n. The design does not record whether they were given that",
      "weight or were left out later."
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
  frame$designs <- structure(list(x), names = names(frame$weights))
  frame
}

# A design's first stage, as a named list: `part` is "cluster" or "strata".
first_stage <- function(x, part) {
  utils::head(columns_of(field(x, part)), 1)
}

strata_of <- function(x) {
  if (isTRUE(field(x, "has.strata"))) first_stage(x, "strata")[[1]]
}

has_clusters <- function(x) {
  units <- first_stage(x, "cluster")
  length(units) == 1 && anyDuplicated(row_pattern(strata_of(x), units[[1]])) > 0
}

# The design has its own copy of the column. The variable of that name stands for it if it divides the rows alike.
with_design_column <- function(frame, role, column, within = NULL) {
  name <- names(column)
  if (length(column[[1]]) != frame_rows(frame)) {
    return(frame)
  }
  own <- frame$variables[[name]]
  if (is.null(own) || anyNA(own) || !identical(row_pattern(within, own), row_pattern(within, column[[1]]))) {
    return(with_role(frame, role, name, row_pattern(column[[1]])))
  }
  frame$options[[role]] <- name
  frame
}

with_clusters <- function(frame, x, within = NULL) {
  if (has_clusters(x)) with_design_column(frame, "cluster", first_stage(x, "cluster"), within) else frame
}

# subset() can remove all but one of a stratum's clusters. The design remembers the others, and its rows do not.
looks_lonely <- function(x, strata) {
  sampled <- field(x, "fpc", "sampsize")
  if (is.null(strata) || NROW(sampled) != length(strata)) {
    return(FALSE)
  }
  stratum <- row_pattern(strata)
  clusters <- tabulate(stratum[!duplicated(row_pattern(strata, first_stage(x, "cluster")[[1]]))], length(strata))
  any(clusters[stratum] == 1 & as.matrix(sampled)[, 1] > 1)
}

with_sampling_units <- function(frame, x) {
  strata <- strata_of(x)
  if (looks_lonely(x, strata)) {
    return(with_clusters(frame, x))
  }
  if (!is.null(strata)) frame <- with_design_column(frame, "strata", first_stage(x, "strata"))
  frame <- with_clusters(frame, x, strata)
  sizes <- field(x, "fpc", "popsize")
  sizes <- if (is.matrix(sizes) && nrow(sizes) == frame_rows(frame)) bare(sizes[, 1])
  # With unequal chances of selection the correction differs from row to row, and only survey can use it.
  by_stratum <- !is.null(sizes) && all(is.finite(sizes), sizes == sizes[row_pattern(strata %||% (0 * sizes))])
  if (by_stratum) with_role(frame, "fpc", "population size", sizes) else frame
}

design_layout <- function(x, inside) {
  units <- bare(field(x, "cluster"))[[1]]
  if (length(units) != length(inside)) {
    return(NULL)
  }
  strata <- bare(strata_of(x))[inside]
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
  calibrated <- any(grepl("^(calibrate|rake|postStratify)", last_call(x))) || any(sampling < 0, na.rm = TRUE)
  frame <- survey_frame(x, sampling, field(x, "variables"), calibrated)
  frame$facts <- c(
    frame$facts,
    Calibrated = if (calibrated) "yes" else "not recorded in a replicate design",
    Trimmed = if ("trimWeights" %in% last_call(x)) "yes",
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
  frame$designs <- list()
  frame$notes <- c(frame$notes, paste(
    "Each set is one replicate's weights. The spread of their Kish's ESS is no design-based result: it gives neither",
    "an estimate's error nor the effective size of the design."
  ))
  frame$objection <- list(given = c("outcome", design_options), message = paste(
    "With {{weight=replicates}} each replicate is a set of weights, which gives no design-based error. Leave out",
    "{{weight}} and name only the {{outcome}}: the design's replicates then give its error and effective size."
  ))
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
  for (name in groups) frame <- with_grouping(frame, name)
  frame
}

# srvyr's interact() stores codes, and the columns that they stand for in an attribute.
with_grouping <- function(frame, name) {
  codes <- frame$variables[[name]]
  crosswalk <- columns_of(attribute(codes, "crosswalk"))
  if (length(crosswalk) > 1) {
    columns <- take_rows(utils::head(crosswalk, -1), match(bare(codes), crosswalk[[length(crosswalk)]]))
    name <- names(columns)
    frame$variables[name] <- columns
  }
  frame$options$group <- union(frame$options[["group"]], name)
  frame
}
