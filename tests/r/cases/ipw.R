# Objects in ipw's layout, around real models and with their environments left in.
library(survival)

visits <- do.call(rbind, lapply(1:60, function(id) {
  marker <- cumsum(rnorm(4))
  dropout <- rbinom(4, 1, plogis(marker / 2 - 1.5))
  rows <- data.frame(
    id = paste0("P", id), tstart = c(-3, 0, 3, 9), month = c(0, 3, 9, 12), marker, dropout,
    started = cummax(rbinom(4, 1, plogis(marker - 1))), taking = rbinom(4, 1, plogis(marker)), dose = rnorm(4, marker)
  )
  rows[seq_len(match(1, dropout, 4)), ]
}))
visits <- visits[sample(nrow(visits)), ]
resorted <- visits[order(visits$id, visits$month), ]
right <- as_csv(visits, "visits")
wrong <- as_csv(resorted, "resorted")

cox_chance <- function(model, rows) {
  hazard <- basehaz(model, centered = TRUE)
  step <- diff(c(0, hazard$hazard))[match(rows$month, hazard$time)]
  1 - exp(-step * predict(model, type = "risk"))
}

ipwtm <- function(exposure, family, id, timevar, type, trunc = NULL, stabilized = TRUE) {
  name <- as.character(substitute(exposure))
  sorted <- resorted
  sorted$event <- sorted[[name]]
  sorted$selvar <- as.numeric(type == "all" | ave(sorted$event, sorted$id, FUN = cumsum) - sorted$event == 0)
  used <- sorted[sorted$selvar == 1, ]
  fit <- function(terms) {
    switch(family,
      binomial = glm(reformulate(terms, "event"), binomial, sorted, subset = selvar == 1),
      survival = coxph(reformulate(terms, quote(Surv(tstart, month, event))), used, model = TRUE),
      gaussian = geepack::geeglm(reformulate(terms, "event"), data = sorted, id = match(id, id))
    )
  }
  likelihood <- function(model) {
    chance <- if (family == "survival") cox_chance(model, used) else c(fitted(model))
    own <- if (family == "gaussian") {
      dnorm(used$event, chance, sqrt(summary(model)$dispersion[1, 1]))
    } else {
      ifelse(used$event == 1 & type != "cens", chance, 1 - chance)
    }
    ave(replace(rep(1, nrow(sorted)), sorted$selvar == 1, own), sorted$id, FUN = cumprod)
  }
  models <- list(num.mod = if (stabilized) fit("1"), den.mod = fit("marker"))
  back <- match(rownames(visits), rownames(sorted))
  weights <- ((if (stabilized) likelihood(models$num.mod) else 1) / likelihood(models$den.mod))[back]
  truncated <- if (!is.null(trunc)) pmin(pmax(weights, quantile(weights, trunc)), quantile(weights, 1 - trunc))
  fields <- list(ipw.weights = weights, weights.trunc = truncated, call = match.call(), selvar = sorted$selvar[back])
  Filter(length, c(fields, models))
}

started <- ipwtm(started, "binomial", id, month, "first", trunc = 0.05)
stays <- ipwtm(dropout, "survival", id, month, "cens")
case("ipwtm on unsorted rows", started, list(data = right),
  cells = sets(started[1:2], visits$started, visits$month), says = I(c("Stabilized: yes", "5% in each tail"))
)
case("ipwtm with its data in an R file", started, list(data = saved(visits, "visits"), weight = "weights.trunc"),
  cells = cells(started$weights.trunc, visits$started, visits$month)
)
case("treatment times censoring", started,
  list(data = right, weight = "ipw.weights", multiply_by = saved(stays, "cens")),
  cells = sets(list(started[[1]] * stays[[1]], started[[1]], stays[[1]]), visits$started, visits$month)
)
years <- transform(visits, month = month / 12)
write.csv2(years, file.path(folder, "years.csv"), row.names = FALSE)
case("ipwtm with decimal commas in its data", stays,
  list(data = file.path(folder, "years.csv"), group = "started", covariates = "marker"),
  cells = cells(stays$ipw.weights, years$started, years$month)
)
covering <- visits$month == 9
case("ipwtm as interval rows", stays, list(data = right, start = "tstart", stop = "month", at = 6),
  cells = cells(stays$ipw.weights[covering], time = rep(6, sum(covering)))
)
case("a data frame times an ipwtm result", transform(visits, w = marker^2),
  list(weight = "w", time = "month", multiply_by = saved(stays, "cens")),
  cells = sets(list(visits$marker^2 * stays[[1]], visits$marker^2, stays[[1]]), time = visits$month)
)
old <- ipwtm(dropout, "binomial", id, month, "first", stabilized = FALSE)
case("dropout modelled as a first event", old, list(data = right),
  cells = cells(old$ipw.weights, time = visits$month), says = I("Stabilized: no")
)
taking <- ipwtm(taking, "binomial", id, month, "all")
case("a treatment that comes and goes", structure(taking, class = c("ipwtm", "list")), list(data = right),
  cells = cells(taking$ipw.weights, visits$taking, visits$month)
)
dosed <- ipwtm(dose, "gaussian", id, month, "all")
case("a continuous exposure", dosed, list(data = right), cells = cells(dosed$ipw.weights, time = visits$month))
case("ipwtm that cannot be checked", taking[c("ipw.weights", "call", "selvar")], list(data = right),
  cells = cells(taking$ipw.weights, visits$taking, visits$month), says = I("nothing by which to check")
)

refused("ipwtm without data", started, c("`data`", "same order"))
refused("ipwtm with fewer rows", started, paste(nrow(visits) - 1, "rows"), list(data = as_csv(visits[-1, ], "fewer")))
refused("ipwtm with re-sorted data", started, "up to the first 'started'", list(data = wrong))
refused("Cox censoring with re-sorted data", stays, "do not add up by 'month'", list(data = wrong))
refused("logistic censoring with re-sorted data", old, "do not add up", list(data = wrong))
refused("type all with re-sorted data", taking, "do not add up", list(data = wrong))
refused("a continuous exposure with re-sorted data", dosed, "do not add up", list(data = wrong))
refused("a re-sorted data frame times an ipwtm result", transform(resorted, w = 1), "do not add up",
  list(weight = "w", time = "month", multiply_by = saved(stays, "cens"))
)
refused("ipwtm cumulated twice", started, "already cumulative", list(data = right, cumulate = TRUE))
refused("a factor of another length", stays, "3 values", list(data = right, multiply_by = saved(c(1, 2, 3), "three")))

ipwpoint <- function(exposure, family, model, chance) {
  list(ipw.weights = 1 / chance, call = match.call()[1:3], den.mod = model)
}
model <- glm(treated ~ age, binomial, people)
point <- ipwpoint(treated, "binomial", model, ifelse(people$treated == 1, fitted(model), 1 - fitted(model)))
case("ipwpoint", point, cells = cells(point$ipw.weights, people$treated))
model <- nnet::multinom(dose ~ age, people, trace = FALSE)
point <- ipwpoint(dose, "multinomial", model, fitted(model)[cbind(1:120, people$dose)])
case("multinomial ipwpoint", point, cells = cells(point$ipw.weights, people$dose))
model <- MASS::polr(as.factor(dose) ~ age, people)
point <- ipwpoint(dose, "ordinal", model, fitted(model)[cbind(1:120, people$dose)])
case("ordinal ipwpoint", point, cells = cells(point$ipw.weights, people$dose))
point <- ipwpoint(age, "gaussian", glm(age ~ smoker, data = people), runif(120))
case("gaussian ipwpoint", point, cells = cells(point$ipw.weights))
