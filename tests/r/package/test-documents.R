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
