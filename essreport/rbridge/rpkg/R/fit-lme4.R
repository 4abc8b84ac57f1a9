# lmer() and glmer(), read from their slots. The effects are spherical, so a singular fit needs nothing special.

ess_integrand.lmerMod <- function(fit, data = NULL, ...) {
  refuse_data(data, "lme4")
  groups <- attribute(fit, "flist")
  if (length(groups) > 1) {
    refuse_feature("lme4", "several grouping factors (nested or crossed)", "Refit with one, or write")
  }
  predictors <- attribute(fit, "pp", ".xData")
  response <- attribute(fit, "resp", ".xData")
  dims <- attribute(fit, "devcomp")$dims
  numbers <- attribute(fit, "devcomp")$cmp
  linear <- dims[["GLMM"]] == 0
  reml <- dims[["REML"]] > 0
  sigma <- if (linear) numbers[[if (reml) "sigmaREML" else "sigmaML"]] else 1
  design <- lme4_design(fit, predictors)
  z <- design$z * sigma
  start <- design$u / sigma
  fixed <- c(predictors$X %*% attribute(fit, "beta")) + response$offset
  log_likelihoods <- if (linear) lmer_likelihood(response, sigma) else glmer_likelihood(response)
  eta <- fixed + rowSums(z * start[bare(groups[[1]]), , drop = FALSE])
  if (!reproduces(if (linear) eta else response$family$linkinv(eta), response$mu, 1e-3)) {
    refuse_feature("lme4", "fitted values that its design and estimates do not give", "Refit it, or write")
  }
  rows <- split(seq_along(fixed), groups[[1]])
  log_conditional <- function(i, b) {
    used <- rows[[i]][response$weights[rows[[i]]] > 0]
    if (length(used) == 0) 0 else log_likelihoods(used, fixed[used] + tcrossprod(z[used, , drop = FALSE], b))
  }
  omega <- diag(ncol(z))
  list(
    ids = names(rows), start = start, omega = omega, log_joint = with_normal_effects(log_conditional, omega, "lme4"),
    minus2_log_likelihood = numbers[[if (reml) "REML" else "dev"]], observations = length(fixed),
    approximation = lme4_approximation(dims), converged = field(attribute(fit, "optinfo"), "conv", "opt") == 0,
    facts = class_fact(fit, "lme4"),
    notes = c(
      reml_note(reml),
      if (ncol(z) > 1) "The effects are lme4's spherical ones: each leaves out what those before it explain."
    )
  )
}

ess_integrand.lmerModLmerTest <- ess_integrand.lmerMod

ess_integrand.glmerMod <- ess_integrand.lmerMod

ess_integrand.nlmerMod <- function(fit, data = NULL, ...) {
  refuse_feature("lme4", "a nonlinear model (nlmer)", "Refit with nlme(), or write")
}

lme4_approximation <- function(dims) {
  if (dims[["GLMM"]] == 0) {
    return(if (dims[["REML"]] > 0) "the REML criterion" else "exact")
  }
  if (dims[["nAGQ"]] <= 1) {
    return("by the Laplace approximation")
  }
  paste("by adaptive quadrature with", dims[["nAGQ"]], "points, less the saturated model's, which lme4 leaves out")
}

# lme4 orders the effects by term, then by individual. `z` is Z Lambda, with a column for each effect of an individual.
lme4_design <- function(fit, predictors) {
  terms <- attribute(fit, "cnms")
  people <- nlevels(attribute(fit, "flist")[[1]])
  widths <- lengths(terms)
  effect <- unlist(Map(function(width, last) rep(last - width + seq_len(width), people), widths, cumsum(widths)))
  person <- unlist(lapply(widths, function(width) rep(seq_len(people), each = width)))
  z <- matrix(0, nrow(predictors$X), sum(widths))
  entries <- sparse_entries(predictors$Zt)
  z[cbind(entries$column, effect[entries$row])] <- entries$value
  lambda <- matrix(0, sum(widths), sum(widths))
  entries <- sparse_entries(predictors$Lambdat)
  lambda[cbind(effect[entries$column], effect[entries$row])] <- entries$value
  u <- matrix(0, people, sum(widths), dimnames = list(NULL, make.unique(unlist(terms, use.names = FALSE), " ")))
  u[cbind(person, effect)] <- attribute(fit, "u")
  list(z = z %*% lambda, u = u)
}

sparse_entries <- function(x) {
  counts <- diff(attribute(x, "p"))
  list(row = attribute(x, "i") + 1, column = rep(seq_along(counts), counts), value = attribute(x, "x"))
}

lmer_likelihood <- function(response, sigma) {
  y <- response$y
  sd <- sigma / sqrt(response$weights)
  function(rows, eta) normal_log_likelihoods(y[rows], eta, sd[rows])
}

glmer_likelihood <- function(response) {
  family <- response$family
  y <- response$y
  weights <- response$weights
  if (family$family == "binomial") {
    # As in glm(): the weights are the trials, unless the response has two columns.
    trials <- if (any(response$n > 1)) response$n else weights
    weights <- weights / trials
    y <- y * trials
  }
  counts <- c(y, if (family$family == "binomial") trials)
  size <- if (startsWith(family$family, "Negative Binomial")) environment(family$variance)$.Theta
  density <- switch(if (is.null(size)) family$family else "negative binomial",
    binomial = function(rows, mean) stats::dbinom(y[rows], round(trials[rows]), mean, log = TRUE),
    poisson = function(rows, mean) stats::dpois(y[rows], mean, log = TRUE),
    "negative binomial" = function(rows, mean) stats::dnbinom(y[rows], size, mu = mean, log = TRUE),
    refuse_feature("lme4", paste("the family", family$family), "Use a binomial, Poisson or negative binomial, or write")
  )
  if (any(abs(counts - round(counts)) > 1e-6)) refuse_feature("lme4", "counts or trials that are not whole numbers")
  y <- round(y)
  function(rows, eta) colSums(matrix(weights[rows] * density(rows, family$linkinv(c(eta))), length(rows)))
}
