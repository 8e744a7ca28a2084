"""Line charts as inline SVG."""

import io

import pandas as pd
from markupsafe import Markup

_COLOURS = ["#2457a6", "#d9772b", "#2e8b6b", "#a6417a", "#6b5fb5", "#7a7a7a", "#b59a1c", "#3b9bb8"]
_DASHES = ["-", "--", ":"]
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.parse_math": False,  # names come from the user's files
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.grid": True,
    "grid.color": "#eeeeee",
    "legend.frameon": False,
}


def line_chart(
    lines: pd.DataFrame,
    *,
    mark: float | None = None,
    spread: pd.DataFrame | None = None,
    limits: tuple[float, float] | None = None,
) -> Markup:
    """Draw each column against the index.

    Args:
        lines: The values. The index's name labels the horizontal axis.
        mark: Where to draw a dashed vertical line.
        spread: Half the height of each value's error bar.
        limits: The ends of the vertical axis.
    """
    import matplotlib as mpl  # half a second that only reports need to spend
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler
    from matplotlib.ticker import MaxNLocator

    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.6, 2.5))
        axes = figure.subplots()
        axes.set_prop_cycle(cycler(linestyle=_DASHES) * cycler(color=_COLOURS))
        marker = "o" if len(lines) <= 15 else None
        handles = [
            axes.errorbar(
                lines.index,
                lines[name],
                None if spread is None else spread[name],
                marker=marker,
                markersize=3,
                linewidth=1.4,
                elinewidth=0.8,
            )
            for name in lines
        ]
        if mark is not None:
            axes.axvline(mark, color="#999999", linestyle="--", linewidth=1)
        if pd.api.types.is_integer_dtype(lines.index):
            axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.set(xlabel=lines.index.name, ylim=limits)
        names = [str(name) for name in lines]
        columns = 3 if max(map(len, names)) < 16 else 1
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(0, -0.2), ncols=columns)
        svg = io.StringIO()
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=metadata)
    # Matplotlib escapes the text that it draws.
    return Markup(svg.getvalue()[svg.getvalue().index("<svg") :])


def reliability_chart(table: pd.DataFrame) -> Markup:
    """Draw how often claims came true against their probability, with two standard errors."""
    claimed = table["probability"].to_numpy()
    lines = pd.DataFrame({"came true": table["observed"].to_numpy(), "ideal": claimed}, claimed)
    error = 2 * (claimed * (1 - claimed) / table["count"].to_numpy()) ** 0.5
    spread = pd.DataFrame({"came true": 0.0, "ideal": error}, claimed)
    return line_chart(lines.rename_axis("probability"), spread=spread, limits=(-0.03, 1.03))
