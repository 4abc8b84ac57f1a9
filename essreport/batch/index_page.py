"""Words and lays out index.html. The template gets plain values only."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from urllib.parse import quote as url_quote

from essreport.batch.changes import Changes, Move, compare
from essreport.batch.index import Entry
from essreport.batch.state import History, Place
from essreport.errors import count
from essreport.reporting import numbers
from essreport.reporting.document import printable
from essreport.reporting.writers.html import fill_template
from essreport.version import VERSION


def render(title: str, entries: Sequence[Entry], template_dir: str | None) -> bytes:
    values = {"title": printable(title), "version": VERSION, "reports": [_report(entry) for entry in entries]}
    return fill_template("index.html.j2", template_dir, values).encode()


def _report(entry: Entry) -> dict[str, Any]:
    good, failing_since = entry.record.good, entry.record.failing_since
    if failing_since:
        state = "Failed"
    elif not good:
        state = "Not built yet"
    elif good.alarms:
        state = "Below the study’s rule"
    else:
        state = "Up to date" if entry.checked else "Not checked in the last run"
    return {
        "name": entry.name,
        "title": printable(entry.title),
        "state": state,
        "needs_attention": bool(failing_since or (good and good.alarms)),
        "failing_since": failing_since and _when(failing_since),
        "built": good and _when(good.built),
        "links": [{"text": name.rpartition(".")[2].upper(), "url": url_quote(name)} for name in entry.files],
        "analyses": [_analysis(history) for history in good.analyses] if good else [],
    }


def _analysis(history: History) -> dict[str, Any]:
    latest, previous = history.latest, history.previous
    changes = compare(latest.summary, (previous or latest).summary)
    is_draws = latest.summary.kind == "importance"
    mark_new = bool(previous) and changes.complete
    return {
        "label": history.label and printable(history.label),
        "alarm": history.alarm,
        "previous": previous and _when(previous.first_built),
        "options_changed": bool(previous and previous.options != latest.options),
        "movement": _movement(changes, is_draws) if previous else None,
        "count_heading": "Individuals" if is_draws else "n",
        "lead": next((finding.message for finding in latest.summary.findings), ""),
        "headlines": [_row(move, mark_new) for move in changes.headlines],
        "largest": [_row(move, mark_new) for move in changes.largest],
        "findings": [move._asdict() for move in changes.findings],
    }


def _movement(changes: Changes, is_draws: bool) -> str:
    if is_draws:
        return "" if changes.moved or changes.added or changes.removed else "These numbers did not move."
    sentences = [f"n or ESS moved in {changes.moved:,} of {count(changes.compared, 'cell')} compared."]
    if not changes.complete:
        sentences.append("The study has more cells than are kept for this comparison.")
    else:
        for number, word in ((changes.added, "new"), (changes.removed, "gone")):
            if number:
                sentences.append(f"{count(number, 'cell is', 'cells are')} {word}.")
    return " ".join(sentences)


def _shown(place: Place) -> list[str]:
    absent = "hidden" if place.n is None else "undefined"
    return [
        absent if place.n is None else numbers.fixed(place.n),
        absent if place.ess is None else numbers.fixed(place.ess, 1),
        absent if place.ess_fraction is None else numbers.fraction(place.ess_fraction),
    ]


def _row(move: Move, mark_new: bool) -> dict[str, Any]:
    pairs = zip(_shown(move.now), _shown(move.before or move.now))
    cells = [{"now": now, "was": was if was != now else None} for now, was in pairs]
    notes = [move.now.headline, "new" if mark_new and not move.before else None]
    return {"place": move.now.name, "note": "; ".join(filter(None, notes)), "cells": cells}


def _when(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M} UTC"
