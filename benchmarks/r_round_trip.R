# Usage: Rscript benchmarks/r_round_trip.R [ROWS], after `essreport install-r`.
# Times a data frame's way from R to ess_diagnose() and back. The target is 2 s for 1e6, the start of Python included.
library(essreport)

rows <- as.numeric(c(commandArgs(trailingOnly = TRUE), 1e6)[1])
people <- rows / 20
set.seed(1)
cohort <- data.frame(
  patient = rep(seq_len(people), each = 20),
  visit = rep(1:20, people),
  arm = factor(rep(sample(c("placebo", "drug"), people, TRUE), each = 20)),
  sw = rlnorm(rows, sdlog = 0.5)
)
frames <- list(
  "integer ids, sorted" = cohort,
  "text ids, shuffled" = transform(cohort, patient = sprintf("P%07d", patient))[sample(rows), ]
)

for (name in names(frames)) {
  diagnose <- function() ess_diagnose(frames[[name]], weight = ~sw, id = ~patient, time = ~visit, group = ~arm)
  first_visit <- cohort$sw[cohort$visit == 1]
  pooled <- subset(diagnose()$cells, is.na(group))
  stopifnot(all.equal(pooled$ess[1], sum(first_visit)^2 / sum(first_visit^2)))
  median_of <- function(keep) {
    options(essreport.keep_python = keep)
    diagnose()
    median(replicate(5, system.time(diagnose())[["elapsed"]]))
  }
  times <- sprintf("%.2f s with the start of Python, %.2f s once it runs", median_of(FALSE), median_of(TRUE))
  cat(sprintf("%-20s %.0f rows: %s\n", name, rows, times))
}
