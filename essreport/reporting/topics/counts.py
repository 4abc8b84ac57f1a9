"""Who was counted, and doubts about the input."""

from collections.abc import Sequence
from typing import Any

from essreport.errors import count
from essreport.model.result import Finding
from essreport.reporting.composer import Cells, Composer
from essreport.reporting.names import Names, listed, opening
from essreport.reporting.view import View


def lookalike_labels(f: Finding, x: Any, names: Names) -> str:
    clusters = [listed(f"“{label}”" for label in labels) for labels in x.labels[:3]]
    more = f" (and {count(len(x.labels) - 3, 'more such set')})" if len(x.labels) > 3 else ""
    return f"Labels that differ only by letter case are kept apart: {'; '.join(clusters)}{more}."


def not_converged(f: Finding, x: Any, names: Names) -> str:
    if names.study.importance:
        return "The fit did not converge, so the likelihood at its estimates may be far from its maximum."
    return (
        "The fit that made these weights did not converge. They may not balance anything, so a high ESS "
        "here is no reassurance."
    )


def skipped_visits(f: Finding, x: Any, names: Names) -> str:
    skipped = names.visits(x.skipped) if x.skipped else f"a few {names.visit}s"
    return (
        f"Between people’s first and last rows, there is no row for {skipped}. The running "
        "product takes a factor of 1 for each, so later weights lack whatever factor belonged there."
    )


def own_times(f: Finding, x: Any, names: Names) -> str:
    return (
        f"Nearly everyone has times of their own: there are {x.times:,} different times, typically with "
        f"{count(round(x.median_rows), 'row')} each. The number of contributors at a time is then not the "
        "number under follow-up, and the ESS by time misleads. Interval rows (the options start, stop and "
        "at) count everyone who is under follow-up at chosen times."
    )


def negative_weights(f: Finding, x: Any, names: Names) -> str:
    return opening(
        f"{names.in_set(f)}of the {x.contributors:,} non-zero weights, {x.negative:,} "
        f"{'is' if x.negative == 1 else 'are'} negative. They count as contributors and enter the formula as "
        "they are, so the ESS can fall below 1."
    )


def missing_weights(f: Finding, x: Any, names: Names) -> str:
    return f"The weight is missing in {x.missing:,} of {count(x.rows, 'row')}; such rows do not contribute."


def closing_section(page: Composer, view: View, found: Sequence[Finding]) -> None:
    # The count of rows says how many weights are missing.
    counted_section(page, view, _rows_counted(view), [f for f in found if f.code != "missing-weights"])


def counted_section(page: Composer, view: View, counted: str, found: Sequence[Finding]) -> None:
    study, sentences = view.study, [counted]
    if left_out := study.rows_left_out:
        why = "with no weight and no time or id"
        if study.layout == "intervals":
            why = "covering none of the chosen times"
        sentences.append(f"{count(left_out, 'row')} {why} {'was' if left_out == 1 else 'were'} left out.")
    if (outside := study.rows_outside_subset) and not study.importance:  # Draws are left out instead.
        sentences.append(f"The weight was set to zero in {count(outside, 'row')} outside the chosen subset.")
    if footer := study.options.footer:
        sentences.append(
            f"Declared to be no data, and left out: the last {count(footer, 'row')} of the table."
        )
    if any(sentences) or found or study.description.notes or study.description.facts:
        page.heading("Who was counted")
    page.say(*sentences, *view.tell(found))
    page.say(*study.description.notes)
    if facts := study.description.facts:
        titles, values = zip(*facts)
        columns = [Cells("Property", titles, numeric=False), Cells("Value", values, numeric=False)]
        page.add(page.table("About the weights, as recorded in the object that holds them.", columns))


def _rows_counted(view: View) -> str:
    study, row = view.study, view.record("sets", "rows", "n", "n_zero", "n_missing")
    if not row:
        return ""
    counted = count(row["rows"], "row" if study.layout == "long" else "person-time")
    if study.persons:
        counted += f" from {study.persons:,} {'person' if study.persons == 1 else 'people'}"
    elif study.id_counts:
        ids = zip(study.id_counts, map(view.names.column, study.options.id))
        counted += ", with " + listed(f"{count(number, 'value')} of {name}" for number, name in ids)
    elif study.people and study.timed and study.options.id and not study.options.set:
        counted += f" from {count(study.people, 'different id')}"
    lead = f"With {view.names.the_set(view.focus)}, there" if view.for_focus else "There"
    rows = f"{lead} {'is' if row['rows'] == 1 else 'are'} {counted}."
    if not (row["n_zero"] or row["n_missing"]):
        return f"{rows} All of them contribute: no weight is zero or missing."
    idle = listed(f"{what} in {row[f'n_{what}']:,}" for what in ("zero", "missing") if row[f"n_{what}"])
    left = count(row["n"], "contributing row") if row["n"] else "none"
    return f"{rows} The weight is {idle}, which leaves {left}."
