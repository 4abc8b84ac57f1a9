# R objects as factors of the weight.

# The R objects among the factors, by slot: "multiply_by 1" and so on.
read_factors <- function(options, workspace, columns) {
  sources <- list()
  # A column goes before an object of the same name.
  named <- workspace[setdiff(names(workspace), columns)]
  for (role in factor_options) {
    entries <- options[[role]]
    for (i in seq_along(entries)) {
      source <- read_source(entries[[i]], role, named)
      if (is.null(source)) next
      source$name <- source[["name"]] %||% names(entries)[i] %||% ""
      sources[[paste(role, i)]] <- source
    }
  }
  sources
}

# A factor of the weight is one vector: the object's first set.
factor_frame <- function(x, options, main, name) {
  if (is.data.frame(x) && length(columns_of(x)) == 1) x <- columns_of(x)[[1]]
  frame <- weights_of(x, options)
  if (length(frame$weights) == 0) {
    refuse("A factor of the weight is a column's name, a vector or an object that holds weights, not a table.")
  }
  logs <- main$options[["log"]] %||% isTRUE(options[["log"]])
  if (!is.null(frame$options[["log"]]) && frame$options[["log"]] != logs) {
    refuse("The weight and its factors must all be logarithms, or none of them.")
  }
  frame <- pick_sets(frame, NULL)
  if (length(frame$weights) > 1) {
    frame$notes <- c(frame$notes, paste0("The factor is its object's first set, \"", names(frame$weights)[1], "\"."))
  }
  frame$weights <- frame$weights[1]
  if (nzchar(name)) names(frame$weights) <- name
  names(frame$weights)[names(frame$weights) == "weight"] <- "factor"
  without_shared_sampling(frame, main)
}

sampling_weights <- function(frame) {
  if (!is.null(frame$traits$sampling_weight)) frame$variables[[frame$traits$sampling_weight]]
}

# Two models that were given the same sampling weights must not bring them into the product twice.
without_shared_sampling <- function(frame, main) {
  sampling <- sampling_weights(frame)
  counted <- sampling_weights(main) %||% main$weights[1][[1]]
  # Some packages rescale them.
  shares <- function(values) bare(values) / sum(bare(values))
  if (is.null(sampling) || !is_numbers(counted) || !isTRUE(all.equal(shares(sampling), shares(counted)))) {
    return(frame)
  }
  frame$weights[[1]] <- ifelse(sampling == 0, 0, frame$weights[[1]] / sampling)
  frame$facts["Sampling weights"] <- "counted once, in the main weight"
  frame
}
