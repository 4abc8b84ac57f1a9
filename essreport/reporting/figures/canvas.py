"""One style for all figures, and their layout. Margins come from measured labels, so none is clipped."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

WIDTH = 6.7
FONT_SIZE = 8
LINE_HEIGHT = FONT_SIZE * 1.25 / 72
INK, GREY, FAINT = "#1a1a1a", "#6b6b6b", "#e4e4e4"
_TICK_ROOM = 0.52

STYLE: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.6,
    "legend.labelspacing": 0.35,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.4,
    "svg.hashsalt": "essreport",
}


def width_of(label: str) -> float:
    """In inches, with a little to spare for a viewer that has another font."""
    font = FontProperties()
    lines = label.splitlines() or [""]
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines) * 1.06 / 72


def wrapped(label: str, inches: float, lines: int = 2) -> str:
    """A label that is too long even so loses its middle, since labels mostly differ at their ends."""
    width = width_of(label)
    if width <= inches:
        return label
    characters = max(int(len(label) * inches / width), 4)
    while True:
        parts = textwrap.wrap(label, characters)
        if len(parts) > lines:
            half = characters // 2 - 1
            last = "…" + label[1 - characters :] if lines > 1 else f"{label[:half]}…{label[-half:]}"
            parts = [*parts[: lines - 1], last]
        if characters <= 4 or width_of("\n".join(parts)) <= inches:
            return "\n".join(parts)
        characters -= 1


class Key(NamedTuple):
    """An entry of the legend."""

    label: str
    handle: Artist


class Canvas:
    def __init__(self) -> None:
        self.figure = Figure()

    def panels(
        self,
        titles: Sequence[str],
        height: float,
        legend: Sequence[Key] = (),
        left: float = _TICK_ROOM,
        gap: float = _TICK_ROOM,
        below: float = 0.4,
        width: float = WIDTH,
    ) -> list[Axes]:
        """Axes of this height in inches, under the legend, each with its title above it."""
        columns = min(len(titles), 3)
        rows = -(-len(titles) // columns)
        each = (width - left - gap * (columns - 1) - 0.16) / columns
        titles = [wrapped(title, each * 0.94) for title in titles]
        above = 0.1 + LINE_HEIGHT * max(len(title.splitlines()) for title in titles)
        labels, across, legend_height = _legend_layout([key.label for key in legend])
        total = legend_height + rows * (above + height + below)
        self.figure.set_size_inches(WIDTH, total)
        if legend:
            self.figure.legend([key.handle for key in legend], labels, loc="upper center", ncols=across)
        axes = []
        for index, title in enumerate(titles):
            row, column = divmod(index, columns)
            x = (WIDTH - width) / 2 + left + column * (each + gap)
            y = (rows - 1 - row) * (above + height + below) + below
            panel = self.figure.add_axes((x / WIDTH, y / total, each / WIDTH, height / total))
            # With fixed positions, matplotlib need not measure every tick to place these.
            self.figure.text(x / WIDTH, (y + height + 0.06) / total, title, weight="bold", va="bottom")
            panel.set_title("", y=1)
            panel.xaxis.set_label_coords(0.5, -(below - 0.17) / height)
            panel.yaxis.set_label_coords(0, 0.5)
            axes.append(panel)
        return axes


def _legend_layout(labels: Sequence[str]) -> tuple[list[str], int, float]:
    if not labels:
        return [], 1, 0.0
    room = 0.56  # For the sample line and the spaces around it.
    labels = [wrapped(label, WIDTH / 2 - room) for label in labels]
    widths = [width_of(label) + room for label in labels]
    columns = len(labels) if sum(widths) <= WIDTH else max(int(WIDTH / max(widths)), 1)
    stacks = np.array_split([label.count("\n") + 1.3 for label in labels], columns)
    return labels, columns, max(stack.sum() for stack in stacks) * LINE_HEIGHT + 0.12
