// The appendix for Typst, with the measures of style.css. The document arrives as JSON, and
// nothing evaluates it, so a user's text is never markup or code.
#let appendix = json(bytes(sys.inputs.appendix))
#let floats = json("floats.json")
#let (ink, grey) = (rgb("#1a1a1a"), rgb("#505050"))
#let (heavy, light) = (1pt + ink, 0.5pt + ink)
#let base = 9.6pt
#let margin = (top: 19mm, x: 20mm, bottom: 21mm)

// A line's box is as high as in CSS, whichever fonts are in it.
#let lines(height) = (top-edge: (height + 0.69) / 2 * 1em, bottom-edge: (0.69 - height) / 2 * 1em)
#let line-width() = page.width - 2 * margin.x

#set document(title: appendix.title, author: appendix.authors, date: none)
#set text(font: appendix.fonts.text, fallback: false, size: base, fill: ink, lang: "en", ..lines(1.42))
#set text(hyphenate: false, overhang: false, ligatures: false)
#set par(leading: 0pt, spacing: 0.6 * base)
#set block(spacing: 0.6 * base)
#set sub(typographic: false, size: 0.75em, baseline: 0.19em)
#set super(typographic: false, size: 0.75em, baseline: -0.34em)
#set list(marker: "•", indent: 0.3em, body-indent: 0.55em)
#set page(
  paper: (A4: "a4", letter: "us-letter").at(appendix.paper),
  margin: margin,
  footer-descent: 8.5mm,
  footer: context align(right, text(8pt, grey, counter(page).display("1 of 1", both: true))),
)
#show title: set text(1.75 * base, ..lines(1.2))
#show title: set block(below: 0.5 * base)
#show heading: set text(..lines(1.25))
#show heading.where(level: 1): set text(1.25 * base)
#show heading.where(level: 1): set block(above: 1.875 * base, below: 0.5 * base)
#show heading.where(level: 2): set text(1.08 * base)
#show heading.where(level: 2): set block(above: 1.4 * base, below: 0.38 * base)
#set figure(numbering: none, gap: 0.4 * base)
#show figure: set block(breakable: true)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: set text(0.9 * base, ..lines(1.35))
#show figure.caption: it => block(width: 100%, sticky: it.position == top, breakable: false, align(left, it))

// Text

#let styles = (
  plain: text,
  emphasis: emph,
  strong: strong,
  subscript: sub,
  superscript: super,
  code: text.with(font: appendix.fonts.code, size: 0.86em),
)
#let styled(runs) = for (words, style) in runs { styles.at(style)(words) }
#let plain(runs) = runs.map(run => run.first()).sum(default: "")
#let width-of(body) = measure(body).width

#let long-word = regex("[^ ]{15,}") // Compiled for each cell, it would take a third of the time.

// A word that is wider than its place may break anywhere. Empty boxes add nothing to copied text.
#let within(width, body) = {
  show long-word: word => context {
    if width-of(word) > width { word.text.clusters().map(text).join(box()) } else { word }
  }
  body
}
#let prose(runs) = within(0.9 * line-width(), styled(runs))
#let caption(item) = prose(((item.label + ".", "strong"), (" ", "plain"), ..item.caption))

// Tables

// The least and the most that these cells can use. A long word asks for no more than 7 em.
#let extent(cells, style, wraps) = {
  let widest(parts) = width-of(style(parts.join(linebreak())))
  let most = widest(cells.map(styled))
  if not wraps { return (most, most) }
  let words = cells.map(runs => plain(runs).split(" ")).flatten().dedup()
  let (short, long) = (true, false).map(wanted => words.filter(word => (word.clusters().len() < 15) == wanted))
  (calc.min(most, calc.max(widest(short), calc.min(widest(long), 7 * text.size))), most)
}

#let insets(item) = item.columns.enumerate().map(((x, column)) => (
  left: text.size * if x == 0 { 0 } else if column.numeric { 0.45 } else { 1.4 },
  right: text.size * 0.45,
))

// Each column's least and most width, with its insets and its share of a spanner.
#let extents(item) = {
  let columns = item.columns.zip(insets(item)).enumerate().map(((x, (column, inset))) => {
    let head = extent((column.title,), strong, true)
    let body = extent(item.rows.map(row => row.at(x)), it => it, not column.numeric)
    head.zip(body).map(pair => calc.max(..pair) + inset.left + inset.right + 0.1pt)
  })
  for (title, covered) in item.spanners {
    for (end, wanted) in extent((title,), strong, true).enumerate() {
      let lacking = wanted + 1.5 * text.size - covered.map(x => columns.at(x).at(end)).sum()
      for x in covered { columns.at(x).at(end) += calc.max(lacking, 0pt) / covered.len() }
    }
  }
  columns.map(((least, most)) => (least, calc.max(least, most)))
}

// As a browser does it: each column gets its least, and the rest goes to those that would wrap.
#let widths(extents, available) = {
  let (least, most) = (0, 1).map(end => extents.map(pair => pair.at(end)).sum())
  if extents.len() <= 3 { available = calc.min(calc.max(most, 0.75 * available), available) }
  extents.map(((low, high)) => {
    if most <= available { high * (available / most) } else {
      low + (high - low) * (calc.max(available - least, 0pt) / calc.max(most - least, 0.01pt))
    }
  })
}

#let ruled(item, widths) = {
  let (insets, count) = (insets(item), widths.len())
  let cell(x, body, top: 0.14em, bottom: 0.14em) = table.cell(
    inset: (..insets.at(x), top: top, bottom: bottom),
    within(widths.at(x) - insets.at(x).values().sum(), body),
  )
  let spanner((title, covered)) = table.cell(
    colspan: covered.len(),
    align: center + bottom,
    inset: (left: 1em, right: 0.45em, top: 0.4em),
    if title != () {
      let width = covered.map(x => widths.at(x)).sum() - 1.45 * text.size
      let rule = (bottom: 0.5pt + rgb("#8a8a8a"))
      block(width: 100%, stroke: rule, inset: (bottom: 0.18em), within(width, strong(styled(title))))
    },
  )
  let (spanned, last) = (item.spanners != (), item.rows.len() - 1)
  let notes = table.cell(colspan: count, align: left, inset: (x: 0pt, top: 0.5em, bottom: 0pt), {
    set text(0.82 * base, rgb("#444"), ..lines(1.35))
    within(widths.sum(), item.notes.map(styled).join(" "))
  })
  set table.cell(breakable: false)
  table(
    columns: widths,
    stroke: none,
    inset: 0pt,
    align: (x, y) => {
      (if item.columns.at(x).numeric { right } else { left }) + if y <= int(spanned) { bottom } else { top }
    },
    table.header(
      table.hline(stroke: heavy),
      ..item.spanners.map(spanner),
      ..item.columns.enumerate().map(((x, column)) => {
        cell(x, strong(styled(column.title)), top: if spanned { 0.3em } else { 0.4em }, bottom: 0.33em)
      }),
      table.hline(stroke: light),
    ),
    ..for (y, row) in item.rows.enumerate() {
      let room = (top: if y == 0 { 0.38em } else { 0.14em }, bottom: if y == last { 0.4em } else { 0.14em })
      row.enumerate().map(((x, runs)) => cell(x, styled(runs), ..room))
    },
    table.hline(stroke: heavy),
    // Typst never leaves a footer alone on a page.
    ..if item.notes != () { (table.footer(repeat: false, notes),) },
  )
}

#let fitted(item) = {
  set text(0.88 * base, ..lines(1.3))
  context {
    let extents = extents(item)
    // Smaller type is the last resort for a table that is too wide even when all its labels wrap.
    let shrink = calc.min(1, line-width() / extents.map(array.first).sum())
    set text(size: text.size * shrink)
    let widths = widths(extents.map(pair => pair.map(width => width * shrink)), line-width())
    context align(left, ruled(item, widths))
  }
}

// Blocks

// Where a block starts or ends, as a share of the page's text area. floats.py reads these.
#let mark(number, edge) = context {
  let (page: sheet, y) = here().position()
  let depth = (y - margin.top) / (page.height - margin.top - margin.bottom)
  [#metadata((block: number, edge: edge, page: sheet, depth: depth))<mark>]
}

#let exhibit(number, item, body) = {
  let whole = block.with(width: 100%, breakable: not item.whole, spacing: 1.2 * base)
  let marked = whole(mark(number, "start") + body + mark(number, "end"))
  if number in floats {
    place(top, float: true, clearance: 1.4 * base, marked)
  } else if item.whole { marked } else {
    // A long table starts only where its caption, its head and a few rows fit.
    let room = 11 * base
    block(height: room, breakable: false, above: 1.2 * base, below: 0pt)
    v(-room - 1.2 * base)
    marked
  }
}

#let set-block(number, item) = {
  let end = mark(number, "end")
  let next-floats = number + 1 in floats
  if item.type == "heading" {
    if item.flushes { place.flush() }
    heading(level: item.level, prose(item.text))
  } else if item.type == "paragraph" {
    set align(center) if item.role == "formula"
    block(width: 100%, sticky: item.sticky and not next-floats, par(prose(item.text) + end))
  } else if item.type == "bullets" {
    let items = item.items.map(runs => block(breakable: false, prose(runs) + end))
    block(below: 0.8 * base, list(spacing: if item.role == "findings" { 0.5em } else { 0.35em }, ..items))
  } else if item.type == "table" {
    exhibit(number, item, figure(fitted(item), kind: table, caption: caption(item)))
  } else {
    let picture = image.with(bytes(item.svg), format: "svg", alt: item.alt)
    // A tall figure shrinks until it fits on a page with its caption.
    let room = 0.88 * (page.height - margin.top - margin.bottom)
    let width = line-width() * calc.min(1, room / measure(picture(width: line-width())).height)
    exhibit(number, item, figure(picture(width: width), caption: caption(item)))
  }
}

#context {
  block(width: 100%, stroke: (bottom: 1.2pt + ink), inset: (bottom: 0.5 * base), {
    title(prose(((appendix.title, "plain"),)))
    set par(spacing: 0pt)
    for byline in appendix.bylines { par(text(grey, prose(((byline, "plain"),)))) }
  })
  for (number, item) in appendix.blocks.enumerate() { set-block(number, item) }
}
