# nlme() and lme(). Their stored designs and variance weights are sorted by group; their fitted values are not.

ess_integrand.lme <- function(fit, data = NULL, ...) {
  need_package("nlme")
  parts <- field(fit, "modelStruct")
  if (inherits(fit, "glmmPQL")) refuse_feature("glmmPQL", "only a quasi-likelihood", "Refit with glmer(), or write")
  if (!is.null(parts$corStruct)) {
    refuse_feature("nlme", paste0("a correlation structure (corStruct ", class(parts$corStruct)[1], ")"))
  }
  if (length(parts$reStruct) > 1) refuse_feature("nlme", "nested levels of grouping", "Refit with one level, or write")
  if (!is.null(call_argument(fit, "naPattern"))) refuse_feature("nlme", "an naPattern")
  sorted <- order(fit$groups[[1]])
  rows <- split(seq_along(sorted), fit$groups[[1]][sorted], drop = TRUE)
  start <- fit$coefficients$random[[1]][names(rows), , drop = FALSE]
  y <- bare(fit$fitted[sorted, 2] + fit$residuals[sorted, 2])
  linear <- !inherits(fit, "nlme")
  data <- nlme_data(fit, data)[sorted, , drop = FALSE]
  predict <- if (linear) lme_predictor(fit, data, sorted) else nlme_predictor(fit, data)
  fitted <- withCallingHandlers(
    unlist(lapply(seq_along(rows), function(i) predict(rows[[i]], start[i, , drop = FALSE]))),
    error = function(error) refuse_failed_model(error, "at the fit's own estimates")
  )
  if (!reproduces(fitted, fit$fitted[sorted, 2])) refuse_other_data()
  relative_sd <- variance_function(parts$varStruct)
  omega <- as.matrix(parts$reStruct[[1]]) * fit$sigma^2
  log_conditional <- function(i, b) {
    mean <- predict(rows[[i]], b)
    normal_log_likelihoods(y[rows[[i]]], mean, fit$sigma * relative_sd(rows[[i]], mean))
  }
  reml <- identical(fit$method, "REML")
  list(
    ids = names(rows), start = start, omega = omega, log_joint = with_normal_effects(log_conditional, omega, "nlme"),
    minus2_log_likelihood = -2 * fit$logLik, observations = length(y),
    approximation = toString(c(if (reml) "the REML criterion", if (!linear) "linearized" else if (!reml) "exact")),
    facts = class_fact(fit, "nlme"), notes = reml_note(reml)
  )
}

refuse_other_data <- function() {
  refuse(
    "The model does not give this fit's fitted values on these data. Pass the table that it was fitted on with ",
    "{{data}}, with its rows in the same order, and leave the model's functions as they were."
  )
}

# The rows that the fit used. A name in the call is looked up, and an expression is never run.
nlme_data <- function(fit, data) {
  stored <- call_argument(fit, "data")
  data <- data %||% field(fit, "data") %||% if (is.name(stored)) find_data(as.character(stored)) else stored
  if (!is.data.frame(data)) {
    refuse("This nlme fit keeps no data, and its call names none that R can find. Pass the table with {{data}}.")
  }
  data <- structure(bare(data), names = names(data), row.names = attr(data, "row.names"), class = "data.frame")
  used <- match(rownames(fit$fitted), rownames(data))
  if (anyNA(used) && nrow(data) != length(used)) refuse_other_data()
  # Row names do not survive a file.
  if (anyNA(used) || (nrow(data) == length(used) && .row_names_info(data) < 0)) data else data[used, , drop = FALSE]
}

find_data <- function(name) {
  bundled <- function(package) getNamespaceInfo(loadNamespace(package), "lazydata")[[name]]
  Find(is.data.frame, list(get0(name, globalenv()), bundled("nlme"), bundled("datasets")))
}

# A predictor gives the means of some rows for one draw after another.
lme_predictor <- function(fit, data, sorted) {
  random <- fit$modelStruct$reStruct
  used <- all.vars(nlme::asOneFormula(stats::formula(random)))
  if (!all(used %in% names(data))) refuse_other_data()
  z <- stats::model.matrix(random, droplevels(data), fit$contrasts[intersect(names(fit$contrasts), used)])
  fixed <- bare(fit$fitted[sorted, 1])
  function(rows, b) fixed[rows] + tcrossprod(z[rows, , drop = FALSE], b)
}

nlme_predictor <- function(fit, data) {
  formula <- call_argument(fit, "model")
  if (is.name(formula)) formula <- get0(as.character(formula), globalenv())
  if (!is_formula(formula)) {
    refuse("This nlme fit's call does not hold its model's formula. Refit with the formula written in the call.")
  }
  home <- environment(formula) %||% globalenv()
  model <- formula[[3]]
  columns <- as.list(data)[setdiff(intersect(all.vars(model), names(data)), names(fit$plist))]
  # nlme's own self-starting models are found even if the package is not attached.
  absent <- Filter(function(name) !exists(name, home), intersect(all.names(model), getNamespaceExports("nlme")))
  home <- list2env(mget(absent, asNamespace("nlme")), parent = home)
  parameters <- Map(nlme_parameter, fit$plist, names(fit$plist), MoreArgs = list(fit = fit, n = nrow(data)))
  # Given bare names, a self-starting model would also compute its gradient.
  bracketed <- Map(function(name) call("(", as.name(name)), names(parameters))
  if (is.call(model) && inherits(get0(deparse(model[[1]])[1], home), "selfStart")) {
    model <- do.call(substitute, list(model, bracketed))
  }
  repeated <- row_repeater(columns)
  function(rows, b) {
    values <- c(
      repeated(rows, nrow(b)),
      lapply(parameters, function(p) bare(p$fixed[rows] + tcrossprod(p$z[rows, , drop = FALSE], b)))
    )
    bare(eval(model, values, home))
  }
}

# A parameter is fixed + z %*% b. In `plist`, TRUE stands for an intercept and FALSE for nothing.
nlme_parameter <- function(designs, name, fit, n) {
  design <- function(x) if (is.list(x)) do.call(cbind, lapply(x, design)) else if (is.logical(x)) matrix(x, n) else x
  z <- matrix(0, n, ncol(fit$coefficients$random[[1]]))
  effects <- unlist(fit$map$rmapRel[[1]][[name]])
  if (length(effects) > 0) z[, effects] <- design(designs$random[[1]])
  beta <- if (isFALSE(designs$fixed)) 0 else fit$coefficients$fixed[fit$map$fmap[[name]]]
  list(fixed = c(design(designs$fixed) %*% beta), z = z)
}

# Gives the residual SD over sigma. Where that depends on the fitted value, it follows each draw's own.
variance_function <- function(variance) {
  if (is.null(variance)) {
    return(function(rows, mean) 1)
  }
  kind <- class(variance)[1]
  if (kind == "varComb") {
    factors <- lapply(variance, variance_function)
    return(function(rows, mean) Reduce(`*`, lapply(factors, function(factor) factor(rows, mean))))
  }
  form <- attribute(variance, "formula")
  if (!"." %in% all.vars(form)) {
    fixed <- 1 / bare(nlme::varWeights(variance))
    return(function(rows, mean) fixed[rows])
  }
  covariate <- nlme::getCovariateFormula(form)[[2]]
  shape <- switch(kind,
    varPower = function(p, mean) abs(mean)^p[1, ],
    varExp = function(p, mean) exp(p[1, ] * mean),
    varConstPower = function(p, mean) p[1, ] + abs(mean)^p[2, ],
    varConstProp = function(p, mean) sqrt(p[1, ]^2 + p[2, ]^2 * mean^2)
  )
  if (is.null(shape) || !identical(covariate, quote(fitted(.)))) {
    refuse_feature("nlme", paste0("the variance function ", kind, " of ", deparse(covariate)[1]))
  }
  values <- stats::coef(variance, unconstrained = FALSE, allCoef = TRUE)
  values <- if (kind %in% c("varPower", "varExp")) rbind(values) else as.matrix(values)
  strata <- attribute(variance, "groups")
  strata <- if (!is.null(strata)) match(as.character(strata), colnames(values))
  values <- unname(values)
  function(rows, mean) shape(values[, strata[rows] %||% 1, drop = FALSE], c(mean))
}
