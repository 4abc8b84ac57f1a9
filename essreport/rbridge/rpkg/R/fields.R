# Objects are read with none of their packages loaded, and must read the same when they are. So
# nothing here dispatches: `$` matches prefixes, and `[` on a survey design selects people.

field <- function(x, ...) {
  for (name in c(...)) {
    x <- if (is.list(x) && name %in% attr(x, "names")) .subset2(x, name)
  }
  x
}

required_field <- function(x, ...) {
  field(x, ...) %||% refuse_object(
    "This ", quoted(class(x)[1]), " object lacks its field ", quoted(paste(c(...), collapse = "$")), "."
  )
}

attribute <- function(x, ...) {
  for (name in c(...)) x <- attr(x, name, exact = TRUE)
  x
}

bare <- function(x) {
  attributes(x) <- NULL
  x
}

is_plain_list <- function(x) {
  is.list(x) && !is.object(x)
}

one_text <- function(x) {
  if (is.character(x) && length(x) == 1 && !is.na(x)) bare(x)
}

is_formula <- function(x) {
  is.call(x) && identical(x[[1]], as.name("~"))
}

code_text <- function(code) {
  paste(trimws(deparse(code, width.cutoff = 500)), collapse = " ")
}

# A stored call is read and never evaluated.
call_argument <- function(x, name) {
  call <- field(x, "call")
  if (is.call(call)) as.list(call)[[name]]
}

call_column <- function(x, name) {
  value <- call_argument(x, name)
  if (is.name(value)) as.character(value) else one_text(value)
}

varies <- function(values) {
  length(values) > 0 && any(values != values[1], na.rm = TRUE)
}

# A table as a named list of plain vectors. A matrix, such as a spline basis, gives one per column.
columns_of <- function(table) {
  if (!is.list(table)) {
    return(list())
  }
  names <- as.character(attr(table, "names") %||% character(length(table)))
  parts <- Map(split_column, replace(names, is.na(names), ""), bare(table))
  as.list(unlist(unname(parts), recursive = FALSE))
}

split_column <- function(name, values) {
  if (inherits(values, "POSIXlt")) values <- as.POSIXct(values)
  if (!is.atomic(values) || is.null(values)) {
    return(list())
  }
  if (!is.matrix(values)) {
    return(structure(list(values), names = name))
  }
  values <- unclass(values)
  suffixes <- if (ncol(values) > 1) colnames(values) %||% seq_len(ncol(values))
  structure(lapply(seq_len(ncol(values)), function(j) bare(values[, j])), names = paste0(name, suffixes))
}

# The columns of whichever tables have a row for each weight. Of two with one name the first counts.
columns_with_rows <- function(rows, ...) {
  columns <- do.call(c, lapply(list(...), columns_of))
  columns <- columns[lengths(columns) == rows]
  columns[!duplicated(names(columns))]
}

free_name <- function(name, columns) {
  utils::tail(make.unique(c(names(columns), name), sep = " "), 1)
}

# `[` and c() would drop value labels, and the class that marks 64-bit integers.
with_attributes_of <- function(values, model) {
  kept <- attributes(model)
  attributes(values) <- kept[setdiff(names(kept), c("names", "dim", "dimnames"))]
  values
}

take_rows <- function(columns, rows) {
  lapply(columns, function(values) with_attributes_of(bare(values)[rows], values))
}

stack_column <- function(parts) {
  if (any(vapply(parts, is.factor, NA))) {
    return(unlist(lapply(unname(parts), as.factor), use.names = FALSE))
  }
  with_attributes_of(unlist(lapply(parts, bare), use.names = FALSE), parts[[1]])
}

stack_tables <- function(tables) {
  shared <- Reduce(intersect, lapply(tables, names))
  structure(lapply(shared, function(name) stack_column(lapply(tables, `[[`, name))), names = shared)
}

# SPSS keeps codes such as 999 in the data, and lists them as missing.
without_missing_codes <- function(column) {
  codes <- attribute(column, "na_values")
  range <- attribute(column, "na_range")
  values <- bare(column)
  if (!is.null(codes)) values[values %in% codes] <- NA
  if (!is.null(range)) values[which(values >= range[1] & values <= range[2])] <- NA
  values
}

# Value labels as a factor in the order of their codes, or NULL if no value has a label.
labelled_factor <- function(column) {
  labels <- attribute(column, "labels")
  if (is.null(names(labels))) {
    return(NULL)
  }
  values <- without_missing_codes(column)
  codes <- sort(unique(values), method = "radix")
  text <- names(labels)[match(codes, bare(labels))]
  if (all(is.na(text))) {
    return(NULL)
  }
  complete <- !anyNA(text)
  text[is.na(text)] <- label_text(codes[is.na(text)])
  shared <- text %in% text[duplicated(text)]
  text[shared] <- paste0(text[shared], " (", codes[shared], ")")
  structure(match(values, codes), levels = text, class = "factor", complete = complete)
}

# As Python spells a label: as.character() would write 100000 as 1e+05.
label_text <- function(values) {
  if (is.numeric(values)) trimws(formatC(as.double(values), digits = 15, format = "fg")) else as.character(values)
}

# The columns of an object's data, for the rows that have a weight. There are none unless the rows can be paired.
data_columns <- function(frame, data) {
  if (!is.data.frame(data)) {
    return(list())
  }
  columns <- columns_of(data)
  rows <- length(attribute(data, "row.names"))
  if (rows == frame_rows(frame)) {
    return(columns)
  }
  if (isTRUE(rows == frame$alignment[["rows"]])) take_rows(columns, frame$alignment$positions) else list()
}

# Equal for rows that agree in all of the columns.
row_pattern <- function(...) {
  codes <- lapply(Filter(length, list(...)), function(values) match(bare(values), bare(values)))
  keys <- do.call(paste, codes)
  match(keys, keys)
}

name_key <- function(names) {
  tolower(trimws(names))
}
