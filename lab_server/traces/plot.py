"""A picture of what was integrated, readable in grey."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from lab_server.analysis.recordings import Analysis, Recording, Window
from lab_server.analysis.steps import Readings

COLUMNS = 1500
MARKED_READINGS = 300
MAX_WINDOWS = 1500
IDLE_BAR_AT = 0.03
"""Of the height of the axes: under the readings, whose noise would hide it."""


def plot(recording: Recording, analysis: Analysis, title: str) -> Figure:
    """The whole recording, and under it the middle window, if there are several."""
    windows = analysis.windows
    rows = 2 if len(windows) > 1 else 1
    figure = Figure(figsize=(9, 1 + 2.6 * rows), dpi=150, layout="constrained")
    figure.suptitle(title, parse_math=False, fontsize="medium")
    whole = figure.add_subplot(rows, 1, 1)
    _draw(whole, recording, slice(None), windows[:: len(windows) // MAX_WINDOWS + 1])
    if windows:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    if rows == 2:
        window = windows[len(windows) // 2]
        detail = figure.add_subplot(rows, 1, 2)
        _draw(detail, recording, slice(window.idle_before[0], window.idle_after[1]), [window])
        detail.set_title(f"Window {len(windows) // 2 + 1} of {len(windows)}", fontsize="medium")
    return figure


def _draw(axes: Axes, recording: Recording, shown: slice, windows: list[Window]) -> None:
    times_s, currents_a = recording.times_s, recording.currents_a
    marker = "." if len(times_s[shown]) <= MARKED_READINGS else ""
    outline = _outline(times_s[shown], currents_a[shown], COLUMNS)
    axes.plot(
        *outline.T, color="black", linewidth=0.6, marker=marker, markersize=3, label="Readings"
    )

    areas, idles = [], []
    for window in windows:
        part, energy = slice(*window.integrated), window.energy
        top = _outline(times_s[part], currents_a[part], COLUMNS // len(windows) + 2)
        before_ma, after_ma = energy.idle_before_a * 1e3, energy.idle_after_a * 1e3
        areas.append(np.vstack([top, (top[-1, 0], after_ma), (top[0, 0], before_ma)]))
        for start, stop in (window.idle_before, window.idle_after):
            if stop > start:
                idles.append([(times_s[start], IDLE_BAR_AT), (times_s[stop - 1], IDLE_BAR_AT)])
    axes.add_collection(PolyCollection(areas, facecolors="0.82", label="Integrated"))
    bars = LineCollection(idles, colors="#3b6ea5", linewidths=4, label="Taken as idle")
    bars.set_transform(axes.get_xaxis_transform())
    axes.add_collection(bars, autolim=False)
    axes.set(xlabel="Time (s)", ylabel="Current (mA)")
    axes.margins(x=0.01, y=0.08)
    axes.spines[["top", "right"]].set_visible(False)


def _outline(times_s: Readings, currents_a: Readings, columns: int) -> Readings:
    """Points in s and mA. Of many readings, each column's extremes, so no peak is lost."""
    if len(times_s) <= 2 * columns:
        return np.column_stack([times_s, currents_a * 1e3])
    starts = np.linspace(0, len(times_s), columns, endpoint=False).astype(np.intp)
    extremes_a = [each.reduceat(currents_a, starts) for each in (np.minimum, np.maximum)]
    return np.column_stack([times_s[starts].repeat(2), np.column_stack(extremes_a).ravel() * 1e3])
