# The work that followup.py describes, in data.table.
library(data.table)
setDTthreads(0)

kish <- function(x) sum(x)^2 / sum(x * x)

followup <- function(rows, explain = TRUE) {
  if (explain) {
    rows <- setorder(copy(rows), id, visit)
    rows[, gap := fifelse(shift(id, -1) == id, shift(visit, -1) - visit, -1L, na = -1L)]
    stopifnot(!any(rows$gap == 0L))
    rows[, `:=`(stays = gap == 1L, same = gap == 1L & shift(arm, -1) == arm, later = shift(w, -1))]
    cuts <- matrix(quantile(rows$w, c(0.01, 0.99, 0.05, 0.95, 0.1, 0.9), names = FALSE), 2)
  }
  describe <- function(w) {
    q <- quantile(w, c(0, 0.01, 0.25, 0.5, 0.75, 0.99, 1), names = FALSE)
    c(
      list(n = length(w), ess = kish(w), mean = mean(w), sd = sd(w)),
      setNames(as.list(q), c("min", "p01", "p25", "p50", "p75", "p99", "max"))
    )
  }
  explained <- function(w, later, both, id) {
    fifth <- sort(w, partial = length(w) - 4)[length(w) - 4]
    top <- which(w >= fifth)
    truncated <- lapply(1:3, function(i) kish(pmin(pmax(w, cuts[1, i]), cuts[2, i])))
    c(
      describe(w),
      list(before = kish(w[both]), after = kish(later[both]), top = list(w[top]), who = list(id[top])),
      setNames(truncated, c("t1", "t5", "t10"))
    )
  }
  if (!explain) {
    return(rbind(rows[, describe(w), keyby = .(visit, arm)], rows[, describe(w), keyby = visit], fill = TRUE))
  }
  rbind(
    rows[, explained(w, later, same, id), keyby = .(visit, arm)],
    rows[, explained(w, later, stays, id), keyby = visit],
    fill = TRUE
  )
}
