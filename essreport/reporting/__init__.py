"""Renders an analysis. It selects, rounds and words, and computes no statistic."""
