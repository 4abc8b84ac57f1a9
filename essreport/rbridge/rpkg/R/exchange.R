# The formats between R and Python: a binary file per column, JSON one way and R literals the other.
# Text would lose digits and the order of levels.

# Unmarked text that is valid UTF-8 is taken as such, also in the C locale, where enc2utf8() would escape it.
as_utf8 <- function(text) {
  convert <- Encoding(text) == "latin1" | (!validUTF8(text) & isTRUE(l10n_info()[["Latin-1"]]))
  text[convert] <- enc2utf8(text[convert])
  Encoding(text) <- "UTF-8"
  text
}

# Returns a function that writes a vector to a new file, and gives that file's name.
column_writer <- function(folder, prefix) {
  written <- 0
  function(values) {
    written <<- written + 1
    name <- paste0(prefix, " ", written, ".bin")
    connection <- file(file.path(folder, name), "wb")
    on.exit(close(connection))
    most <- 2^26 # One call writes at most 2 GB.
    for (start in seq_len(ceiling(length(values) / most)) * most - most) {
      piece <- if (length(values) > most) values[(start + 1):min(start + most, length(values))] else values
      # R only warns when the disk is full.
      withCallingHandlers(writeBin(piece, connection, useBytes = TRUE), warning = function(problem) {
        refuse("Cannot write to the temporary folder ", quoted(folder), ". Free some space, or set TMPDIR.")
      })
    }
    name
  }
}

write_columns <- function(columns, write) {
  unname(Map(function(name, values) c(list(name = name), write_column(values, write)), names(columns), columns))
}

write_column <- function(column, write) {
  if (is.factor(column)) {
    return(c(write_coded(bare(column), levels(column), "factor", write), ordered = is.ordered(column)))
  }
  values <- without_missing_codes(column)
  type <- if (is.character(values)) "text" else column_type(column)
  if (type == "datetime") values <- clock_seconds(column)
  written <- if (type == "text") {
    levels <- unique(values)
    write_coded(match(values, levels), levels, type, write)
  } else {
    list(type = type, file = write(if (type == "date") as.double(values) else values))
  }
  labelled <- labelled_factor(column)
  if (!is.null(labelled)) {
    written$labelled <- c(write_column(labelled, write), complete = attribute(labelled, "complete"))
  }
  written
}

column_type <- function(column) {
  special <- c(integer64 = "int64", Date = "date", POSIXct = "datetime")
  type <- c(special[names(special) %in% oldClass(column)], typeof(column))[[1]]
  if (type %in% c("complex", "raw")) refuse("A column of type ", type, " can be neither a weight nor a label.")
  type
}

write_coded <- function(codes, levels, type, write) {
  if (anyNA(levels)) {
    codes <- match(codes, which(!is.na(levels)))
    levels <- levels[!is.na(levels)]
  }
  list(type = type, file = write(as.integer(codes)), levels = write(as_utf8(as.character(levels))))
}

# Times are handed over as the user's clock shows them.
clock_seconds <- function(times) {
  distinct <- unique(bare(times))
  clock <- as.POSIXlt(.POSIXct(distinct, attribute(times, "tzone")))
  seconds <- as.double(as.Date(clock)) * 86400 + clock$hour * 3600 + clock$min * 60 + clock$sec
  seconds[match(bare(times), distinct)]
}

read_column <- function(column, rows, folder) {
  stored <- if (column$type %in% c("double", "date", "datetime")) "double" else "integer"
  values <- readBin(file.path(folder, column$file), stored, rows)
  if (stored == "double" && anyNA(values)) values[is.na(values)] <- NA
  levels <- if (!is.null(column[["levels"]])) read_texts(file.path(folder, column$levels), column$count)
  switch(column$type,
    logical = as.logical(values),
    date = .Date(values),
    datetime = .POSIXct(values, "UTC"),
    text = levels[values],
    factor = structure(values, levels = levels, class = "factor"),
    values
  )
}

# Straight from a file, readBin() takes five times as long and cuts a text at 10,000 bytes.
read_texts <- function(path, count) {
  texts <- readBin(read_bytes(path), "character", count)
  Encoding(texts) <- "UTF-8"
  texts
}

read_table <- function(table, folder) {
  list2DF(lapply(table$columns, read_column, table$rows, folder), table$rows)
}

read_bytes <- function(path) {
  readBin(path, "raw", file.size(path))
}

# A result that an earlier release made carries text.
write_bytes <- function(content, path) {
  writeBin(if (is.raw(content)) content else charToRaw(content), path)
}

read_text <- function(path) {
  as_utf8(rawToChar(read_bytes(path)))
}

write_text <- function(text, path) {
  writeLines(text, path, sep = "", useBytes = TRUE)
}

# Python writes these itself, in ASCII. `live` holds the objects that came through rpy2.
read_literal <- function(path, live = list()) {
  eval(parse(path, keep.source = FALSE)[[1]], list(live = live), baseenv())
}

write_json <- function(value, path) {
  write_text(json(value), path)
}

# A vector of length one is a single value. Use a list for what must be an array.
json <- function(value) {
  if (is.null(value)) {
    return("null")
  }
  if (!is.list(value) && length(value) == 1) {
    return(json_value(value))
  }
  items <- vapply(as.list(value), json, "")
  if (!is.list(value) || length(names(value)) == 0) {
    return(paste0("[", paste(items, collapse = ","), "]"))
  }
  paste0("{", paste0(vapply(names(value), json_value, ""), ":", items, collapse = ","), "}")
}

json_value <- function(value) {
  if (is.na(value)) {
    return("null")
  }
  if (is.logical(value)) {
    return(tolower(value))
  }
  if (is.numeric(value)) {
    return(if (is.finite(value)) sprintf("%.17g", value) else paste0(if (value < 0) "-", "Infinity"))
  }
  # Python's reader is told to accept control characters as they are.
  escaped <- gsub("([\\\\\"])", "\\\\\\1", as_utf8(as.character(value)), useBytes = TRUE)
  paste0("\"", as_utf8(escaped), "\"")
}
