\name{ess_report}
\alias{ess_report}
\title{Write an Appendix on Effective Sample Size}
\description{
Analyses weights and writes the appendix, or writes one for results that you already have.
}
\usage{
ess_report(x, file, ...)
}
\arguments{
\item{x}{What \code{\link{ess_diagnose}} takes; or its result; or a \code{list()} of results, for several analyses
  in one appendix.}
\item{file}{One or more paths. The suffix picks the format: \file{.pdf}, \file{.html}, \file{.docx}, \file{.md} or \file{.tex}
  for a document, and \file{.json} or \file{.csv} for the unrounded numbers.}
\item{...}{Options, by name: those below and, unless \code{x} is already a result, those of
  \code{\link{ess_diagnose}}.}
}
\section{Options}{
\describe{
\item{\code{title}, \code{authors}, \code{date}}{The top of the first page. No date is printed unless you give one.}
\item{\code{definition}, \code{inclusion}}{How the weights were defined and who is included, in your words.
  In an interactive session, a message says if the appendix lacks them.}
\item{\code{notes}}{Paragraphs of your own.}
\item{\code{show_ids}}{\code{TRUE} to print people's ids in place of aliases.}
\item{\code{number_prefix}}{Goes before the numbers of tables and figures: \code{"S"} gives Table S1.}
\item{\code{rename}}{Names to print for columns and labels, as in \code{c(fuptime = "day", "arm:1" = "Treated")}.}
\item{\code{paper}}{\code{"A4"} or \code{"letter"}.}
\item{\code{pdf_engine}}{\code{"weasyprint"} or \code{"typst"}. By default, Typst sets the PDF where Pango is missing.}
\item{\code{template_dir}}{A folder of templates, or a stylesheet, that replace the built-in ones.}
}
}
\value{
The result of the analysis, or the results that were given, invisibly.
}
\examples{
if (ess_available()) {
  people <- data.frame(arm = rep(c("placebo", "drug"), each = 3), w = c(1, 1, 3, 1, 1, 1))
  appendix <- tempfile(fileext = ".html")
  ess_report(people, appendix, weight = ~w, group = ~arm, title = "Appendix C")
  unlink(appendix)
}
}
