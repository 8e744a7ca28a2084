"""Summary tables as Markdown and LaTeX."""

import html
import re

from hetero_experts.workflow.studies.tables.summary import Table

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    "[": "{[}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "−": "$-$",
    "“": "``",
    "”": "''",
}


def to_markdown(tables: list[Table]) -> str:
    """The tables as Markdown, each under its caption."""

    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\`*|]|\](?=\()|(?<!\w)_|_(?!\w)", r"\\\g<0>", cell) for cell in cells)
        return "| " + " | ".join(html.escape(" ".join(e.split()), False) for e in escaped) + " |\n"

    return "\n".join(
        f"**{title}.** {caption}\n\n"
        + line(list(cells))
        + f"|{'---|' * labels}{'--:|' * (cells.shape[1] - labels)}\n"
        + "".join(map(line, cells.to_numpy().tolist()))
        for title, caption, cells, labels in tables
    )


def to_latex(tables: list[Table]) -> str:
    """The tables as LaTeX, for the ``booktabs`` package."""

    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX))

    def line(cells: list[str]) -> str:
        return " & ".join(map(escape, cells)) + " \\\\\n"

    return "\n".join(
        f"\\begin{{table}}\n\\centering\n\\caption{{{escape(f'{title}. {caption}')}}}\n"
        f"\\begin{{tabular}}{{{'l' * labels}{'r' * (cells.shape[1] - labels)}}}\n\\toprule\n"
        + line(list(cells))
        + "\\midrule\n"
        + "".join(map(line, cells.to_numpy().tolist()))
        + "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
        for title, caption, cells, labels in tables
    )
