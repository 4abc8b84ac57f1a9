# What methods add to a frame: the roles of its columns, and what the object records of its models.

# Adds a column that the object implies, under a name that none of its variables has.
with_role <- function(frame, role, name, values) {
  name <- free_name(name, frame$variables)
  frame$variables[[name]] <- values
  frame$options[[role]] <- name
  frame$derived <- c(frame$derived, name)
  frame
}

# `treated` is the label of the treated group. It means something only where there are two.
with_treatment <- function(frame, values, name = NULL, treated = NULL) {
  values <- if (is.factor(values)) factor(bare(values), seq_along(levels(values)), levels(values)) else bare(values)
  labels <- label_text(unique(values[!is.na(values)]))
  if (length(labels) == 2 && isTRUE(label_text(treated) %in% labels)) frame$options$treated <- label_text(treated)
  name <- one_text(name)
  if (is.null(name) || !nzchar(name)) {
    return(with_role(frame, "group", "treatment", values))
  }
  frame$variables[[name]] <- values
  frame$options$group <- name
  frame
}

# Sampling weights that are already a factor of the weights count on both sides of balance.
with_sampling_weights <- function(frame, sampling) {
  frame$facts["Sampling weights"] <- if (varies(sampling)) "included" else "none"
  if (varies(sampling)) {
    frame$traits$sampling_weight <- free_name("sampling weight", frame$variables)
    frame$variables[[frame$traits$sampling_weight]] <- as.double(sampling)
  }
  frame
}

# The group that the weights target scales balance. Of two it follows from who is treated; of more it is `focal`.
with_estimand <- function(frame, estimand, focal = NULL) {
  estimand <- one_text(estimand)
  if (is.null(estimand)) {
    return(frame)
  }
  frame$facts["Estimand"] <- estimand
  # Balance has no scale of its own for the others, such as the ATO.
  if (estimand %in% c("ATE", "ATT", "ATC")) frame$options$estimand <- tolower(estimand)
  if (estimand %in% c("ATT", "ATC")) {
    treated <- frame$options[["treated"]]
    groups <- label_text(sort(unique(frame$variables[[frame$options[["group"]]]])))
    if (!is.null(treated)) focal <- if (estimand == "ATT") treated else setdiff(groups, treated)
    if (length(focal) == 1) frame$traits$focal <- label_text(focal)
    if (estimand == "ATT") frame$options$treated <- frame$traits$focal
  }
  frame
}

# `converged` has a flag for each model behind the weights that records one.
with_convergence <- function(frame, converged) {
  if (!all(as.logical(converged), na.rm = TRUE)) frame$traits$converged <- FALSE
  frame
}

# glm() keeps a flag. optim(), multinom() and polr() keep a code, of which 0 is success.
has_converged <- function(model) {
  code <- field(model, "convergence")
  # WeightIt keeps a list of fits for some methods, one for each group.
  if (is.null(code) && is_plain_list(model)) {
    return(unlist(lapply(model, has_converged)))
  }
  c(if (inherits(model, "glm")) as.logical(field(model, "converged")), if (is.numeric(code)) code == 0)
}

# `models` and `numerators` are each a formula or a list of them. `kind` is a word such as "Censoring".
with_models <- function(frame, kind, models, numerators = NULL) {
  formulas <- function(given) Filter(is_formula, if (is.list(given)) given else list(given))
  for (part in list(list("model", formulas(models)), list("numerator", formulas(numerators)))) {
    texts <- unique(vapply(part[[2]], code_text, ""))
    name <- paste0(kind, " ", part[[1]], if (length(texts) > 1) "s")
    if (length(texts) > 0) frame$facts[name] <- paste(texts, collapse = "; ")
  }
  # Stabilized weights leave these covariates unbalanced by design.
  unbalanced <- lapply(formulas(numerators), function(formula) all.vars(formula[[length(formula)]]))
  frame$traits$numerator <- as.list(unique(unlist(c(frame$traits$numerator, unbalanced))))
  frame
}

# A continuous treatment has no groups. Its balance is its correlation with each covariate.
with_exposure <- function(frame, values, name = NULL) {
  if (is_numbers(values) && length(values) == frame_rows(frame)) {
    frame$traits$exposure <- name %||% free_name("treatment", frame$variables)
    frame$variables[[frame$traits$exposure]] <- bare(values)
    frame$derived <- c(frame$derived, frame$traits$exposure)
  }
  frame
}
