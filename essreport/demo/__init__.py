"""Three simulated studies, and a configuration that builds their appendices."""

from essreport.demo.cohort import simulate_cohort
from essreport.demo.folder import write_studies
from essreport.demo.pk import simulate_pk
from essreport.demo.survey import simulate_survey

__all__ = ["simulate_cohort", "simulate_pk", "simulate_survey", "write_studies"]
