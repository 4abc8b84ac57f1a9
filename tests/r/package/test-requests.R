library(essreport)

# A Python that notes its process id when it starts.
starts <- file.path(getwd(), "starts")
python <- shQuote(essreport:::python_command()[1])
writeLines(c("#!/bin/sh", paste("echo $$ >>", shQuote(starts)), paste("exec", python, "\"$@\"")), "noting-python")
Sys.chmod("noting-python")
options(essreport.python = normalizePath("noting-python"))

started <- function() as.integer(readLines(starts))
latest <- function() tail(started(), 1)
ess_of <- function(weights = c(1, 1, 3, 3)) ess_diagnose(weights)$cells$ess

expect_starts <- function(code, times) {
  before <- length(started())
  force(code)
  expect_identical(length(started()) - before, as.integer(times))
}

expect_ends <- function(pid) {
  runs <- function() {
    status <- tryCatch(suppressWarnings(readLines(file.path("/proc", pid, "status"))), error = function(error) NULL)
    any(grepl("^State:\\s+[^Z[:space:]]", status))
  }
  for (attempt in 1:600) if (runs()) Sys.sleep(0.05)
  expect_false(runs())
}

test_that("one Python answers call after call, and keeps no copy of the data", {
  connections <- getAllConnections()
  expect_equal(c(ess_of(), ess_of(c(1, 2, 2)), ess_of()), c(3.2, 25 / 9, 3.2))
  expect_length(started(), 1)
  left <- dir(tempdir(), all.files = TRUE, recursive = TRUE, full.names = TRUE)
  expect_identical(sum(file.size(grep("essreport[^/]*/[^/]*$", left, value = TRUE))), 0)
  expect_identical(getAllConnections(), connections)
})

test_that("it follows the working folder, even one that was made anew", {
  home <- getwd()
  on.exit(setwd(home))
  expect_starts(times = 0, for (weights in list(c(1, 3), c(1, 1))) {
    dir.create("study")
    setwd("study")
    write.csv(data.frame(w = weights), "w.csv")
    ess_report("w.csv", "cells.csv", weight = ~w)
    expect_equal(read.csv("cells.csv")$ess, sum(weights)^2 / sum(weights^2))
    setwd(home)
    unlink("study", recursive = TRUE)
  })
})

test_that("it is replaced when the environment or the mask of new files changes", {
  first <- latest()
  Sys.setenv(ESS_STUDY = "two")
  expect_starts(ess_of(), 1)
  expect_ends(first)
  mask <- Sys.umask("077")
  on.exit(Sys.umask(mask))
  ess_report(1:3, "private.csv")
  expect_identical(format(file.mode("private.csv")), "600")
})

test_that("a call works after an error, and after Python was killed", {
  expect_refusal(ess_of(c(1, -1)), "negative")
  expect_equal(ess_of(), 3.2)
  tools::pskill(latest(), tools::SIGKILL)
  expect_ends(latest())
  expect_starts(expect_equal(ess_of(), 3.2), 1)
})

# Python waits for ever for the rows of a named pipe. `action` runs once it has opened that.
while_python_reads <- function(action) {
  system("mkfifo slow.csv")
  on.exit(unlink("slow.csv"))
  system(paste("(exec 3> slow.csv;", action, "; while [ -e slow.csv ]; do sleep 0.05; done) &"))
  busy <- latest()
  outcome <- tryCatch(ess_diagnose("slow.csv", weight = ~w), interrupt = function(stop) "interrupted", error = identity)
  expect_ends(busy)
  outcome
}

test_that("an interrupt stops Python's work, and Python's death is an error", {
  expect_identical(while_python_reads(paste("kill -INT", Sys.getpid())), "interrupted")
  expect_equal(ess_of(), 3.2)
  error <- while_python_reads(paste("kill -KILL", latest()))
  expect_match(conditionMessage(error), "gave no answer")
  expect_equal(ess_of(), 3.2)
})

test_that("each fork has a Python of its own, which ends with it", {
  expect_starts(found <- parallel::mclapply(1:4, function(n) ess_of(rep(1, n)), mc.cores = 2), 2)
  expect_equal(unlist(found), 1:4)
  for (pid in tail(started(), 2)) expect_ends(pid)
  expect_starts(expect_equal(ess_of(), 3.2), 0)
})

test_that("Python holds none of R's pipes open", {
  sorter <- pipe("sort > sorted.txt", "w")
  Sys.setenv(ESS_STUDY = "three")
  expect_starts(ess_of(), 1)
  writeLines(c("b", "a"), sorter)
  close(sorter)
  expect_identical(readLines("sorted.txt"), c("a", "b"))
})

test_that("Python ends with R, however that ends", {
  for (end in c("quit()", "tools::pskill(Sys.getpid(), tools::SIGKILL)")) {
    code <- paste("options(essreport.python = './noting-python'); essreport::ess_available();", end)
    expect_starts(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), FALSE, FALSE), 1)
    expect_ends(latest())
  }
})

test_that("a table on R's standard input is still read", {
  code <- "library(essreport); invisible(ess_available()); cat(ess_diagnose('-', weight = ~w)$cells$ess)"
  rows <- c("w", 1, 1, 3, 3)
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), TRUE, input = rows), "3.2")
})

test_that("where Python is not kept, as on Windows, each call has its own", {
  options(essreport.keep_python = FALSE)
  on.exit(options(essreport.keep_python = NULL))
  expect_starts(expect_equal(c(ess_of(), ess_of()), c(3.2, 3.2)), 2)
  expect_ends(latest())
  expect_refusal(ess_of(c(1, -1)), "negative")
  expect_length(dir(tempdir(), "essreport", all.files = TRUE), 2) # Those of the forks.
})

test_that("a path that leads to one of R's open files gets a Python of its own", {
  file.symlink("/dev/stdin", "link.csv")
  stays <- vapply(c("/proc/self/fd/11", "link.csv", "plain.csv"), function(path) {
    essreport:::may_stay(list(table = path))
  }, TRUE)
  expect_identical(unname(stays), c(FALSE, FALSE, TRUE))
})
