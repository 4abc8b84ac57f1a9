"""Files, frames and arrays become validated `Weights`."""
