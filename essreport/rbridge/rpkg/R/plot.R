# A quick look in base graphics. The appendix has the finished figures.

plot.ess_diagnostics <- function(x, what = c("ess", "ess_fraction", "n"), set = 1, ...) {
  what <- match.arg(what)
  table <- as.data.frame(x)
  sets <- unique(as.character(table$set))
  if (is.numeric(set)) set <- sets[set]
  if (!isTRUE(set %in% sets)) refuse("{{set}} is the position or the name of one of ", quoted(sets), ".")
  table <- table[table$set == set, ]
  label <- c(ess = "Effective sample size", ess_fraction = "ESS fraction", n = "Contributors")[[what]]
  if (is_importance(x) && what == "n") {
    what <- "draws"
    label <- "Draws"
  }
  if (all(is.na(table[[what]]))) refuse("No weight in this set is positive, so there is nothing to plot.")
  draw <- if (is_importance(x)) plot_individuals else if (all(is.na(table$time))) plot_groups else plot_times
  draw(table, table[[what]], label, list(...))
  invisible(x)
}

# The user's graphical parameters replace ours.
draw_with <- function(draw, given, ...) {
  do.call(draw, utils::modifyList(list(...), given))
}

from_zero <- function(values) {
  c(0, max(values, na.rm = TRUE))
}

plot_individuals <- function(table, values, label, given) {
  values <- sort(values)
  draw_with(
    function(...) graphics::plot(seq_along(values), values, ...), given,
    xlab = "Individuals, lowest first", ylab = label, ylim = from_zero(values), pch = 16, las = 1
  )
}

plot_groups <- function(table, values, label, given) {
  draw_with(
    function(...) graphics::dotchart(rev(values), rev(as.character(group_labels(table$group))), ...), given,
    xlab = label, xlim = from_zero(values), pch = 16
  )
}

plot_times <- function(table, values, label, given) {
  labelled <- is.factor(table$time)
  times <- if (labelled) as.integer(table$time) else table$time
  draw_with(
    function(...) graphics::plot(times, values, ...), given,
    type = "n", xlab = "Time", ylab = label, ylim = from_zero(values), las = 1, xaxt = if (labelled) "n" else "s"
  )
  if (labelled) graphics::axis(1, seq_along(levels(table$time)), levels(table$time))
  series <- split(seq_along(values), group_labels(table$group))
  # The pooled series comes last, and is black.
  colours <- c(rep_len(grDevices::palette.colors()[c(6, 7, 4, 8, 2, 3, 9)], length(series) - 1), "black")
  shapes <- c(rep_len(c(15, 17, 18, 0:2, 5, 6), length(series) - 1), 16)
  for (i in seq_along(series)) {
    graphics::lines(times[series[[i]]], values[series[[i]]], type = "o", col = colours[i], pch = shapes[i])
  }
  if (length(series) > 1) {
    graphics::legend("bottomleft", names(series), col = colours, pch = shapes, lty = 1, bty = "n")
  }
}
