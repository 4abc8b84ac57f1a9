# A request to Python is a private folder, in which the reply then appears. `serving.py` is the other half.
# Python may stay for further requests, which it hears of through a named pipe. It ends when that pipe or R is gone.

# `write_request` may put files into the folder and returns the request. `read_reply` may read files from it.
ask_python <- function(write_request, read_reply = function(reply, folder) reply) {
  if (!has_python()) offer_install()
  folder <- private_folder("essreport")
  on.exit(unlink(folder, recursive = TRUE))
  if (!on_windows()) {
    janitor <- start_janitor(folder)
    on.exit(dismiss_janitor(janitor), add = TRUE)
  }
  request <- write_request(folder)
  write_json(request, file.path(folder, "request.json"))
  reply <- reply_to(folder, may_stay(request))
  if (!is.null(reply[["error"]])) signal_error(reply$error)
  for (text in reply[["warnings"]]) signal_warning(text)
  # It is for the author, and a knitted document would keep it.
  if (!is.null(reply[["unstated"]]) && is_watched() && !is_knitting()) message(reply$unstated)
  read_reply(reply, folder)
}

private_folder <- function(prefix) {
  folder <- tempfile(prefix, tempdir(check = TRUE))
  dir.create(folder, mode = "0700")
  folder
}

# A killed R runs no on.exit(), but its pipes close. This shell then removes the folder, which holds a copy of the
# data. setsid keeps it out of a kill of the whole group.
start_janitor <- function(folder) {
  script <- paste("trap '' HUP INT QUIT TERM; read line; rm -rf", shQuote(folder))
  pipe(paste("exec $(command -v setsid >/dev/null && echo setsid) sh -c", shQuote(script)), "w")
}

# Without the line, close() would wait for every other process that has inherited the pipe.
dismiss_janitor <- function(janitor) {
  try(writeLines("", janitor), silent = TRUE)
  try(close(janitor), silent = TRUE)
}

# The Python that was started last: its `program`, the R that is its `owner`, the `circumstances` of its start, and a
# folder, `home`, with its logs and its `pipe`.
started <- new.env()

# A Python that stays has neither R's standard input nor its other open files.
may_stay <- function(request) {
  paths <- as.character(unlist(request[c("table", "options")]))
  links <- tryCatch(suppressWarnings(Sys.readlink(paths)), error = function(error) NULL)
  reads_a_stream <- any(grepl("^(-$|/dev/|/proc/)", c(paths, links), useBytes = TRUE))
  !on_windows() && !isFALSE(getOption("essreport.keep_python")) && !reads_a_stream && !is.null(getwd())
}

reply_to <- function(folder, stay) {
  reply <- NULL
  # After an interrupt too, which stops Python's work.
  on.exit(if (!isTRUE(reply[["stays"]])) dismiss_python())
  if (!stay || !resume_python(folder)) start_python(folder, stay)
  file <- file.path(folder, "reply.R")
  waited <- 0
  while (!file.exists(file) && tell_python()) {
    pause <- min(0.001 + waited / 100, 0.1)
    Sys.sleep(pause)
    waited <- waited + pause
  }
  if (!file.exists(file)) no_answer()
  reply <- read_literal(file)
  reply
}

# What a process takes from R when it starts. Sys.getenv() without an argument fails on text that is not valid.
circumstances <- function() {
  list(Sys.getpid(), chosen_python(), Sys.getenv(character()), Sys.umask())
}

resume_python <- function(folder) {
  write_text(getwd(), file.path(folder, "directory"))
  identical(started$circumstances, circumstances()) && tell_python(basename(folder))
}

# Without a pipe, Python has ended when this returns.
start_python <- function(folder, stay) {
  dismiss_python()
  command <- c(python_command(), "r-call", as.character(utils::packageVersion("essreport")), folder)
  started$program <- command[1]
  started$owner <- Sys.getpid()
  started$circumstances <- circumstances()
  started$home <- private_folder(".essreport")
  logs <- file.path(started$home, c("output", "errors"))
  pipe <- file.path(started$home, "requests")
  # Held open until Python has it, so that the pipe has a reader from the start.
  holder <- if (stay) open_pipe(pipe, "w+")
  if (is.null(holder)) {
    return(start_program(command, logs))
  }
  on.exit(close(holder))
  started$pipe <- pipe
  start_program(command, logs, c(ESSREPORT_CALLER = paste(Sys.getpid(), pipe)), stdin = pipe, wait = FALSE)
}

open_pipe <- function(path, mode) {
  tryCatch(suppressWarnings(fifo(path, mode)), error = function(error) NULL)
}

# FALSE if Python has ended: a pipe that nobody reads cannot be opened for writing.
tell_python <- function(lines = character()) {
  connection <- if (!is.null(started$pipe)) open_pipe(started$pipe, "w")
  if (is.null(connection)) {
    return(FALSE)
  }
  on.exit(close(connection))
  writeLines(lines, connection)
  TRUE
}

# A fork of R leaves its parent's Python alone.
dismiss_python <- function() {
  if (identical(started$owner, Sys.getpid())) unlink(started$home, recursive = TRUE)
  rm(list = names(started), envir = started)
}

.onUnload <- function(libpath) {
  dismiss_python()
}

no_answer <- function() {
  said <- paste(utils::tail(read_log(file.path(started$home, "errors")), 5), collapse = "\n")
  if (!nzchar(said)) said <- "It may have been killed, or have run out of memory."
  problem <- paste0(quoted(started$program), " gave no answer.\n", said)
  if (grepl("No module named essreport|invalid choice|Unknown option", said)) no_python(problem)
  signal_error(problem)
}
