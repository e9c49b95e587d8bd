"""A report as tables, which text, LaTeX and the page all show."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

from lab_server.export.comparison import heading
from lab_server.export.tables import Cell, Number, Table
from lab_server.studies.quantities import QUANTITIES
from lab_server.studies.report import MULTIPLE, Report, ReportCell, ReportTable, Result
from lab_server.studies.verdicts import Verdict

MOST_SIDE_BY_SIDE = 10
"""Columns of figures. A wider table keeps the paper's columns, with ours under each row."""
SMALLEST_SHOWN_SHARE = 2e-4
"""A narrower interval would only add digits that mean nothing."""

Line = tuple[str, Callable[[ReportCell, int], Cell]]
"""A heading, and what it shows of a cell, given the decimals of the paper's column."""


def report_tables(report: Report) -> list[Table]:
    differences = [[text] for text in report.differences]
    return [
        verdicts_table(report),
        *map(figures_table, report.tables),
        Table("How our set-up differs from the paper's", ["Difference"], differences),
    ]


def verdicts_table(report: Report) -> Table:
    return Table(
        f"{report.title}: the paper's conclusions",
        ["Conclusion", "Nearest the paper's variants", "With :fast"],
        [
            [
                " ".join(filter(None, (each.claim, each.note and f"({each.note})"))),
                *map(verdict_text, (each.nearest, each.fast)),
            ]
            for each in report.conclusions
        ],
        [f"{report.citation}.", *report.notes],
        breaks=range(len(report.conclusions)),
    )


def verdict_text(verdict: Verdict) -> str:
    sources = f" ({' and '.join(verdict.sources)})" if verdict.sources else ""
    return f"{verdict.verdict.capitalize()}{sources}. {verdict.summary}"


def figures_table(table: ReportTable) -> Table:
    cells = [cell for row in table.rows for cell in row.cells if cell]
    lines = list(_lines(cells))
    columns = list(zip(*(row.cells for row in table.rows), strict=True))
    decimals = list(map(_published_decimals, columns))
    keys = list(map(heading, table.keys))
    units = {(cell.published_unit, cell.unit) for cell in cells}
    title = _with_unit(table.title, cells) if len(units) == 1 else table.title
    names = [
        name if len(units) == 1 else _with_unit(name, column)
        for name, column in zip(table.columns, columns, strict=True)
    ]
    results = (result for cell in cells for result in (cell.nearest, cell.fast) if result)
    notes = [*table.notes, *dict.fromkeys(f"No result: {r.reason}" for r in results if r.reason)]

    def shown(line: Line, own: Sequence[ReportCell | None]) -> list[Cell]:
        pairs = zip(own, decimals, strict=True)
        return [line[1](cell, places) if cell else None for cell, places in pairs]

    rows: list[list[Cell]] = []
    if len(lines) * len(columns) <= MOST_SIDE_BY_SIDE:
        for row in table.rows:
            by_column = zip(*(shown(line, row.cells) for line in lines), strict=True)
            rows.append([*row.labels, *(cell for group in by_column for cell in group)])
        (first, _), *others = lines
        headings = [
            each for name in names for each in (f"{name}: {first}", *(h for h, _ in others))
        ]
        return Table(title, [*keys, *headings], rows, notes)
    breaks = []
    for row in table.rows:
        breaks.append(len(rows))
        for line in lines:
            if any(figures := shown(line, row.cells)):
                labels = row.labels if len(rows) == breaks[-1] else [None] * len(keys)
                rows.append([*labels, line[0], *figures])
    return Table(title, [*keys, "", *names], rows, notes, breaks)


def _lines(cells: Sequence[ReportCell]) -> Iterator[Line]:
    is_published = any(cell.published is not None for cell in cells)
    if is_published:
        yield "paper", _published
    yield "ours", lambda cell, _: _ours(cell, cell.nearest)
    if is_published:
        yield "ratio", lambda cell, _: _ratio(cell.nearest)
    if any(cell.fast for cell in cells):
        yield ":fast", lambda cell, _: _ours(cell, cell.fast)
        if is_published:
            yield "ratio", lambda cell, _: _ratio(cell.fast)


def _unit(cell: ReportCell) -> str:
    if cell.published_unit == cell.unit:
        return cell.unit
    return f"the paper's in {cell.published_unit}, ours in {cell.unit}"


def _with_unit(name: str, column: Sequence[ReportCell | None]) -> str:
    unit = next((_unit(cell) for cell in column if cell), name)
    return name if unit in name else f"{name} ({unit})"


def _published_decimals(column: Sequence[ReportCell | None]) -> int:
    """A file's 11.0 and 2.90 are read as 11 and 2.9, so the column says how they were printed."""
    figures = (Decimal(str(cell.published)) for cell in column if cell and cell.published)
    return max((len(f"{each.normalize():f}".partition(".")[2]) for each in figures), default=0)


def _published(cell: ReportCell, decimals: int) -> Cell:
    return None if cell.published is None else Number(cell.published, decimals=decimals)


def _ours(cell: ReportCell, result: Result | None) -> Cell:
    if result is None:
        return None
    if result.value is None or cell.quantity is None:
        return "no result"
    decimals = None if cell.unit == MULTIPLE else QUANTITIES[cell.quantity].decimals
    is_wide = result.u95 and result.u95 > SMALLEST_SHOWN_SHARE * abs(result.value)
    return Number(result.value, result.u95 if is_wide and decimals is None else None, decimals)


def _ratio(result: Result | None) -> Cell:
    if result is None or result.ratio is None:
        return None
    return Number(result.ratio, decimals=2 if result.ratio >= 0.1 else 3)
