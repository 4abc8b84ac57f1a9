# Importance sampling for any model that has an ess_integrand() method.

# Blocks of this many draws keep a model's temporary vectors small.
draws_per_call <- 1000

# For each proposal, the log weights `logs` and the effects `b` of each individual.
sample_model <- function(model, proposals, n_draws, advance) {
  spread <- if (is.null(model$omega)) diag(ncol(model$start)) else chol(model$omega)
  draws <- lapply(proposals, function(name) vector("list", length(model$ids)))
  modeless <- 0
  failed <- 0
  for (i in seq_along(model$ids)) {
    log_joint <- guarded_log_joint(model, i)
    start <- bare(model$start[i, ])
    mode <- if (any(proposals %in% c("t", "normal"))) find_mode(log_joint, start, spread) else list()
    # The weights are right under any proposal, and their ESS shows how poor it is.
    modeless <- modeless + is.null(mode)
    mode <- mode %||% list(centre = start, root = spread)
    for (set in seq_along(proposals)) {
      drawn <- draw_from(proposal_of(proposals[set], model, i, mode), n_draws)
      values <- unlist(lapply(seq.int(1, n_draws, draws_per_call), function(from) {
        to <- min(from + draws_per_call - 1, n_draws)
        on.exit(advance(to - from + 1))
        log_joint(if (n_draws > draws_per_call) drawn$b[from:to, , drop = FALSE] else drawn$b)
      }))
      if (max(values, -Inf, na.rm = TRUE) == -Inf) {
        refuse(
          "The model gives no likelihood above zero at any draw for the individual in position ", number(i),
          ". Check that individual's data, and the model's values for them."
        )
      }
      if (anyNA(values)) {
        failed <- failed + sum(is.na(values))
        values[is.na(values)] <- -Inf
      }
      draws[[set]][[i]] <- list(logs = values - drawn$log_density, b = drawn$b)
    }
  }
  list(draws = draws, modeless = modeless, failed = failed)
}

# NA marks a draw at which the model gave no number. Far in the tails that is common, and so are its warnings.
guarded_log_joint <- function(model, i) {
  where <- function() paste("for the individual in position", number(i))
  function(b) {
    dimnames(b) <- list(NULL, colnames(model$start))
    values <- withCallingHandlers(
      model$log_joint(i, b),
      warning = function(warning) tryInvokeRestart("muffleWarning"),
      error = function(error) if (!inherits(error, "essreport_error")) refuse_failed_model(error, where())
    )
    if (!is.numeric(values) || length(values) != nrow(b)) {
      refuse(
        "`log_joint` must give one number for each row of its matrix, but ", where(), " it gave ",
        counted(length(values), "value"), " for ", counted(nrow(b), "row"), ". See ?ess_integrand."
      )
    }
    if (max(values, -Inf, na.rm = TRUE) == Inf) values[values == Inf] <- NA
    bare(values)
  }
}

refuse_failed_model <- function(error, where) {
  refuse(
    "The model failed ", where, " (R says: ", trimws(conditionMessage(error)), "). If it uses functions or ",
    "values of your own, call ess_report() in the R session that has them."
  )
}

# The same seed gives the same draws whichever generator the user has chosen, and theirs goes on where it was.
with_seed <- function(seed, code) {
  state <- get0(".Random.seed", globalenv(), inherits = FALSE)
  kinds <- RNGkind()
  on.exit({
    suppressWarnings(RNGkind(kinds[1], kinds[2], kinds[3]))
    workspace <- globalenv()
    if (is.null(state)) rm(".Random.seed", envir = workspace) else workspace[[".Random.seed"]] <- state
  })
  set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  code
}

# Returns a function to call with each number of draws made. A run of under a second says nothing.
progress_of <- function(total) {
  tell <- getOption("essreport.progress", is_watched())
  if (isTRUE(tell)) tell <- print_progress
  done <- 0
  due <- proc.time()[["elapsed"]] + 1
  told <- FALSE
  function(draws) {
    done <<- done + draws
    now <- proc.time()[["elapsed"]]
    if (is.function(tell) && (now >= due || (told && done == total))) {
      tell(done, total)
      told <<- TRUE
      due <<- now + 0.25
    }
  }
}

print_progress <- function(done, total) {
  message("\rDrawing random effects: ", floor(100 * done / total), "%", appendLF = done == total)
}
