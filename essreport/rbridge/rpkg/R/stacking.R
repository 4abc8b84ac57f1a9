# Objects that hold weights for several imputations or periods become one long frame.

# An object per imputation becomes one long frame, whose rows a column splits into sets.
stack_imputations <- function(objects, facts) {
  # Where this code is only sourced, lapply() itself would not find the methods.
  frames <- lapply(objects, function(object) ess_weights(object))
  frame <- frames[[1]]
  rows <- vapply(frames, frame_rows, 0)
  labels <- paste("imputation", seq_along(frames))
  last_stage <- function(one) if (is.null(one$stages)) one$weights else utils::tail(one$weights, 1)
  weights <- lapply(frames, last_stage)
  # Trimming may have changed some imputations only, and so have given their sets another name.
  frame$weights <- stack_tables(lapply(weights, structure, names = names(weights[[1]])))
  frame$variables <- stack_tables(lapply(frames, `[[`, "variables"))
  frame$row_names <- unlist(lapply(frames, `[[`, "row_names"))
  frame$options$allow_negative <- Find(isTRUE, lapply(frames, field, "options", "allow_negative"))
  frame <- with_role(frame, "set", "imputation", factor(rep(labels, rows), labels))
  frame$traits$sets_are <- "imputations"
  # The sets are the imputations, so only the last stage of each design is left.
  frame[c("stages", "aliases")] <- NULL
  frame$options$weight <- NULL
  designs <- lapply(frames, function(one) utils::tail(one$designs, 1))
  if (!is.null(frame$designs)) frame$designs <- structure(do.call(c, unname(designs)), names = labels)
  frame <- with_convergence(frame, unlist(lapply(frames, field, "traits", "converged")))
  # Imputed values are not in the user's table, so none of them can vouch for it.
  frame$derived <- names(frame$variables)
  frame$alignment <- if (varies(rows)) list() else list(rows = rows[1], positions = sequence(rows))
  shared <- frame$facts[vapply(names(frame$facts), same_fact, NA, frames = frames)]
  frame$facts <- c(facts, Imputations = number(length(frames)), shared[setdiff(names(shared), names(facts))])
  frame$notes <- Reduce(intersect, lapply(frames, `[[`, "notes"))
  frame
}

same_fact <- function(name, frames) {
  length(unique(lapply(frames, function(frame) frame$facts[name]))) == 1
}

# Each period is a named list of sets.
running_products <- function(periods) {
  for (t in seq_along(periods)[-1]) periods[[t]] <- Map(`*`, periods[[t - 1]], periods[[t]])
  periods
}

# Cumulative weights of each period become a row per person and period.
period_frame <- function(periods, times, variables) {
  people <- length(periods[[1]][[1]])
  person <- rep(seq_len(people), length(periods))
  frame <- ess_frame(
    stack_tables(periods), take_rows(columns_with_rows(people, variables), person), list(cumulate = FALSE)
  )
  frame$alignment <- list(rows = people, positions = person)
  frame <- with_role(frame, "id", "person", person)
  with_role(frame, "time", "period", rep(times, each = people))
}

# Where a package keeps sampling weights apart, the weights are reported without and with them.
with_sampled_sets <- function(frame, sampling) {
  frame$facts["Sampling weights"] <- if (varies(sampling)) "only in the sets that say so" else "none"
  if (varies(sampling)) {
    sampled <- lapply(frame$weights, `*`, bare(sampling)[frame$alignment$positions])
    names(sampled) <- paste(names(sampled), "with sampling weights")
    frame$weights <- c(frame$weights, sampled)
  }
  frame
}
