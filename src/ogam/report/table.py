"""The comparison as text, for the terminal and the page alike."""

from ogam.evaluation.metrics import Metrics

HEADINGS = ("monitor", "failures stopped", "false stops", "median stop", "wasted time")


def cells(metrics: Metrics) -> list[str]:
    """The columns after the name, with 95% intervals."""
    m = metrics
    return [
        f"{m.detected}/{m.failures}  {m.detection.percent()}" if m.detection else "-",
        f"{m.falsely_stopped}/{m.successes}  {m.false_stops.percent()}" if m.false_stops else "-",
        m.median_stop.seconds() if m.median_stop else "-",
        m.wasted.percent() if m.wasted else "-",
    ]


def as_text(results: dict[str, Metrics | str]) -> str:
    """A result that is a string says why the row is unavailable."""
    rows = [list(HEADINGS)] + [
        [name, f"unavailable: {result}"] if isinstance(result, str) else [name, *cells(result)]
        for name, result in results.items()
    ]
    return aligned(rows)


def aligned(rows: list[list[str]]) -> str:
    """Columns under the first row. A shorter row's last cell may run across them."""
    count = len(rows[0])
    widths = [max(len(row[i]) for row in rows if i == 0 or len(row) == count) for i in range(count)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
