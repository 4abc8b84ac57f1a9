"""What a source knows about its weights beyond their values."""

from dataclasses import dataclass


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
    pareto_k: tuple[float | None, ...] | None = None
    """Each individual's k before smoothing, in the order of the source. It replaces the computed k."""
