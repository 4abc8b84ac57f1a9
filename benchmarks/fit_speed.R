# essreport's sampler against saemix's llis.saemix(), on one fit and with as many draws.
library(essreport)
if (!suppressPackageStartupMessages(suppressWarnings(require(saemix, quietly = TRUE)))) {
  cat("Not run: it needs the R package saemix.\n")
  quit()
}

oral <- function(psi, id, x) {
  ka <- psi[id, 1]
  volume <- psi[id, 2]
  k <- psi[id, 3] / volume
  x[, 1] * ka / (volume * (ka - k)) * (exp(-k * x[, 2]) - exp(-ka * x[, 2]))
}

# The theophylline study, several times over.
fit_of <- function(copies, draws) {
  data("theo.saemix", package = "saemix", envir = environment())
  table <- theo.saemix[rep(seq_len(nrow(theo.saemix)), copies), ]
  table$Id <- table$Id + 12 * rep(seq_len(copies) - 1, each = nrow(theo.saemix))
  file <- tempfile()
  write.table(table, file, row.names = FALSE)
  data <- saemixData(file, TRUE, " ", NA, "Id", c("Dose", "Time"), "Concentration", verbose = FALSE)
  model <- saemixModel(oral, rbind(c(ka = 1, V = 20, CL = 0.5)), transform.par = c(1, 1, 1), verbose = FALSE)
  quiet <- list(save = FALSE, save.graphs = FALSE, print = FALSE, displayProgress = FALSE)
  saemix(model, data, c(quiet, map = FALSE, fim = FALSE, ll.is = FALSE, nmc.is = draws))
}

for (size in list(c(1, 1000), c(1, 5000), c(10, 1000), c(10, 5000), c(50, 5000))) {
  fit <- fit_of(size[1], size[2])
  work <- list(
    saemix = function() llis.saemix(fit),
    sampler = function() ess_weights(fit, n_draws = size[2]),
    diagnostics = function() ess_diagnose(fit, n_draws = size[2])
  )
  # The warm-up. Both must agree with quadrature; saemix states no Monte Carlo error to judge it by.
  exact <- -2 * llgq.saemix(fit)@results@ll.gq
  ours <- work$diagnostics()$likelihood
  stopifnot(abs(ours$minus2_log_likelihood - exact) < 4 * ours$mcse)
  stopifnot(abs(-2 * work$saemix()@results@ll.is / exact - 1) < 0.005)
  seconds <- replicate(5, vapply(work, function(run) system.time(run())[["elapsed"]], 0))
  seconds <- apply(seconds, 1, median)
  times <- sprintf("%s %.3f s (%.2fx)", names(work), seconds, seconds[1] / seconds)
  cat(12 * size[1], "individuals,", size[2], "draws:", toString(times), "\n")
}
