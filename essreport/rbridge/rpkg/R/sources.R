# The objects that the input and the options stand for: themselves, or what .rds and .RData files hold.

read_main <- function(x, name) {
  if (is_r_file(x)) {
    objects <- read_r_file(x)
    object <- main_object(objects, x, name) %||% ess_weights.default(NULL)
    return(list(object = object, objects = objects, file = path.expand(x)))
  }
  if (!is.null(name)) refuse("{{object}} names an object in an .RData file, and the input is no such file.")
  list(object = x)
}

read_source <- function(entry, role, workspace) {
  if (is_r_file(entry)) {
    return(list(object = only_object(read_r_file(entry), entry, role), file = path.expand(entry)))
  }
  if (!is.null(one_text(entry))) {
    return(if (entry %in% names(workspace)) list(object = workspace[[entry]], name = entry))
  }
  if (!is.null(entry) && !identical(entry, NA)) list(object = entry)
}

as_table <- function(source, role) {
  if (is.null(source)) {
    return(NULL)
  }
  if (!is.data.frame(source$object)) {
    refuse("{{", role, "}} must be a data frame, not an object of class ", quoted(class(source$object)), ".")
  }
  c(source, list(frame = ess_weights.data.frame(source$object)))
}

# R runs the model, so R must have its data.
fit_data <- function(entry, workspace) {
  source <- read_source(entry, "data", workspace)
  path <- one_text(entry)
  if (is.null(source) && isTRUE(grepl("\\.csv$", path, ignore.case = TRUE))) {
    need_file(path)
    source <- list(object = utils::read.csv(path, check.names = FALSE, encoding = "UTF-8"), file = path.expand(path))
  }
  if (!is.null(entry) && !is.data.frame(source$object)) {
    refuse("For a fitted model, {{data}} is an R data frame, an .rds file of one, or a .csv file.")
  }
  source
}

is_r_file <- function(x) {
  !is.null(one_text(x)) && grepl("\\.(rds|rdata|rda)$", x, ignore.case = TRUE)
}

need_file <- function(path) {
  if (!file.exists(path) || dir.exists(path)) {
    refuse("There is no file ", quoted(path), ". Check the name and the working folder.")
  }
}

# A named list of the objects in the file. That of an .rds has one, with no name.
read_r_file <- function(path) {
  need_file(path)
  # Either kind is often saved under the other's suffix. The warnings are about absent packages.
  attempt <- function(read) tryCatch(suppressWarnings(read()), error = identity)
  from_rds <- attempt(function() list(readRDS(path)))
  if (!inherits(from_rds, "error")) {
    return(from_rds)
  }
  from_workspace <- attempt(function() {
    workspace <- new.env()
    mget(setdiff(load(path, workspace), ".Random.seed"), workspace)
  })
  if (!inherits(from_workspace, "error")) {
    return(from_workspace)
  }
  failure <- if (grepl("\\.rds$", path, ignore.case = TRUE)) from_rds else from_workspace
  refuse(
    quoted(basename(path)), " is no R object file, or is damaged (R says: ", conditionMessage(failure), "). ",
    "Write it again with saveRDS() or save()."
  )
}

main_object <- function(objects, path, name) {
  if (is.null(name) && length(objects) == 1) {
    return(objects[[1]])
  }
  if (is.null(names(objects)) && length(objects) == 1) {
    refuse(quoted(basename(path)), " holds one object, which has no name: leave out {{object}}.")
  }
  if (!isTRUE(name %in% names(objects))) {
    refuse(
      quoted(basename(path)), " holds ", counted(length(objects), "object"), ": ", quoted(names(objects)),
      ". Name one of them with {{object}}."
    )
  }
  objects[[name]]
}

only_object <- function(objects, path, role) {
  if (role == "data" && length(objects) > 1) objects <- Filter(is.data.frame, objects)
  if (length(objects) != 1) {
    refuse(
      quoted(basename(path)), " does not hold just one object for {{", role, "}}. Save that object by itself, ",
      "or, if it is in the same file as the weights, give its name in place of the file's."
    )
  }
  objects[[1]]
}
