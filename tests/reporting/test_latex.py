"""The .tex output, compiled and read back."""

import re
import subprocess
import sys

import pandas as pd
import pypdf
import pytest
from pylatexenc.latexencode import get_builtin_uni2latex_dict
from studies import COLUMNS, cohort, draws, long_draws
from tex import compiled, squeezed

import essreport as er
from essreport.errors import EssReportWarning, UsageError
from essreport.reporting.composer import Cells, Composer, under
from essreport.reporting.document import Bullets, Document, Figure, Heading, Paragraph, Table, plain
from essreport.reporting.numbering import MARK
from essreport.reporting.writers.latex import write_latex

AWKWARD = [
    "[a] #1 $5_% &{x}",
    "* ~^\\input{x} ^^41",
    "a--b---c !` ?` ``q'' \"r\"",
    "<<a>> ,,b |c| !‘",
    "Größe Łódź ±× ≤ ≥ “αβ” …",
    "Table\u00a01",
]


def written(page, folder, title="A title"):
    files = write_latex(Document(title, tuple(page.blocks)), folder / "a.tex")
    (folder / "a.tex").write_bytes(files[folder / "a.tex"])
    return folder / "a.tex"


def test_every_sentence_cell_and_number_reads_back(tmp_path):
    runs = pd.concat([long_draws(draws(seed=run)).assign(run=name) for run, name in enumerate(AWKWARD[2:4])])
    report = er.report(
        er.diagnose(cohort(arms=AWKWARD[:2]), **COLUMNS, covariates="age", label=AWKWARD[4]),
        er.diagnose(runs, kind="importance", weight="w", id="id", log=True, set="run"),
        title=AWKWARD[0],
        authors=AWKWARD[1],
        notes=AWKWARD,
        number_prefix="S_",
    )
    report.save(tmp_path / "my appendix é.tex")
    pages = compiled(tmp_path / "my appendix é.tex").split("\f")[:-1]
    assert all(page.endswith(f"{at} of {len(pages)}\n") for at, page in enumerate(pages, 1))
    text = squeezed("".join(page.rsplit("\n", 2)[0] for page in pages))
    expected = []
    for block in report.document.blocks:
        if isinstance(block, Heading | Paragraph | Bullets):
            expected += map(plain, block.items if isinstance(block, Bullets) else [block.text])
        else:
            expected.append(f"{block.label}. {plain(block.caption)}")
        if isinstance(block, Table):
            expected += [*map(plain, block.notes), *("".join(map(plain, row)) for row in block.rows)]
    assert [words for words in expected if squeezed(words) not in text] == []
    assert "SECRET" not in text and not re.search(r"\[U\+", text)
    figures = list(tmp_path.glob("*-figure-*.pdf"))
    assert len(figures) == sum(isinstance(block, Figure) for block in report.document.blocks)
    assert not any(pypdf.PdfReader(figure).pages[0].images for figure in figures)


@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_labels_come_out_as_typed_or_as_code_points(tmp_path, engine):
    page, labels = Composer(MARK), [*AWKWARD, "Ж", "\U00030ede", "ע"]
    page.heading(" ".join(labels))
    page.bullets(labels)
    page.add(page.table("Labels", [Cells("Label", labels, numeric=False)]))
    with pytest.warns(EssReportWarning, match=r"for Ж \(U\+0416\), ע .*U\+30EDE.*xelatex"):
        text = compiled(written(page, tmp_path), engine)
    text = re.sub(r"\s", "", text)
    shown = [*AWKWARD[:4], "[U+0416]" if engine == "pdflatex" else "Ж", "[U+30EDE]", "[U+05E2]"]
    assert [label for label in shown if text.count(label.replace(" ", "")) != 3] == []


@pytest.mark.filterwarnings("ignore:pdflatex")
def test_any_character_compiles(tmp_path):
    page = Composer(MARK)
    for code in sorted({*range(0x530), *range(0x2000, 0x2400), *get_builtin_uni2latex_dict()}):
        page.say(f"{code}:{chr(code)}:")
    text = compiled(written(page, tmp_path))
    vanished = [chr(int(code)) for code in re.findall(r"^(\d+): ?:$", text, re.MULTILINE)]
    # pdftotext reads the printed sign for a blank as a blank.
    assert "8804:≤:" in text and "".join(vanished).replace("␢", "").split() == []


def test_twelve_groups_with_long_labels_stay_on_the_page(tmp_path):
    arms = [f"PEMBROLIZUMAB_plus_chemotherapy {number} {'W' * 9 * number}" for number in range(12)]
    d = er.diagnose(cohort(people=240, visits=3, arms=arms).eval("w = w * 1e9"), **COLUMNS)
    er.report(d, title=arms[-1], paper="letter").save(tmp_path / "a.tex")
    text = squeezed(compiled(tmp_path / "a.tex"))
    assert [arm for arm in arms if squeezed(arm) not in text] == []
    assert pypdf.PdfReader(tmp_path / "a.pdf").pages[0].mediabox.width == 612


def test_long_tables_leave_no_page_empty_and_no_header_alone(tmp_path):
    page = Composer(MARK)
    for rows in range(40, 64, 2):
        page.heading("Heading")
        page.say("Words. " * 40)
        page.add(page.table("Long", [Cells("Title", ["cell"] * rows)]))
    pages = compiled(written(page, tmp_path)).split("\f")[:-2]
    assert min(page.count("cell") for page in pages) >= 20
    assert all(page.count("Title\ncell\ncell") == page.count("Title") for page in pages)


def test_a_long_and_wide_table_repeats_its_header_and_keeps_its_cells_apart(tmp_path):
    page, numbers = Composer(MARK), [f"−{row:,}.5" for row in range(1000, 1150)]
    page.add(page.table("Long", under("Above", *[Cells("Title", numbers)] * 16), "The note."))
    pages = compiled(written(page, tmp_path)).split("\f")[:-1]
    assert len(pages) > 1 and all("Above" in page and page.count("Title") == 16 for page in pages)
    assert all("Table 1, continued" in page for page in pages[1:]) and "The note." in pages[-1]
    rows = [line.split() for line in "\n".join(pages).splitlines() if line.startswith("−")]
    assert rows == [[number] * 16 for number in numbers]


def test_the_command_and_the_build_write_the_same_bytes(tmp_path):
    (tmp_path / "w.csv").write_text("w\n1\n2\n9\n")
    (tmp_path / "essreport.toml").write_text("[reports.a]\ninput = 'w.csv'\nweight = 'w'\nformats = ['tex']")

    def run(*arguments):
        subprocess.run([sys.executable, "-m", "essreport", *arguments], cwd=tmp_path, check=True)

    run("report", "w.csv", "--weight=w", "-o", "a.tex")
    run("build")
    (tmp_path / "reports" / "a-figure-1.pdf").unlink()
    run("build")
    files = {path.name: path.read_bytes() for path in tmp_path.glob("a*")}
    assert {"a.tex", "a-figure-1.pdf"} <= set(files)
    assert files == {path.name: path.read_bytes() for path in (tmp_path / "reports").glob("a*")}


def test_a_figure_does_not_take_the_place_of_another_output(tmp_path):
    with pytest.raises(UsageError, match="is a figure of"):
        er.diagnose([1, 2]).save(tmp_path / "a.tex", tmp_path / "a-figure-1.pdf")
    assert list(tmp_path.iterdir()) == []


def test_the_figures_of_a_longer_run_are_named_and_kept(tmp_path):
    er.diagnose([1, 2]).save(tmp_path / "a.tex")
    assert len(list(tmp_path.glob("*.pdf"))) == 2
    with pytest.warns(EssReportWarning, match=r"'a.tex' does not use 'a-figure-2.pdf', which an earlier"):
        er.diagnose([1, 1]).save(tmp_path / "a.tex")
    assert len(list(tmp_path.glob("*.pdf"))) == 2
