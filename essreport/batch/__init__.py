"""Scheduled builds. Nothing here loads numpy, pandas or Jinja2 until there is something to write."""

from essreport.batch.outcome import BuildResult, BuildRunningError, Outcome
from essreport.batch.runner import build

__all__ = ["BuildResult", "BuildRunningError", "Outcome", "build"]
