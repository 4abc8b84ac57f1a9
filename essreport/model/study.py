"""All that is known about an analysis apart from its numbers. It is plain data, and is saved with them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from essreport.model.labels import Label
from essreport.options import AnalysisOptions
from essreport.version import VERSION

_MOST_SETS_SIDE_BY_SIDE = 4


class SetName(NamedTuple):
    name: str
    role: Literal["weight", "factor"] = "weight"
    """A factor is one step of a product that is itself a weight."""


class InputDigest(NamedTuple):
    name: str
    sha256: str


class Contrast(NamedTuple):
    """Positions among the groups. The group "(missing)" takes no part."""

    groups: tuple[int, ...]
    """Each difference is a later one less an earlier one, so the treated group is last."""
    scaled_by: int | None
    """The group whose standard deviation scales balance, if it is one group."""


class GivenEstimate(NamedTuple):
    """A mean, a proportion or a difference whose variance another program computed."""

    set: str | None
    """None stands for the study's own weight: the only set, or the last stage."""
    group: str | None
    """The label as text, such as "2", "E / Yes" or "(missing)". None is the whole sample."""
    outcome: str
    level: str | None
    """None for a column of numbers or of logical values. A factor has a record for each level."""
    estimate: float | None
    se: float | None
    df: float | None = None
    less_group: str | None = None
    """Makes it the mean of `group` less that of this one. Either order will do."""


@dataclass(frozen=True)
class Description:
    """All of it is plain text or JSON, is printed in documents, and so holds no id and no path."""

    facts: tuple[tuple[str, str], ...] = ()
    """Rows of the table "About the weights", such as ("Estimand", "ATT")."""
    notes: tuple[str, ...] = ()
    """Whole sentences, such as why a number differs from the one that the object's package prints."""
    survey: bool = False
    """Adds the caveat on clusters and strata."""
    sets_are: str | None = None
    """A plural noun where the sets are repeats of one analysis, such as "imputations"."""
    sampling_weight: str | None = None
    """A column that weights the "before" side of balance. It is already a factor of the weight."""
    focal: str | None = None
    """The group whose standard deviation scales balance, whatever its place among the groups."""
    numerator: tuple[str, ...] = ()
    """The covariates in the numerator of stabilized weights, which these do not balance."""
    exposure: str | None = None
    """The column of a continuous treatment."""
    confounded: bool = False
    """True if the study leaves baseline confounders to its outcome model, and not to these weights."""
    converged: bool = True
    """False if the object records that the fit behind the weights did not converge."""
    pareto_k: tuple[float | None, ...] | None = None
    """Each individual's k before smoothing, in the order of the source. It replaces the computed k."""
    estimates: tuple[GivenEstimate, ...] = ()
    """For a design that knows more than its columns, these replace our estimate, error and df.

    They must cover each outcome and level in the whole sample and in every group in which it has a value,
    and the difference where there are two groups. Each estimate must be the weighted mean of the rows.
    Truncated weights have the estimate alone, and so has any other set than the study's own that has no
    record, unless the sets are repeats. The records move to `Weights`, so a result does not hold them.
    """
    estimated_by: str | None = None
    """Who computed them, for the methods. It is "R’s survey package" unless given, as with a version."""
    purpose: Literal["resampling", "leave-one-out"] | None = None
    """What importance weights are for, if they are known to estimate no likelihood."""
    resamples: int | None = None
    """How many of the draws were resampled."""


@dataclass(frozen=True)
class Study:
    options: AnalysisOptions
    """As applied: `kind` is set, and columns are spelled as the input spells them."""
    sets: tuple[SetName, ...]
    rows: int
    """Rows analysed, after a wide table or interval rows were laid out by time."""
    rows_left_out: int = 0
    """Rows with no weight and no time or id either, or intervals that cover no time."""
    rows_outside_subset: int = 0
    people: int | None = None
    """How many different ids there are."""
    persons: int | None = None
    """How many humans stand behind them, where `person` says who they are."""
    id_counts: tuple[int, ...] = ()
    """Each id column's number of values, where there are several and no `person`."""
    switching: bool = False
    """Whether anyone contributes to two groups in turn. It is looked for only where it matters."""
    horizon: Label = None
    """The time at which groups are compared, in a study over time."""
    skipped_visits: int = 0
    """With `cumulate`: visits between someone's first and last at which they have no row."""
    linked: bool = False
    """Whether the same person can be recognised from one time to the next."""
    layout: Literal["long", "wide", "intervals", "arrays"] = "long"
    lookalikes: tuple[tuple[str, ...], ...] = ()
    contrast: Contrast | None = None
    has_targets: bool = False
    """A saved result does not record the option `targets`, which says where they were."""
    inputs: tuple[InputDigest, ...] = ()
    description: Description = field(default_factory=Description)
    version: str = VERSION
    """The release that computed the numbers."""

    @property
    def importance(self) -> bool:
        return self.options.kind == "importance"

    @property
    def timed(self) -> bool:
        return not self.importance and (self.options.time is not None or self.layout in ("wide", "intervals"))

    @property
    def weight_names(self) -> list[str]:
        return [name for name, role in self.sets if role == "weight"]

    @property
    def n_levels(self) -> int:
        """Of the set column. Sets come weight by weight and factor by factor, each at every level."""
        return len(self.weight_names) // max(len(self.options.weight), 1)

    @property
    def sets_are(self) -> str | None:
        return self.options.sets_are or self.description.sets_are

    @property
    def percents(self) -> list[float]:
        """Of truncation, in order and without 0."""
        return sorted(set(filter(None, self.options.truncate)))

    @property
    def compared_groups(self) -> tuple[int, ...]:
        """The two groups, the treated one last; or none, if there are more or fewer."""
        return self.contrast.groups if self.contrast and len(self.contrast.groups) == 2 else ()

    @property
    def has_design(self) -> bool:
        named = self.options.columns("strata", "cluster", "fpc", "replicates")
        return bool(named or self.description.estimated_by)

    @property
    def has_arms(self) -> bool:
        """Whether the groups are there to be compared. Otherwise they are domains of one sample."""
        options, n_groups = self.options, len(self.contrast.groups) if self.contrast else 0
        if options.treated is not None or options.event or (options.covariates and not self.has_targets):
            return n_groups > 1
        if self.has_design or self.description.survey or self.has_targets or self.sets_are == "stages":
            return False
        return n_groups == 2 or (n_groups > 2 and bool(self.timed or self.description.facts))

    @property
    def suppressed(self) -> bool:
        return bool(self.options.redact_below or self.options.round_to)

    @property
    def repeated(self) -> bool:
        """Whether the sets are read as a range, as imputations are, and not one by one."""
        if self.sets_are in ("stages", "proposals", "models"):
            return False
        return len(self.weight_names) > (1 if self.sets_are else _MOST_SETS_SIDE_BY_SIDE)
