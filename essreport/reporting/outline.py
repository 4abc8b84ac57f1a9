"""The frame of the appendix. The topics fill it, each in its turn."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from essreport.analysis.topics import rank_of, topic_of, topics_of
from essreport.model.result import Analysis, Finding
from essreport.model.topics import KINDS, kind_of
from essreport.options import DocumentOptions
from essreport.reporting.composer import Composer, Reference, point
from essreport.reporting.document import (
    Block,
    Document,
    Paragraph,
    Run,
    Wording,
    maths,
    plain,
    printable,
    spaced,
)
from essreport.reporting.names import Names, People, check_renames
from essreport.reporting.provenance import provenance_section
from essreport.reporting.topics import module_of
from essreport.reporting.view import View

_LEAST_FOR_PAGE_ONE = 20
_FEWEST_ON_PAGE_ONE = 3
_PARAGRAPH_LENGTH = 250
_DECISION = "next-step"
"""The finding that ends page one, however many others there are."""
_MOST_ON_PAGE_ONE, _FEWEST_PER_ANALYSIS = 6, 2
_KISH = Reference("Kish 1965", "Kish L. Survey Sampling. New York: Wiley; 1965.")


def labels_of(analyses: Sequence[Analysis]) -> list[str]:
    return [
        analysis.study.options.label or f"Analysis {number}" for number, analysis in enumerate(analyses, 1)
    ]


def compose(analyses: Sequence[Analysis], options: DocumentOptions) -> Document:
    check_renames(options.rename, analyses)
    page, labels, several = Composer(options.number_prefix), labels_of(analyses), len(analyses) > 1
    people: People = "id" if options.show_ids else "alias"
    views = [View(analysis, Names(analysis.study, people, options.rename)) for analysis in analyses]

    page.heading("Main findings")
    most, untold = max(_MOST_ON_PAGE_ONE // len(views), _FEWEST_PER_ANALYSIS), []
    for view, label in zip(views, labels):
        first = _for_page_one(view, most)
        untold.append([finding for finding in view.findings if finding not in first])
        page.say(Run(f"{label}.", "strong") if several else "", view.scope)
        page.bullets(view.sentences(first), findings=True)
    for view, label, findings in zip(views, labels, untold):
        if several:
            page.heading(label)
            page.depth += 1
        page.suppressed = view.study.suppressed
        _headline(page, view)
        _sections(page, view, findings)
        if several:
            _closing_sections(page, view, findings)
            page.depth -= 1

    if options.notes:
        page.heading("Notes")
        for note in options.notes:
            for paragraph in note.split("\n\n"):
                page.say(paragraph.strip())
    _caveats_section(page, views)
    _methods_section(page, views, options)
    if not several:
        _closing_sections(page, views[0], untold[0])
    _references_section(page, views)
    provenance_section(page, views, labels, options)
    authors, date = tuple(map(printable, options.authors)), options.date and printable(options.date)
    return Document(printable(options.title), tuple(page.blocks), authors, date, options.paper)


def summarize(analysis: Analysis, people: People = "alias", rename: Sequence[str] = ()) -> tuple[Block, ...]:
    """All findings and the main tables, for a terminal or a notebook."""
    page, view = Composer(), View(analysis, Names(analysis.study, people, rename))
    page.suppressed = view.study.suppressed
    withheld = _silent(view) if view.own_times else []  # There an ESS would mislead here too.
    for topic, summary in _parts(view, "summary").items():
        page.add(*([] if topic in withheld else summary(page, view)))
    page.heading("Findings")
    page.say(view.scope)
    page.bullets(view.sentences(view.findings), findings=True)
    page.say(*analysis.study.description.notes)
    return tuple(page.blocks)


def _for_page_one(view: View, most: int) -> list[Finding]:
    """Secondary findings only fill up a list that would be too short."""
    ranked = [finding for finding in view.findings if rank_of(finding, view.study) >= _LEAST_FOR_PAGE_ONE]
    first = [finding for finding in ranked if not finding.numbers.get("secondary")]
    first += [finding for finding in ranked if finding not in first][
        : max(_FEWEST_ON_PAGE_ONE - len(first), 0)
    ]
    closing = [finding for finding in first if finding.code == _DECISION]
    return [finding for finding in first if finding not in closing][: most - len(closing)] + closing


def _parts(view: View, part: str) -> dict[str, Callable]:
    """By topic, for those that apply and have such a part."""
    modules = {topic: module_of(topic) for topic in topics_of(view.study)}
    return {topic: getattr(module, part) for topic, module in modules.items() if hasattr(module, part)}


def _headline(page: Composer, view: View) -> None:
    """At one time, a later topic's figure holds all that an earlier one's would."""
    parts = list(_parts(view, "headline_figure").values())
    if view.over_time or view.study.importance:
        page.add(*(figure(page, view) for figure in parts))
    else:
        page.add(next(filter(None, (figure(page, view) for figure in parts[::-1])), None))


def _silent(view: View) -> list[str]:
    return [topic for topic, has_section in _parts(view, "has_section").items() if not has_section(view)]


def _sections(page: Composer, view: View, findings: Sequence[Finding]) -> None:
    owners = silent = _silent(view)
    for topic, section in _parts(view, "section").items():
        if topic not in silent:
            section(page, view, [f for f in findings if topic_of(f, view.study) in (topic, *owners)])
            owners = []


def _closing_sections(page: Composer, view: View, findings: Sequence[Finding]) -> None:
    for topic, section in _parts(view, "closing_section").items():
        section(page, view, [finding for finding in findings if topic_of(finding, view.study) == topic])


def _gathered(views: Sequence[View], part: str) -> list[list[Any]]:
    """Each topic's part, said once for all the analyses that it applies to."""
    parts, gathered = [_parts(view, part) for view in views], []
    for topic in dict.fromkeys(topic for kind in KINDS.values() for topic in kind.topics):
        if own := [view for view, offered in zip(views, parts) if topic in offered]:
            gathered.append(list(getattr(module_of(topic), part)(own)))
    return gathered


def _caveats_section(page: Composer, views: Sequence[View]) -> None:
    page.heading("How to read the numbers")
    measure = point(
        "The ESS measures how unequal the weights are.",
        "It does not count independent people or draws, and it is not a standard error.",
    )
    no_mark = point(
        "There is no pass mark.",
        "A high ESS does not show that the weighting model or its assumptions are right, and no threshold "
        "makes weights adequate. A finding says where to look.",
    )
    page.bullets([measure, no_mark, *chain(*_gathered(views, "caveats"))])


def _methods_section(page: Composer, views: Sequence[View], options: DocumentOptions) -> None:
    page.heading("Methods")
    page.say(
        maths("The effective sample size of weights *w*_{1}, …, *w*_{n}"),
        "was computed with the formula of Kish (1965),",
    )
    page.blocks.append(Paragraph(maths("ESS = (Σ *w*_{i})^{2} / Σ *w*_{i}^{2}"), "formula"))
    page.say("It does not depend on the scale of the weights, and is undefined when no weight is positive.")
    for kind in KINDS.values():
        if own := [view for view in views if kind_of(view.study) is kind]:
            paragraph: list[Wording] = []
            for sentences in _gathered(own, "methods"):
                paragraph += sentences
                if len(plain(spaced(*paragraph))) >= _PARAGRAPH_LENGTH:
                    page.say(*paragraph)
                    paragraph = []
            page.say(*paragraph)
            if rules := "; ".join(chain(*_gathered(own, "rules"))):
                page.say(f"Fixed rules chose what to remark on: {rules}.")
    statements = {"Definition of the weights": options.definition, "Rule for inclusion": options.inclusion}
    for title, stated in statements.items():
        if stated:
            page.say(Run(f"{title}.", "strong"), stated)


def _references_section(page: Composer, views: Sequence[View]) -> None:
    page.heading("References")
    page.bullets(reference.text for reference in sorted({_KISH, *chain(*_gathered(views, "references"))}))
