# Objects in .rds and .RData files.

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
