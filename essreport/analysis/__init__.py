"""Computes every number, from kernels on plain arrays up to tables and findings."""
