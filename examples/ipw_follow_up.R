# Stabilized treatment and censoring weights over follow-up, for a simulated cohort.
# With the ipw package, pass its results instead: ess_report(treatment, file, data = cohort, multiply_by = censoring).
library(essreport)

set.seed(1)
cohort <- do.call(rbind, lapply(1:400, function(patient) {
  severity <- cumsum(rnorm(6, sd = 0.6))
  visits <- data.frame(
    patient,
    month = seq(0, 15, by = 3),
    severity,
    treated = rbinom(6, 1, plogis(severity)),
    leaves = rbinom(6, 1, plogis(severity - 2.5))
  )
  visits[seq_len(match(1, visits$leaves, nomatch = 6)), ]
}))

chance_of <- function(formula, value) {
  dbinom(value, 1, fitted(glm(formula, binomial, cohort)))
}
cohort$treatment <- chance_of(treated ~ month, cohort$treated) / chance_of(treated ~ month + severity, cohort$treated)
cohort$censoring <- chance_of(leaves ~ month, 0) / chance_of(leaves ~ month + severity, 0)

result <- ess_report(
  cohort, "ipw-follow-up.html",
  weight = ~treatment, multiply_by = ~censoring, cumulate = TRUE, stabilized = TRUE,
  id = ~patient, time = ~month, group = ~treated, covariates = ~severity,
  inclusion = "Patients who attended the visit."
)
subset(result$cells, is.na(group), c(set, time, n, ess))
