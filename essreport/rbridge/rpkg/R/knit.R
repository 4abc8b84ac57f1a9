# A result that a chunk prints becomes a section of the user's document.

knit_print.ess_diagnostics <- function(x, options = list(), inline = FALSE, ...) {
  if (inline) refuse("A result is a whole section: print it in a chunk, or use one of its numbers inline.")
  document <- do.call(user_options, as.list(options[["ess_options"]]))
  host <- knitting_host(options)
  ask_python(
    function(folder) c(results_request("markdown", list(x), document, folder), host),
    function(reply, folder) read_section(reply, folder, host)
  )
}

is_knitting <- function() {
  isTRUE(getOption("knitr.in.progress"))
}

knitting_host <- function(options) {
  earlier <- earlier_sections()
  quarto <- !is.null(knitr::opts_knit$get("quarto.version"))
  bookdown <- isTRUE(knitr::opts_knit$get("bookdown.internal.label"))
  list(
    latex = isTRUE(knitr::pandoc_to() %in% c("latex", "beamer")),
    numberer = if (quarto) "quarto" else if (bookdown) "bookdown" else "",
    heading_level = options[["ess_heading_level"]] %||% 2,
    name = paste(knitr::current_input(), knitr::opts_current$get("label"), length(earlier)),
    figure_prefix = options[["fig.path"]] %||% knitr::opts_chunk$get("fig.path"),
    earlier = lapply(earlier, unclass)
  )
}

# Each section leaves its counts in knitr's metadata, which a cached chunk restores too. R Markdown and Quarto clear
# the metadata for each document. A bare knit() does not, but it does reset its options.
earlier_sections <- function() {
  fresh <- is.null(knitr::pandoc_to()) && is.null(knitr::opts_knit$get("essreport.started"))
  if (fresh) knitr::knit_meta("ess_section", clean = TRUE)
  if (is_knitting()) knitr::opts_knit$set(essreport.started = TRUE)
  unique(Filter(function(entry) inherits(entry, "ess_section"), knitr::knit_meta(clean = FALSE)))
}

read_section <- function(reply, folder, host) {
  meta <- list(structure(c(reply$numbered, name = host$name), class = "ess_section"))
  if (host$latex) {
    keep_figures(dir(folder, "\\.pdf$", full.names = TRUE), host$figure_prefix)
    preamble <- read_text(file.path(folder, "preamble.tex"))
    meta <- c(meta, list(rmarkdown::latex_dependency("longtable", extra_lines = preamble)))
  }
  # A loop that passes the section to cat() drops what is attached to it.
  knitr::knit_meta_add(meta)
  knitr::asis_output(paste0("\n\n", read_text(file.path(folder, "section.md")), "\n\n"), meta = meta)
}

# They go where knitr puts a chunk's plots, which need not be the chunk's working folder.
keep_figures <- function(files, prefix) {
  home <- setwd(knitr::opts_knit$get("base.dir") %||% knitr::opts_knit$get("output.dir") %||% ".")
  on.exit(setwd(home))
  for (file in files) {
    target <- paste0(prefix, basename(file))
    dir.create(dirname(target), showWarnings = FALSE, recursive = TRUE)
    if (!file.copy(file, target, overwrite = TRUE)) {
      refuse("Cannot write the figure ", quoted(target), ". Check the chunk option fig.path.")
    }
  }
}
