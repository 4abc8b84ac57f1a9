# Sets up the Python side, from the commit that this package came from.

ess_install <- function(from = NULL, python = NULL) {
  if (!is.null(python) && is.null(one_text(python))) signal_error("`python` takes the path of one Python, or \"uv\".")
  source <- if (is.null(from)) own_source() else given_source(from)
  if (is.null(source)) {
    signal_error(paste0(
      "This copy of the R package does not record which repository it came from. Name the source, as in ",
      "ess_install(from = \"path/to/clone\"), or install the package with remotes::install_git()."
    ))
  }
  base <- if (is.null(python)) Find(is_suitable, usual_pythons()) else if (python != "uv") given_python(python)
  folder <- own_environment()
  message("Installing the Python side of essreport in ", folder, ". This can take a few minutes.")
  dismiss_python()
  replace_folder(folder, function() {
    make_environment(folder, base)
    pip <- c(own_python(), "-I", "-m", "pip", "install", "--quiet", "--no-input", "--no-user", "--prefer-binary")
    install_step("install the Python side", c(pip, source))
    check_own_python()
    file.create(file.path(folder, "complete"))
  })
  used <- chosen_python()
  if (identical(used, own_python())) {
    message("essreport is ready.")
  } else {
    message("It is installed, but your settings choose another Python, ", used, ". See ?ess_available.")
  }
  invisible(own_python())
}

# What remotes and pak note in the DESCRIPTION of a package that they install.
own_origin <- function() {
  as.list(read.dcf(system.file("DESCRIPTION", package = "essreport"))[1, ])
}

# Always an address: the project is on no registry, where its name could lead to a stranger's package.
own_source <- function(origin = own_origin()) {
  commit <- origin[["RemoteSha"]]
  type <- origin[["RemoteType"]] %||% ""
  if (is.null(commit)) {
    return(NULL)
  }
  if (type == "github") {
    host <- sub("^(https?://)?(api\\.)?([^/]+).*", "\\3", origin[["RemoteHost"]])
    sprintf("git+https://%s/%s/%s@%s", host, origin[["RemoteUsername"]], origin[["RemoteRepo"]], commit)
  } else if (type %in% c("git", "xgit", "git2r")) {
    paste0("git+", full_url(origin[["RemoteUrl"]]), "@", commit)
  }
}

# git also takes user@host:path and a bare path, and pip takes neither.
full_url <- function(url) {
  if (grepl("://", url, fixed = TRUE)) {
    return(url)
  }
  if (grepl("^[^/\\\\:]{2,}:", url)) {
    return(paste0("ssh://", sub(":/?", "/", url)))
  }
  paste0("file:///", utils::URLencode(sub("^/", "", normalizePath(url, "/", mustWork = FALSE))))
}

given_source <- function(from) {
  if (!is.null(one_text(from)) && grepl("^git\\+[a-z]+://", from)) {
    return(from)
  }
  if (is.null(one_text(from)) || !file.exists(from)) {
    signal_error("`from` takes the path of a clone or of a wheel, or an address such as \"git+https://...@COMMIT\".")
  }
  normalizePath(from)
}

own_folder <- function(...) {
  file.path(path.expand(tools::R_user_dir("essreport", "data")), ...)
}

# One for each commit, so that an upgrade never meets an older Python side, and projects can keep their own versions.
own_environment <- function() {
  origin <- own_origin()
  own_folder(paste0("env-", substr(origin[["RemoteSha"]] %||% origin[["Version"]], 1, 12)))
}

own_python <- function() {
  file.path(own_environment(), if (on_windows()) "Scripts/python.exe" else "bin/python")
}

usual_pythons <- function() {
  found <- Sys.which(c("python3", "python", if (on_windows()) "py", paste0("python3.", 14:11)))
  unname(found[nzchar(found)])
}

# Debian's Python lacks ensurepip until a further package is installed.
is_suitable <- function(python) {
  run_program(c(python, "-I", "-c", "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))"))$status == 0
}

given_python <- function(python) {
  found <- unname(Sys.which(path.expand(python)))
  if (!nzchar(found) || !is_suitable(found)) {
    signal_error(paste0(quoted(python), " is not a Python 3.11 or later with venv and pip. Leave out `python`."))
  }
  found
}

# An environment cannot be built in one place and used in another, so the old one steps aside until the new one works.
replace_folder <- function(folder, fill) {
  dir.create(dirname(folder), showWarnings = FALSE, recursive = TRUE)
  old <- tempfile("old-", dirname(folder))
  if (dir.exists(folder) && !suppressWarnings(file.rename(folder, old))) {
    signal_error(paste0("Cannot replace ", folder, ". Close other R sessions that use essreport, and try again."))
  }
  on.exit({
    unlink(folder, recursive = TRUE)
    if (dir.exists(old)) file.rename(old, folder)
  })
  fill()
  on.exit(unlink(old, recursive = TRUE))
}

install_step <- function(what, command, variables = NULL) {
  # With the user's PYTHONPATH, pip would take what it finds there as installed.
  done <- run_program(command, c(PYTHONPATH = "", variables))
  if (done$status != 0) {
    said <- utils::tail(c(done$output, done$errors), 12)
    signal_error(paste(c(paste0("Could not ", what, ":"), said), collapse = "\n"))
  }
  invisible(done)
}

make_environment <- function(folder, base) {
  if (!is.null(base)) {
    return(install_step("make a Python environment", c(base, "-I", "-m", "venv", folder)))
  }
  # --seed adds pip, since uv itself refuses the id that remotes records for an annotated tag.
  command <- c(find_uv(), "venv", "--seed", "--no-project", "--python", ">=3.11,<3.15", folder)
  # A Python that uv downloads goes where no cleaning of a cache removes it.
  install_step("get Python with uv", command, c(UV_PYTHON_INSTALL_DIR = own_folder("python")))
}

find_uv <- function() {
  own <- own_folder("uv", if (on_windows()) "uv.exe" else "uv")
  Find(file.exists, c(unname(Sys.which("uv")), own)) %||% download_uv(own)
}

# UV_UNMANAGED_INSTALL has uv's installer write to one folder, and leave the PATH and the shell's profile alone.
download_uv <- function(program) {
  suffix <- if (on_windows()) ".ps1" else ".sh"
  address <- getOption("essreport.uv_installer", paste0("https://astral.sh/uv/install", suffix))
  script <- tempfile("uv", fileext = suffix)
  on.exit(unlink(script))
  message("Downloading uv, which fetches Python, with ", address, ".")
  tryCatch(suppressWarnings(utils::download.file(address, script, quiet = TRUE, mode = "wb")), error = function(e) {
    signal_error(paste0("Could not download ", address, ". Install Python 3.11 or later, or uv, and try again."))
  })
  shell <- if (on_windows()) c("powershell", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File") else "sh"
  install_step("install uv", c(shell, script), c(UV_UNMANAGED_INSTALL = dirname(program)))
  program
}

check_own_python <- function() {
  found <- install_step("start the Python side", c(python_module(own_python()), "--version"))$output
  wanted <- paste("essreport", own_origin()[["Version"]])
  if (!identical(found, wanted)) signal_error(paste0("That source holds ", found, ", but this is ", wanted, "."))
}

offer_install <- function() {
  question <- paste0(
    "essreport needs its Python side. Download it now, with Python itself if need be, into ", own_folder(), "?"
  )
  if (interactive() && !is.null(own_source()) && isTRUE(utils::askYesNo(question, default = FALSE))) ess_install()
}
