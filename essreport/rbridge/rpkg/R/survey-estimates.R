# A design knows more than its columns: calibration, later stages, two phases, its replicates' factors.
# So the survey package gives each mean's error. Python checks that the means are those of the rows.

design_options <- c("strata", "cluster", "fpc", "replicates", "replicate_scale")

refuse_second_design <- function(frame, given) {
  twice <- intersect(design_options, names(given))
  if (length(frame$designs) > 0 && length(twice) > 0) {
    refuse(
      "The design is given twice: by the survey design itself, and by {{", twice[1], "}}. Leave out that option, ",
      "or pass the design's table in place of the design."
    )
  }
  if (isTRUE(frame$traits$survey) && is.null(frame$designs) && !is.null(given[["outcome"]]) && length(twice) == 0) {
    refuse("The error of an {{outcome}} needs the survey's design. Pass the design itself, not a model fitted on it.")
  }
}

# `frame` is settled, and `data` is the user's table if R has it.
with_design_estimates <- function(frame, given, data) {
  if (length(frame$designs) == 0 || length(given[["outcome"]]) == 0) {
    return(frame)
  }
  refuse_beyond_design(given)
  roles <- utils::modifyList(frame$options, given[intersect(c("group", "outcome", "subset"), names(given))])
  if (is_formula(roles[["subset"]])) roles$subset <- frame$options[["subset"]]
  columns <- design_columns(frame, roles, given, data)
  if (is.null(columns)) {
    return(frame) # Python says which column is lacking, and offers the nearest.
  }
  require_survey()
  before <- options(survey.lonely.psu = lonely_rule())
  on.exit(options(before))
  terms <- do.call(c, unname(Map(outcome_terms, names(columns$outcome), columns$outcome)))
  groups <- crossed_labels(columns$group)
  sets <- set_of_rows(frame)
  names <- if (is.null(sets)) names(frame$weights) else levels(droplevels(sets))
  frame$traits$estimates <- do.call(c, lapply(names, function(name) {
    rows <- if (is.null(sets)) TRUE else sets == name
    weights <- frame$weights[[if (is.null(sets)) name else 1]][rows]
    sample <- list(design = plain_design(frame$designs[[name]]), weights = weights, groups = groups[rows])
    sample$inside <- weights != 0 & rep_len(columns$kept, frame_rows(frame))[rows]
    set <- if (length(names) > 1) name
    do.call(c, lapply(terms, function(term) {
      lapply(term_estimates(sample, term$values[rows]), c, list(set = set), term[c("outcome", "level")])
    }))
  }))
  frame$traits$estimated_by <- paste("R's survey package, version", getNamespaceVersion("survey"))
  frame$facts <- c(frame$facts, lonely_fact(frame$designs[[1]]))
  frame
}

refuse_beyond_design <- function(given) {
  for (name in intersect(factor_options, names(given))) {
    refuse(
      "The design gives the error of an {{outcome}} only for its own weights. Put the factor of {{", name,
      "}} into the design, or pass its table with {{strata}} and {{cluster}}."
    )
  }
  for (name in intersect(c("time", "stop", "set"), names(given))) {
    refuse(
      "The design gives the error of an {{outcome}} for the whole sample and its domains. Name the domains with ",
      "{{group}} and leave out {{", name, "}}, or pass the design's table with {{strata}} and {{cluster}}."
    )
  }
}

require_survey <- function() {
  if (!requireNamespace("survey", quietly = TRUE)) {
    refuse(
      "The error of an {{outcome}} in a survey design comes from the R package survey, which is not installed. ",
      "Run install.packages(\"survey\") in R, or leave out {{outcome}}."
    )
  }
}

# The user's own rule, unless that is survey's default, which is to stop.
lonely_rule <- function() {
  rule <- getOption("survey.lonely.psu", "fail")
  if (rule == "fail") "adjust" else rule
}

lonely_fact <- function(design) {
  lonely <- any(field(design, "fpc", "sampsize") == 1)
  if (lonely) c("Strata with one unit" = paste("survey.lonely.psu =", lonely_rule()))
}

# Without its wrappers, whose packages may be absent, and without its variables, which each subset would copy.
plain_design <- function(x) {
  wrappers <- c("grouped_svy", "tbl_svy", "DBIsvydesign", "ODBCsvydesign", "DBIrepdesign")
  oldClass(x) <- setdiff(oldClass(x), wrappers)
  rows <- length(unlist(field(x, "prob") %||% field(x, "pweights")))
  if (inherits(x, c("twophase", "twophase2"))) x else replace_fields(x, variables = data.frame(row = seq_len(rows)))
}

# Records for the whole sample, each domain, and the difference where there are two.
term_estimates <- function(sample, values) {
  known <- sample$inside & !is.na(values)
  values[!known] <- 0
  labels <- unique(sample$groups[known])
  domains <- lapply(labels, function(label) known & sample$groups == label)
  records <- Map(function(label, rows) {
    c(list(group = label), domain_mean(sample$design, values, rows))
  }, c(list(NULL), labels), c(list(known), domains))
  arms <- which(labels != "(missing)")
  if (length(arms) == 2) {
    difference <- mean_difference(sample$design, sample$weights, values, domains[arms])
    records <- c(records, list(c(list(group = labels[arms[1]], less_group = labels[arms[2]]), difference)))
  }
  if (any(known)) unname(records)
}

# survey warns of each replicate that leaves a domain empty, and then does without it.
from_survey <- function(code) {
  tryCatch(suppressWarnings(code), error = function(error) {
    refuse(
      "The survey package could not estimate the {{outcome}} from this design: ", conditionMessage(error),
      ". Check that svymean() works on the design and its domains."
    )
  })
}

domain_mean <- function(design, values, rows) {
  if (!any(rows)) {
    return(NULL)
  }
  from_survey({
    # `[` has no public method for every kind of design.
    domain <- if (all(rows)) design else do.call(subset, list(design, rows))
    # Some designs drop the other rows, and some keep them with weight zero.
    if (NROW(stats::weights(domain, "sampling")) < length(rows)) values <- values[rows]
    mean <- survey::svymean(cbind(values), domain)
    list(estimate = as.vector(stats::coef(mean)), se = standard_error(mean), df = survey::degf(domain))
  })
}

standard_error <- function(statistic) {
  variance <- as.vector(stats::vcov(statistic))
  if (is.finite(variance) && variance >= 0) sqrt(variance)
}

# The coefficient of svyglm(y ~ group), which itself takes no negative weights.
mean_difference <- function(design, weights, values, arms) {
  mean_in <- function(rows, weights) sum(weights[rows] * values[rows]) / sum(weights[rows])
  difference <- function(weights, ...) mean_in(arms[[1]], weights) - mean_in(arms[[2]], weights)
  influence <- function(rows) rows * (values - mean_in(rows, weights)) / sum(weights[rows])
  statistic <- from_survey(if (inherits(design, "svyrep.design")) {
    survey::withReplicates(design, difference)
  } else {
    survey::svytotal(cbind(influence(arms[[1]]) - influence(arms[[2]])), design)
  })
  list(estimate = difference(weights), se = standard_error(statistic))
}
