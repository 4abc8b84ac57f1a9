"""Each section of the appendix as document blocks."""
