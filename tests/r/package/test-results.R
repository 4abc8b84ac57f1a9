library(essreport)

visits <- data.frame(
  patient = c("a", "b", "c", "d", "a", "b", "c"),
  day = as.Date("2024-02-28") + rep(c(0, 2), 4:3),
  arm = factor(c("placebo", "placebo", "drug", "drug", "placebo", "placebo", "drug"), c("placebo", "drug")),
  sw = c(1, 1, 1, 5, 1, 1, 1)
)
result <- ess_diagnose(visits, weight = ~sw, id = "patient", time = ~day, group = ~arm)
draws <- ess_diagnose(list(x = c(2, 4, 6, 8), y = c(5, 0, 0), z = c(0, 0)))

test_that("tables come back as data frames with factors, dates and NA", {
  pooled <- result$cells[is.na(result$cells$group), ]
  expect_equal(pooled$ess, c(16 / 7, 3))
  expect_identical(pooled$n, 4:3)
  expect_identical(pooled$time, unique(visits$day))
  expect_identical(levels(result$cells$group), c("placebo", "drug"))
  expect_identical(result$changes$time_to[1], as.Date("2024-03-01"))
  expect_identical(result$dominant$id[result$dominant$weight == 5][1], "d")
  expect_identical(as.data.frame(result), result$cells)
  expect_equal(draws$individuals$ess, c(10 / 3, 1, NA))
  expect_identical(result$provenance$essreport, format(packageVersion("essreport")))
})

test_that("print, summary, str and plot show a result", {
  expect_output(print(result), "placebo")
  expect_output(print(summary(result)), "(pooled) 4 2.29", fixed = TRUE)
  expect_identical(summary(draws, show_ids = TRUE)$table$id, c("z", "y", "x"))
  expect_false(any(grepl("schema_version", capture.output(str(result)))))
  pdf(NULL)
  on.exit(dev.off())
  plot(result, "n", main = "Contributors")
  expect_equal(par("usr")[3:4], extendrange(c(0, 4), f = 0.04))
  plot(draws, ylim = c(0, 10))
  expect_equal(par("usr")[4], 10.4)
  expect_error(plot(result, set = "other"), "'sw'")
})

test_that("saved results make one appendix", {
  saveRDS(result, "result.rds")
  ess_report(
    list(readRDS("result.rds"), draws), "both.md",
    title = "Anhang \u00fc \"C\"", authors = c("A", "B"), rename = c("arm:drug" = "Zidovudine")
  )
  text <- paste(readLines("both.md", encoding = "UTF-8"), collapse = "\n")
  for (words in c("Anhang \u00fc", "placebo", "Zidovudine", "Pareto")) expect_match(text, words)
})

test_that("factors of the weight are columns, vectors or objects, in the order given", {
  frame <- data.frame(w = c(1, 2, 2), a = c(3, 3, 3), visit = factor("pre"))
  fit <- lm(w ~ 1, frame, weights = c(1, 1, 2))
  product <- ess_diagnose(frame, weight = ~w, time = ~visit, multiply_by = list(~a, kept = c(2, 1, 1)), divide_by = fit)
  expect_identical(levels(product$cells$set)[-1], c("w", "a", "kept", "1 / model weight"))
  expect_equal(product$cells$ess[1], 25 / 9)
  expect_s3_class(product$cells$time, "factor")
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(product, set = "kept"), product)
})

test_that("a file of weights is read by Python, with a factor from R", {
  write.csv(visits, "visits.csv")
  from_file <- ess_diagnose("visits.csv", weight = ~sw, multiply_by = 1 / visits$sw, truncate = 0)
  expect_equal(from_file$cells$ess[1:2], c(7, 121 / 31))
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(from_file), from_file)
})

test_that("a registered method makes a new class work", {
  registerS3method("ess_weights", "mine", envir = asNamespace("essreport"), function(x, ...) {
    ess_frame(x$w, data.frame(g = c("a", "a", "b")), list(group = "g"), c(Estimand = "ATO"), "A note of mine.")
  })
  mine <- structure(list(w = c(1, 2, 2)), class = "mine")
  expect_output(print(ess_weights(mine)), "Estimand: ATO")
  expect_identical(as.data.frame(ess_weights(mine)), data.frame(weight = c(1, 2, 2), g = c("a", "a", "b")))
  expect_equal(sort(ess_report(mine, "mine.md")$cells$ess), c(1, 9 / 5, 25 / 9))
  expect_match(readLines("mine.md"), "A note of mine", all = FALSE)
  expect_error(ess_frame(1:3, data.frame(g = 1:2)), "differ in length")
})

test_that("missing codes, the treated group and the person are given the R way", {
  frame <- data.frame(w = c(1, 3, 99, 1e5), dose = c(1e5, 2e5), x = c(1, 2, 4, 8), who = 1:4, copy = 1)
  for (codes in list(c("w=99", "w=100000"), c(w = 99, w = 1e5), list(w = c(99, 1e5)), c(w = 99, "w=100000"))) {
    read <- ess_diagnose(frame, weight = ~w, missing = codes)$provenance$options$missing
    expect_identical(unlist(read), c("w=99", "w=100000"))
  }
  frame$w <- 1
  found <- ess_diagnose(
    frame, weight = ~w, id = ~ who + copy, person = ~who, group = ~dose, covariates = ~x, treated = 1e5,
    estimand = "att"
  )
  expect_equal(found$balance$smd_weighted, (2.5 - 5) / sd(c(1, 4)))
})

test_that("a result that carries its JSON as text, as earlier releases made it, still gives a report", {
  result <- ess_diagnose(c(1, 1, 2))
  ess_report(result, now <- tempfile(fileext = ".json"))
  attr(result, "json") <- readChar(now, file.size(now), useBytes = TRUE)
  ess_report(result, again <- tempfile(fileext = ".json"))
  expect_identical(readLines(again), readLines(now))
})

test_that("a later report is of the result as it was computed, whatever happens to its data frames", {
  long <- strrep("x", 20000)
  timed <- transform(visits, day = as.POSIXct(day) + 90, patient = sub("d", long, patient))
  for (rows in list(visits, timed)) {
    kept <- ess_report(rows, "now.json", weight = ~sw, id = ~patient, time = ~day, group = ~arm)
    kept$cells$ess <- 0
    ess_report(kept, "later.json")
    expect_identical(readLines("later.json"), readLines("now.json"))
  }
  expect_true(long %in% kept$dominant$id)
  attr(kept, "json") <- head(attr(kept, "json"), -100)
  expect_refusal(ess_report(kept, "cut.json"), "not a whole")
})
