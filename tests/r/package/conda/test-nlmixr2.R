theo <- subset(nlmixr2data::theo_sd, EVID != 0 | TIME > 0)
theo$ID <- 100 - theo$ID

one_compartment <- function() {
  ini({
    tka <- 0.45
    tcl <- 1
    tv <- fix(3.45)
    by_weight <- 0.3
    eta.ka + eta.cl ~ c(0.4, 0.02, 0.07)
    add.sd <- 0.7
  })
  model({
    ka <- exp(tka + eta.ka)
    cl <- exp(tcl + by_weight * log(WT / 70) + eta.cl)
    v <- exp(tv)
    d / dt(depot) <- -ka * depot
    d / dt(central) <- ka * depot - cl / v * central
    cp <- central / v
    cp ~ add(add.sd)
  })
}

quietly <- function(code) suppressMessages(suppressWarnings(code))
with_error <- function(error) quietly(eval(bquote(rxode2::model(one_compartment, .(substitute(error))))))
as_given <- list(print = 0, maxOuterIterations = 0, covMethod = "")
fit_of <- function(model, data = theo, est = "focei", control = as_given) {
  capture.output(fit <- quietly(nlmixr2est::nlmixr2(model, data, est, control)))
  fit
}

truth <- function(fit, log_density, data = theo) {
  theta <- fit$theta
  data$dose <- ave(data$AMT, data$ID, FUN = max)
  quadrature(data[data$EVID == 0, ], "ID", fit$omega, step = 0.06, function(row, b) {
    k <- exp(theta[["tcl"]] + theta[["by_weight"]] * log(row$WT / 70) + b[, 2] - 3.45)
    log_density(row$DV, oral(row$dose, row$TIME, exp(theta[["tka"]] + b[, 1]), k, exp(3.45)), theta)
  })
}
additive <- function(y, mean, theta) dnorm(y, mean, theta[["add.sd"]], log = TRUE)

test_that("differential equations with a covariate give the likelihood by quadrature", {
  fit <- fit_of(one_compartment)
  expect_likelihood(fit, truth(fit, additive))
  expect_likelihood(fit, truth(fit, additive), proposal = "own")
  expect_match(told(fit), sprintf("%.2f, by FOCEi", -2 * logLik(fit)), fixed = TRUE)
  expect_identical(levels(as.data.frame(ess_weights(fit, n_draws = 2))$individual), levels(fit$ID))

  saveRDS(fit, "fit.rds")
  expect_identical(system2(Sys.which("essreport"), "report fit.rds -o file.json", stdout = FALSE), 0L)
  ess_report(fit, "live.json")
  expect_identical(jsonlite::read_json("file.json")$tables, jsonlite::read_json("live.json")$tables)
})

test_that("a fit by SAEM is read", {
  fit <- fit_of(one_compartment, est = "saem", control = list(print = 0, nBurn = 30, nEm = 30))
  expect_likelihood(fit, truth(fit, additive))
})

test_that("error models and transforms give the density of the response itself", {
  gaps <- theo
  gaps$EVID[c(5, 40)] <- 2
  fit <- fit_of(rxode2::ini(with_error(cp ~ add(add.sd) + prop(prop.sd)), prop.sd = 0.1), gaps)
  expect_likelihood(fit, truth(fit, function(y, mean, theta) dnorm(y, mean, sqrt(0.49 + mean^2 / 100), TRUE), gaps))
  fit <- fit_of(rxode2::ini(with_error(cp ~ lnorm(add.sd)), add.sd = 0.2))
  expect_likelihood(fit, truth(fit, function(y, mean, theta) dlnorm(y, log(mean), 0.2, TRUE)))
  fit <- fit_of(rxode2::ini(with_error(cp ~ add(add.sd) + boxCox(lambda)), lambda = 0.5))
  by_roots <- function(y, mean, theta) dnorm(2 * sqrt(y), 2 * sqrt(mean), 0.7, TRUE) - log(y) / 2
  expect_likelihood(fit, truth(fit, by_roots))
})

test_that("each of several endpoints has its own error model", {
  with_effect <- function() {
    ini({
      eta.cl ~ 0.07
      eta.top ~ 0.1
      add.sd <- 0.7
      effect.sd <- 0.2
    })
    model({
      d / dt(depot) <- -1.5 * depot
      d / dt(central) <- 1.5 * depot - exp(eta.cl - 2.45) * central
      cp <- central / 30
      effect <- exp(2 + eta.top) * (1 + cp)
      cp ~ add(add.sd)
      effect ~ lnorm(effect.sd)
    })
  }
  # The first individual has no effect measured. The others have some with a concentration, and some later.
  effects <- theo[theo$EVID == 0 & theo$ID != 99, ][c(TRUE, FALSE, TRUE), ]
  effects <- transform(effects, DVID = 2, DV = 7 * (1 + DV) * exp(sin(seq_along(DV)) / 4), TIME = TIME + (DV > 5) / 10)
  both <- rbind(effects, transform(theo, DVID = 1))
  both <- both[order(both$ID, both$TIME), names(both) != "CMT"]
  fit <- fit_of(with_effect, both)
  both$dose <- ave(both$AMT, both$ID, FUN = max)
  expect_likelihood(fit, quadrature(both[both$EVID == 0, ], "ID", diag(c(0.07, 0.1)), step = 0.06, function(row, b) {
    cp <- oral(row$dose, row$TIME, 1.5, exp(b[, 1] - 2.45), 30)
    if (row$DVID == 1) dnorm(row$DV, cp, 0.7, TRUE) else dlnorm(row$DV, 2 + b[, 2] + log(1 + cp), 0.2, TRUE)
  }))
})

test_that("what is not handled is refused by name", {
  censored <- transform(theo, CENS = as.integer(EVID == 0 & DV < 1))
  expect_refusal(ess_weights(fit_of(one_compartment, censored)), "censored observations")
  expect_refusal(ess_weights(fit_of(with_error(cp ~ add(add.sd) + yeoJohnson(lambda)))), "'yeoJohnson'")
  expect_refusal(ess_weights(fit_of(with_error(cp ~ add(add.sd) + dt(nu)))), "the distribution 't'")
})
