\name{ess_build}
\alias{ess_build}
\title{Bring a Study's Reports Up to Date}
\description{
Runs \command{essreport build}, which writes those reports of a configuration file whose inputs have changed.
}
\usage{
ess_build(config = "essreport.toml", force = FALSE, only = NULL, dry_run = FALSE,
  jobs = NULL, quiet = FALSE)
}
\arguments{
\item{config}{The path of the configuration file.}
\item{force}{Whether to build reports that are up to date too.}
\item{only}{The names of the reports to build.}
\item{dry_run}{Whether only to say what would be built, and why.}
\item{jobs}{How many reports to build at once.}
\item{quiet}{Whether to leave out the message with a line for each report.}
}
\value{
The command's exit code, invisibly: 0, or 3 with a warning if a \code{fail_below} rule is met. A failed report, a bad
configuration or another build that is running is an error, whose \code{status} is the exit code.
}
\examples{
if (ess_available()) {
  folder <- tempfile()
  dir.create(folder)
  write.csv(data.frame(w = c(2, 4, 6, 8)), file.path(folder, "weights.csv"))
  config <- file.path(folder, "essreport.toml")
  writeLines(c("[reports.primary]", "input = 'weights.csv'", "weight = 'w'"), config)
  ess_build(config, dry_run = TRUE)
  unlink(folder, recursive = TRUE)
}
}
