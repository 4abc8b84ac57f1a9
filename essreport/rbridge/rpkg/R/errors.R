# Messages write an option as {{name}} or {{name=value}}. Each interface then spells it its own way.
refuse <- function(...) {
  template <- paste0(...)
  text <- gsub("\\{\\{([a-z_]+)=([A-Za-z]+)\\}\\}", "\\1 = \"\\2\"", template)
  signal_error(gsub("\\{\\{([a-z_]+)\\}\\}", "`\\1`", text), template = template)
}

signal_error <- function(message, ...) {
  stop(errorCondition(message, ..., class = "essreport_error"))
}

signal_warning <- function(message) {
  warning(warningCondition(message, class = "essreport_warning"))
}

# Whether a person sees the messages. From cron, each would be a mail.
is_watched <- function() {
  interactive() || isatty(stderr())
}

refuse_object <- function(...) {
  refuse(..., " Put the weights in a data frame, pass that, and name their column with {{weight}}.")
}

quoted <- function(values, most = 20) {
  shown <- paste(encodeString(as.character(utils::head(values, most)), quote = "'"), collapse = ", ")
  if (length(values) > most) paste(shown, "and", number(length(values) - most), "more") else shown
}

number <- function(n) {
  formatC(n, format = "d", big.mark = ",")
}

counted <- function(n, noun, plural = paste0(noun, "s")) {
  paste(number(n), if (n == 1) noun else plural)
}

yes_no <- function(flag) {
  if (flag) "yes" else "no"
}

`%||%` <- function(x, otherwise) {
  if (is.null(x)) otherwise else x
}
