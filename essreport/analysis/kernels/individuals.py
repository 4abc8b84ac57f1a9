"""The statistics of each individual's importance draws, for one block of individuals."""

from collections.abc import Sequence

import numpy as np

from essreport.analysis.kernels.distribution import n_half
from essreport.analysis.kernels.effects import shift_and_spread
from essreport.analysis.kernels.growth import first_draws
from essreport.analysis.kernels.kish import sum_up
from essreport.analysis.kernels.pareto import pareto_k
from essreport.analysis.kernels.scales import scale_of
from essreport.analysis.kernels.segments import Segments
from essreport.model.rows import DrawBlock, array_name

STATUSES = ("ok", "all_zero", "invalid")
GROWING = ("ess", "log_likelihood", "mcse")


@np.errstate(all="ignore")
def analyse_block(
    log: bool, steps: Sequence[int], effects: Sequence[str], block: DrawBlock
) -> dict[str, np.ndarray]:
    """`first_ess` and the like have a column for each step, and `shift` and `spread` for each effect."""
    scale, draws, weight = scale_of(log), block.counts, block.rows["weight"]
    first = first_draws(weight, draws, steps, log) if steps else ()
    cells = Segments.sorting(weight.copy() if effects else weight, draws)
    sums, relative = sum_up(cells, scale)
    invalid = ~(sums.high < np.inf)  # NaN sorts last.
    ok = ~invalid & (sums.high > scale.zero)
    largest = scale.relative(sums.high, sums.shift)
    shift = sums.shift if log else sums.shift * np.log(2)
    defined = {
        "ess": sums.ess(scale),
        "max_share": largest / sums.total,
        "n_half": n_half(cells, relative, sums.total),
        "log_likelihood": np.log(sums.total / draws) + shift,
        # This is sqrt(1/ESS - 1/M), without the cancellation when ESS is near M.
        "mcse": np.sqrt(sums.scatter) / sums.total,
        "pareto_k": pareto_k(cells, relative, ok),
    }
    columns = {name: np.where(ok, values, np.nan) for name, values in defined.items()}
    for name, values in zip(GROWING, first):
        columns[f"first_{name}"] = np.where(draws[:, None] == steps, columns[name][:, None], values)
    if effects:
        drawn = [block.rows[array_name("effects", name)] for name in effects]
        moved = shift_and_spread(cells, scale.relative(weight, cells.spread(sums.shift)), drawn)
        columns["shift"], columns["spread"] = np.where(ok[:, None], moved, np.nan)
    return columns | {
        "unit": block.units,
        "draws": draws,
        "n_zero": cells.count(cells.values == scale.zero) if (sums.low == scale.zero).any() else 0 * draws,
        "status": np.where(ok, 0, 1 + invalid).astype(np.int8),
    }
