"""`ogam evaluate`."""

from argparse import Namespace
from typing import Any

from ogam.cli.offline import calibration_settings, check_output, naming_what_was_left_out, report_problems
from ogam.cli.output import Output
from ogam.errors import OgamError
from ogam.evaluation import comparison
from ogam.evaluation.contenders import DEFAULT, PAPER
from ogam.evaluation.metrics import Metrics, measure
from ogam.evaluation.statistics import Estimate
from ogam.monitor.profile import Profile
from ogam.recording.sources import Episodes, load_episodes, stream_queries
from ogam.report import table
from ogam.report.page import save_page
from ogam.settings import Calibration


def evaluate(arguments: Namespace) -> Output:
    profile = Profile.load(arguments.profile) if arguments.profile else None
    defaults = profile.rule.model_dump(include=set(Calibration.model_fields)) if profile else None
    settings = calibration_settings(arguments, defaults)
    check_output(arguments.output, [*arguments.sources, *filter(None, [arguments.profile])])
    episodes = load_episodes(arguments.sources).labelled()
    splits, method = _splits(episodes, arguments)
    method = f"Alpha {settings.alpha:g}. {method}"
    problems = report_problems(episodes.problems)

    rows = comparison.compare(splits, settings)
    results: dict[str, Metrics | str] = {
        row.name: row.unavailable or measure(row.stops(settings.alpha)) for row in rows.values()
    }
    curves = [row for name in (DEFAULT, PAPER) if (row := rows[name]).judged]
    if profile:
        own = comparison.profile_row(profile, episodes.traces)
        results = {own.name: measure(own.stops(profile.rule.alpha))} | results
        # A profile may not judge its own successes, so cross-validation then draws more of the episodes.
        curves.insert(0 if not curves or len(own.judged) >= len(curves[0].judged) else 1, own)
    if not curves:
        with naming_what_was_left_out(episodes):
            raise OgamError(f"{rows[DEFAULT].unavailable}. {method}")
    curves.append(rows[comparison.TIMEOUT])
    save_page(arguments.output, method, results, curves, episodes.problems, stream_queries(arguments.sources))

    data = {"alpha": settings.alpha, "rows": [_as_json(*item) for item in results.items()]}
    text = f"{method}\n\n{table.as_text(results)}\n\nWrote {arguments.output}"
    return Output(data | {"page": str(arguments.output)} | problems, text)


def _splits(episodes: Episodes, arguments: Namespace) -> tuple[list[comparison.Split], str]:
    if not arguments.calibration:
        method = (
            f"Cross-validated in {comparison.FOLDS} folds, so no episode is judged by its own calibration."
        )
        return comparison.cross_validation(episodes.traces), method
    calibration = load_episodes(arguments.calibration).labelled()
    episodes.problems += calibration.problems
    seen = {trace.digest for trace in calibration.traces}
    if shared := [trace.id for trace in episodes.traces if trace.digest in seen]:
        raise OgamError(f"{len(shared)} episodes, such as {shared[0]}, are among the calibration's too")
    method = f"Calibrated on {len(calibration.traces)} other episodes."
    return [comparison.Split(calibration.traces, episodes.traces)], method


def _as_json(name: str, result: Metrics | str) -> dict[str, Any]:
    if isinstance(result, str):
        return {"name": name, "unavailable": result}
    fields = vars(result).items()
    return {"name": name} | {key: v._asdict() if isinstance(v, Estimate) else v for key, v in fields}
