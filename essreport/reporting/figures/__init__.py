"""The figures. matplotlib is imported when one is drawn, not before."""
