# When every row is at risk, `selvar` cannot show that the data were re-sorted. The models can: they give
# the weights again in their own, sorted order, and with them the sum of the weights at each time.

totals_by_time <- function(x, keys, type) {
  stored <- bare(field(x, "ipw.weights"))
  rows <- model_rows(field(x, "den.mod"), keys)
  factors <- lapply(c("num.mod", "den.mod"), function(name) row_likelihood(field(x, name), type))
  if (length(rows$time) != length(stored) || !all(lengths(factors) %in% c(1, length(stored)))) {
    return(NULL)
  }
  weights <- exp(stats::ave(log(factors[[1]] / factors[[2]]), rows$person, FUN = cumsum))
  # Trusted only if they are the stored weights in another order.
  if (!isTRUE(all.equal(sort(weights), sort(stored), tolerance = 1e-8))) {
    return(NULL)
  }
  bare(rowsum(weights, bare(rows$time)))
}

model_rows <- function(model, keys) {
  if (!inherits(model, "coxph")) {
    return(list(person = bare(field(model, "data", keys$id)), time = field(model, "data", keys$time)))
  }
  y <- unclass(field(model, "y"))
  if (NCOL(y) == 3) list(person = cumsum(c(TRUE, y[-1, 1] != y[-nrow(y), 2])), time = y[, 2])
}

# The probability or density of what happened in each row. For censoring it is that of staying.
row_likelihood <- function(model, type) {
  if (is.null(model)) {
    return(1)
  }
  if (inherits(model, "geeglm")) {
    residuals <- bare(field(model, "y")) - bare(field(model, "fitted.values"))
    return(stats::dnorm(residuals, sd = sqrt(bare(field(model, "geese", "gamma")))))
  }
  cox <- inherits(model, "coxph") && NCOL(field(model, "y")) == 3
  if (!cox && !inherits(model, "glm")) {
    return(NULL)
  }
  event <- if (cox) unclass(field(model, "y"))[, 3] else field(model, "y")
  chance <- if (cox) -expm1(-cox_hazard(model)) else field(model, "fitted.values")
  bare(ifelse(event == 1 & !identical(type, "cens"), chance, 1 - chance))
}

# Each row's hazard at its end, with Efron's handling of ties.
cox_hazard <- function(model) {
  y <- unclass(field(model, "y"))
  risk <- exp(bare(field(model, "linear.predictors")))
  event <- y[, 3] == 1
  times <- sort(unique(y[event, 2]))
  risk_before <- function(ends) {
    c(0, cumsum(risk[order(ends)]))[findInterval(times, sort(ends), left.open = TRUE) + 1]
  }
  in_risk_set <- risk_before(y[, 1]) - risk_before(y[, 2])
  tied <- split(risk[event], match(y[event, 2], times))
  steps <- mapply(function(total, risks) {
    sum(1 / (total - sum(risks) * (seq_along(risks) - 1) / length(risks)))
  }, in_risk_set, tied)
  risk * c(steps, 0)[match(y[, 2], times, nomatch = length(times) + 1)]
}
