# One observation with SD 1 around an effect with SD 2, so that y is normal with variance 5.
toy <- function(y = c(-1, 0.5, 4), ...) structure(list(y = y, changes = list(...)), class = "toy")
registerS3method("ess_integrand", "toy", envir = asNamespace("essreport"), function(fit, ...) {
  integrand <- list(
    ids = paste0("secret", seq_along(fit$y)), start = cbind(eta = 0 * fit$y), omega = matrix(4),
    log_joint = function(i, b) dnorm(fit$y[i], b[, "eta"], log = TRUE) + dnorm(b[, "eta"], 0, 2, log = TRUE),
    own = function(i) list(centre = fit$y[i], scale = matrix(2), df = 6)
  )
  modifyList(integrand, fit$changes)
})
exact <- -2 * sum(dnorm(toy()$y, 0, sqrt(5), log = TRUE))

test_that("every proposal gives the exact likelihood", {
  for (proposal in c("t", "normal", "prior", "own")) expect_likelihood(toy(), exact, proposal = proposal)
  expect_likelihood(toy(omega = NULL), exact)
})

test_that("the mode and curvature are found at any scale, and from far away", {
  covariance <- matrix(c(1e-8, 0.09, 0.09, 1e6), 2)
  inverse <- chol2inv(chol(covariance))
  narrow <- function(i, b) -mahalanobis(b, c(3, -5000), inverse, TRUE) / 2 - log(2 * pi) - log(det(covariance)) / 2
  fit <- toy(1, start = cbind(a = 0, b = 0), omega = NULL, log_joint = narrow)
  expect_likelihood(fit, 0, proposal = "normal", most = 1e-3)
})

test_that("the seed fixes the draws, and the user's generator is left as it was", {
  first <- ess_weights(toy())
  on.exit(RNGkind("default", "default"))
  set.seed(9, "Wichmann-Hill", "Box-Muller")
  before <- .Random.seed
  expect_identical(ess_weights(toy()), first)
  expect_false(identical(ess_weights(toy(), seed = 2)$weights, first$weights))
  expect_refusal(ess_weights(toy(log_joint = function(i, b) stop("no"))), "position 1")
  expect_identical(.Random.seed, before)
  rm(".Random.seed", envir = globalenv())
  ess_weights(toy())
  expect_false(exists(".Random.seed", globalenv()))
  expect_identical(RNGkind()[1:2], c("Wichmann-Hill", "Box-Muller"))
})

test_that("proposals and models become sets, with the effects that they share", {
  frame <- ess_weights(toy(), proposal = c("prior", "t"), n_draws = 2500)
  expect_identical(frame$options[c("id", "draw", "set", "sets_are", "effects")], list(
    id = "individual", draw = "draw", set = "proposal", sets_are = "proposals", effects = "eta"
  ))
  draws <- as.data.frame(frame)
  expect_identical(draws$draw, rep(1:2500, 6))
  prior <- draws[draws$proposal == "prior", ]
  expect_equal(prior[["log weight"]], dnorm(toy()$y[prior$individual], prior$eta, log = TRUE))

  standard <- function(i, b) rowSums(dnorm(b, log = TRUE))
  wider <- toy(start = cbind(Draw = 1:3, eta = 0), omega = NULL, log_joint = standard)
  expect_identical(ess_weights(wider)$options$effects, c("Draw effect", "eta"))
  expect_identical(ess_weights(list(a = wider, b = toy()))$options$effects, "eta")
  result <- ess_diagnose(list(base = toy(), wider = wider))
  expect_identical(as.character(result$likelihood$set), c("base", "wider"))
  expect_lt(max(abs(result$likelihood$minus2_log_likelihood - c(exact, 0))), 0.2)
  expect_identical(result$provenance$options$sets_are, "models")
  expect_match(told(list(a = toy(observations = 3), b = toy(observations = 4))), "cannot be compared")
})

test_that("failed draws, a missing mode and a fit that did not converge are told", {
  half <- toy(1, start = cbind(eta = 1), log_joint = function(i, b) dnorm(b[, 1], log = TRUE) + 0 * sqrt(b[, 1]))
  expect_likelihood(half, -2 * log(0.5))
  expect_match(told(half), "Draws at which the model failed: [1-9]")
  expect_true(is.finite(ess_diagnose(half)$likelihood$minus2_log_likelihood))
  expect_match(told(toy(log_joint = function(i, b) 0 * b[, 1])), "Individuals with no mode found: 3")
  expect_match(told(toy(converged = FALSE)), "Converged: no")
})

test_that("a long run shows its progress, and a short one does not", {
  on.exit(options(essreport.progress = NULL))
  options(essreport.progress = TRUE)
  slow <- toy(log_joint = function(i, b) c(Sys.sleep(0.5), -b^2))
  expect_match(tail(capture_messages(ess_weights(slow, proposal = "prior")), 1), "100%\n")
  expect_silent(ess_weights(toy(), n_draws = 10))
})

test_that("a faulty method is told what to return, with no id", {
  expect_refusal(ess_weights(toy(ids = c(1, 1, 2))), "`ids`")
  expect_refusal(ess_weights(toy(start = matrix(0, 3))), "a name for each column")
  expect_refusal(ess_weights(toy(omega = matrix(-1))), "`omega`")
  expect_refusal(ess_weights(toy(omgea = 1)), "no field 'omgea'")
  expect_refusal(ess_weights(toy(log_joint = function(i, b) 1)), "one number for each row")
  expect_refusal(ess_weights(toy(log_joint = function(i, b) -b^2 + log(2 - i))), "individual in position 2")
  expect_refusal(ess_weights(toy(own = function(i) list(centre = 0)), proposal = "own"), "position 1")
  expect_refusal(ess_weights(toy(omega = NULL), proposal = "prior"), "needs `omega`")
})

test_that("options that do not fit are refused", {
  expect_refusal(ess_diagnose(toy(), n_draws = 1), "`n_draws`")
  expect_refusal(ess_diagnose(toy(), seed = 1.5), "`seed`")
  expect_refusal(ess_diagnose(toy(), proposal = "laplace"), "'normal'")
  expect_refusal(ess_diagnose(toy(), id = ~eta), "leave out `id`")
  expect_refusal(ess_diagnose(toy(), kind = "weights"), "leave out `kind`")
  expect_refusal(ess_diagnose(toy(), data = "data.xlsx"), ".csv file")
  expect_refusal(ess_diagnose(1:3, multiply_by = toy()), "cannot be a factor")
  expect_refusal(ess_diagnose(list(toy(), toy())), "a name of its own")
  expect_refusal(ess_diagnose(list(a = toy(), b = lm(1 ~ 1))), "Model 'b': essreport does not know")
  expect_refusal(ess_diagnose(list(a = toy(), b = toy()), proposal = c("t", "own")), "either models or proposals")
  for (option in list(list(n_draws = 10), list(proposal = "t"), list(seed = 0))) {
    expect_refusal(do.call(ess_diagnose, c(list(1:3), option)), names(option))
  }
})

test_that("a slip in an option or an output is refused before the model is run", {
  unrun <- toy(log_joint = function(i, b) stop("The model ran."))
  saveRDS(unrun, "unrun.rds")
  expect_refusal(ess_diagnose(unrun, ndraws = 10), "Did you mean 'n_draws'?")
  expect_refusal(ess_diagnose("unrun.rds", target_mcse = 0), "above 0")
  expect_refusal(ess_report(list(a = unrun), "a.html", titel = "A"), "Did you mean 'title'?")
  expect_refusal(ess_report(unrun, "a.txt"), "format of 'a.txt'")
  expect_refusal(ess_report(unrun, "unrun.rds/a.html"), "Cannot write")
})
