"""A stratified survey with uneven response, raked to its population's margins."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

MARGINS = {
    "region": {"Capital": 900_000, "Coast": 520_000, "Highlands": 180_000, "Valleys": 400_000},
    "age_group": {"18-29": 420_000, "30-44": 540_000, "45-64": 620_000, "65+": 420_000},
    "education": {"basic": 560_000, "secondary": 880_000, "degree": 560_000},
}
"""The adults of the simulated country, counted three ways."""

_INVITED = {"Capital": 1800, "Coast": 1200, "Highlands": 1000, "Valleys": 1000}
_RESPONSE_BY_AGE = np.array([0.22, 0.5, 0.75, 0.9])
_RESPONSE_BY_EDUCATION = np.array([0.4, 0.7, 0.95])


def simulate_survey(seed: int = 1) -> pd.DataFrame:
    """A row per respondent. The young and the less educated seldom answer, so raking costs precision."""
    random = np.random.default_rng(seed)
    region = np.repeat(list(_INVITED), list(_INVITED.values()))
    age, education = (
        random.choice(len(totals), len(region), p=np.array(list(totals.values())) / sum(totals.values()))
        for totals in (MARGINS["age_group"], MARGINS["education"])
    )
    response = _RESPONSE_BY_AGE[age] * _RESPONSE_BY_EDUCATION[education]
    invited = pd.DataFrame(
        {
            "respondent": [f"R{20001 + number}" for number in range(len(region))],
            "region": region,
            "age_group": np.array(list(MARGINS["age_group"]))[age],
            "education": np.array(list(MARGINS["education"]))[education],
            "design_weight": [MARGINS["region"][name] / _INVITED[name] for name in region],
        }
    )
    answered = random.random(len(region)) < response * np.where(region == "Capital", 0.65, 1)
    table = invited[answered].reset_index(drop=True)
    table["raked_weight"] = _rake(table, table["design_weight"], MARGINS)
    return table.round(3)


def _rake(table: pd.DataFrame, weights: pd.Series, margins: Mapping[str, Mapping[str, int]]) -> pd.Series:
    """Iterative proportional fitting. These margins are nearly independent, so it settles in a few rounds."""
    for _ in range(15):
        for column, totals in margins.items():
            weights = weights * table[column].map(totals) / weights.groupby(table[column]).transform("sum")
    return weights
