library(essreport)

test_that("a result that a chunk prints becomes a section", {
  writeLines(c(
    "---", "title: My paper", "---", "# Results", "",
    "```{r, ess_heading_level = 3, ess_options = list(title = 'Weight diagnostics')}",
    "essreport::ess_diagnose(data.frame(w = c(1, 1, 3, 3), arm = c('a', 'b')), weight = ~w, group = ~arm)",
    "```", "", "After the section."
  ), "paper.Rmd")
  html <- paste(readLines(rmarkdown::render("paper.Rmd", quiet = TRUE), encoding = "UTF-8"), collapse = " ")
  for (part in c("<h3>Weight diagnostics</h3>", "<table", "<img", "3.2", "<p>After the section.</p>")) {
    expect_match(html, part, fixed = TRUE)
  }
})

knitted <- function(code, chunk_options = "") {
  header <- paste0("```{r, echo = FALSE, dev = 'pdf', dev.args = list(compress = FALSE)", chunk_options, "}")
  writeLines(c(header, code, "```"), "ids.Rmd")
  knitr::knit("ids.Rmd", quiet = TRUE, envir = parent.frame())
  lines <- unlist(lapply(c("ids.md", dir("figure", full.names = TRUE)), readLines, warn = FALSE))
  iconv(lines, "latin1", "UTF-8") # A PDF has bytes that are no text.
}

test_that("no id reaches a knitted document unless it is asked for", {
  ids <- paste0("QQQQ", 1:30)
  people <- data.frame(who = ids, w = c(500, rep(1, 29)), y = 1:30, row.names = ids)
  objects <- list(
    people, lm(y ~ 1, people, weights = w), setNames(people$w, ids),
    setNames(c(list(c(0, 0), c(500, rep(1, 40))), rep(list(1:30), 28)), ids)
  )
  results <- c(list(ess_diagnose(people, weight = ~w, id = ~who)), lapply(objects[c(2, 4)], ess_diagnose))
  displays <- c("X", "print(X)", "summary(X)", "str(X)", "str(summary(X))", "list(X)", "str(list(X))")
  of <- function(names, displays) unlist(lapply(names, function(name) sub("X", name, displays)))
  text <- knitted(c(
    of(sprintf("results[[%d]]", 1:3), c(displays, "format(X)", "plot(X)")), "results",
    of(sprintf("ess_weights(objects[[%d]])", 1:4), displays)
  ), ", error = FALSE")
  expect_match(text, "Individual A", all = FALSE)
  expect_identical(grep("QQQQ", text, value = TRUE), character())
  asked <- function(...) any(grepl("QQQQ", knitted(...)))
  expect_true(asked("results[[1]]", ", ess_options = list(show_ids = TRUE)"))
  expect_true(asked("summary(results[[3]], show_ids = TRUE)"))
  expect_true(asked("results[[3]]$individuals"))
})

test_that("ess_build builds, warns of a rule that is met, and stops at a bad configuration", {
  saveRDS(c(2, 4, 6, 8), "weights.rds")
  report <- c("output_dir = 'out'", "[reports.primary]", "input = 'weights.rds'", "formats = ['csv']")
  writeLines(report, "essreport.toml")
  expect_message(expect_identical(ess_build(only = "primary", jobs = 1), 0L), "primary")
  expect_equal(read.csv("out/primary.csv")$ess, 10 / 3)
  writeLines(c(report, "fail_below = { ess = 4 }"), "essreport.toml")
  expect_warning(expect_identical(ess_build(quiet = TRUE), 3L), "primary", class = "essreport_warning")
  expect_identical(tryCatch(ess_build("absent.toml"), essreport_error = function(error) error$status), 2L)
})

test_that("a person, and no script or knitted document, is told what the appendix leaves unstated", {
  said <- function(code, ...) {
    input <- c("library(essreport)", code)
    lines <- system2(file.path(R.home("bin"), "R"), c("--no-echo", "--no-save", ...), TRUE, TRUE, input = input)
    sum(grepl("does not say how the weights were made. Add that with `definition`.", lines, fixed = TRUE))
  }
  expect_identical(said("ess_report(ess_report(1:3, 'a.md'), 'b.md')", "--interactive"), 2L)
  expect_identical(said("ess_report(1:3, 'a.md')"), 0L)
  quiet <- c(
    "ess_report(1:3, 'a.csv')", "ess_report(1:3, 'a.md', definition = 'By design.')",
    "cat(knitr::knit(text = c('```{r}', 'ess_report(1:3, \"a.md\")', '```')))"
  )
  expect_identical(said(quiet, "--interactive"), 0L)
})
