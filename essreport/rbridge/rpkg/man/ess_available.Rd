\name{ess_available}
\alias{ess_available}
\alias{essreport}
\title{Whether the Python Side Is There}
\description{
The analysis runs in the Python package essreport, as a child process. The first of these that is set is used: the
option \code{essreport.python} or the environment variable \env{ESSREPORT_PYTHON}, each the path of a Python; the
Python that ran \command{essreport install-r}; the Python that \code{\link{ess_install}} set up; the program
\command{essreport} on the \env{PATH}.

On Linux and macOS that process stays for further calls, and ends when R does. With
\code{options(essreport.keep_python = FALSE)}, and on Windows, each call starts its own.
}
\usage{
ess_available()
}
\value{
\code{TRUE} if that Python side starts and has the version of this package.
}
\examples{
ess_available()
}
