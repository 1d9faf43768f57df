"""Charts as SVG, to put inside a page."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup, escape
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's colours, which most kinds of colour blindness tell apart.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
)
_MARKERS = "osD"
# A chart suits both themes: it has no background, its shades are transparent, and this colour becomes the page's own.
_INK = "#010203"
_SHADES = LinearSegmentedColormap.from_list("shades", [(COLOURS[0], 0.05), (COLOURS[0], 1)])
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # $ in a label is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "rolecall",
    "font.size": 9,
    "savefig.transparent": True,
    "grid.alpha": 0.15,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK),
    "grid.color": _INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LONGEST_LABEL = 44
_MOST_NUMBERED_CELLS = 900


def lines(title: str, steps: Sequence[Any], series: Mapping[str, Sequence[float]], x: str, y: str) -> Markup:
    """Draw three series. `steps` are numbers or labels. NaN leaves a gap."""
    with _axes(3.2, 2) as axes:
        drawn = []
        for values, colour, marker in zip(series.values(), COLOURS, _MARKERS, strict=True):
            drawn += axes.plot(steps, values, color=colour, marker=marker, markersize=3.5)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.set(xlabel=x, ylabel=y, ylim=(0, None))
        axes.grid(axis="y")
        axes.legend(drawn, map(_label, series), loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(series))
        return _svg(axes, title)


def reliability(title: str, bins: Sequence[Mapping[str, Any]]) -> Markup:
    """Draw each bin's precision against its mean score, beside the diagonal on which the two agree."""
    scores, precisions = ([100 * each[name] for each in bins] for name in ("score", "precision"))
    with _axes(2.6, 2.6) as axes:
        axes.plot((0, 100), (0, 100), color=_INK, alpha=0.5, linestyle="--", linewidth=1)
        axes.plot(scores, precisions, color=COLOURS[0], marker="o", markersize=3.5, clip_on=False)
        axes.set(xlabel="mean score (%)", ylabel="precision (%)", xlim=(0, 100), ylim=(0, 100))
        axes.grid()
        return _svg(axes, title)


def heat_map(title: str, rows: Sequence[str], columns: Sequence[str], values: Any, x: str, y: str) -> Markup:
    """Counts are shaded by their square root, so that a few large ones do not hide the rest. Shares run from 0 to 1."""
    values = np.asarray(values).reshape(len(rows), len(columns))
    are_counts, is_numbered = values.dtype.kind == "i", values.size <= _MOST_NUMBERED_CELLS
    digits = len(f"{values.max():,}") if are_counts else 4
    width, height = (max(0.3, 0.075 * digits), 0.26) if is_numbered else (0.14, 0.14)
    with _axes(width * len(columns) + 0.3, height * len(rows) + 0.3) as axes:
        norm = PowerNorm(0.5, 0, max(values.max(), 1)) if are_counts else PowerNorm(1, 0, 1)
        image = axes.imshow(values, cmap=_SHADES, norm=norm, aspect="auto", interpolation="none")
        size = 9 if is_numbered else 7
        axes.set_xticks(
            range(len(columns)), map(_label, columns), rotation=55, ha="right", rotation_mode="anchor", size=size
        )
        axes.set_yticks(range(len(rows)), map(_label, rows), size=size)
        axes.set(xlabel=x, ylabel=_label(y))
        for row, column in np.argwhere(values) if is_numbered else ():
            value = values[row, column]
            colour = "white" if norm(value) > 0.8 else _INK
            text = f"{value:,}" if are_counts else f"{value:.2f}"
            axes.text(column, row, text, ha="center", va="center", color=colour, size=7)
        if not is_numbered:
            axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0.7, 0.02, 0.3)))
        return _svg(axes, title)


@contextmanager
def _axes(width: float, height: float) -> Iterator[Any]:
    with matplotlib.rc_context(matplotlib.rcParamsDefault | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")  # The browser draws them.
        yield Figure((width, height)).add_axes((0, 0, 1, 1))


def _svg(axes: Any, title: str) -> Markup:
    file = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    axes.figure.savefig(file, format="svg", bbox_inches="tight", metadata=metadata)
    drawing = file.getvalue().partition("<svg")[2].replace(f": {_INK}", ": currentColor")
    width = drawing.partition(' width="')[2].partition('"')[0]
    return Markup(f'<svg role="img" aria-label="{escape(title)}" style="--width: {width}"{drawing}')


def _label(text: str) -> str:
    text = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
