"""Tables that compare methods."""

from collections.abc import Mapping, Sequence

from unifast.app.evaluation.conditions import Condition
from unifast.app.reports.results import Result, by_method, in_best_condition
from unifast.app.reports.statistics import BySeed, Estimate, paired_difference, spread
from unifast.app.reports.table import Table

BASELINE = "none"

_MEASURES = {"weighted_f1": "Weighted F1", "accuracy": "Accuracy"}
_MODES = {
    "test": "Modalities are absent or noisy at test time only, from a model trained on all.",
    "all": "Modalities are absent or noisy in training too.",
}
_PAIRED = (
    "Points, paired by seed, with a 95% Student interval; † marks one that excludes zero. The "
    "intervals cover the seeds, not the choice of test data, and are not corrected for their "
    "number."
)


def comparison_tables(results: Sequence[Result], conditions: Sequence[Condition]) -> list[Table]:
    """For each measure, the scores and their paired differences; then F1 by class."""
    header = ["method", *(condition.name for condition in conditions)]
    seeds, mode = len({result.seed for result in results}), _mode(conditions)
    over = f"Mean ± standard deviation over {seeds} seeds, in percent." if seeds > 1 else "Percent."
    tables = []
    for measure, title in _MEASURES.items():
        scores = {
            method: [
                {one.seed: one.metrics[measure] for one in own if one.condition == condition}
                for condition in conditions
            ]
            for method, own in by_method(results).items()
        }
        rows = [[name, *(_score(cell, seeds) for cell in row)] for name, row in scores.items()]
        tables.append(Table(title, f"{over} {mode}".strip(), header, rows))
        against_dedicated = _against_dedicated(title, scores, conditions)
        if (baseline := scores.pop(BASELINE, None)) and scores:
            rows = [
                [name, *map(_difference, map(paired_difference, row, baseline))]
                for name, row in scores.items()
            ]
            caption = f"{_PAIRED} {mode}".strip()
            tables.append(Table(f"{title}: difference from none", caption, header, rows))
        tables += against_dedicated
    return [*tables, _by_class(in_best_condition(results), over, seeds)]


def _against_dedicated(
    title: str, scores: Mapping[str, Sequence[BySeed]], conditions: Sequence[Condition]
) -> list[Table]:
    """What it costs to lose modalities at test time, against training without them."""
    columns = {(one.simulate, one.waveform): index for index, one in enumerate(conditions)}
    pairs = {
        one.name: (index, columns[twin])
        for index, one in enumerate(conditions)
        if one.simulate.subset and one.simulate.missing_in == "test"
        if (twin := (one.simulate.model_copy(update={"missing_in": "all"}), one.waveform))
        in columns
    }
    rows = [
        [name, *(_difference(paired_difference(row[i], row[j])) for i, j in pairs.values())]
        for name, row in scores.items()
    ]
    title += ": one model for every subset, less a model trained on that subset"
    return [Table(title, _PAIRED, ["method", *pairs], rows)] if pairs else []


def _by_class(results: Sequence[Result], over: str, seeds: int) -> Table:
    labels = list(results[0].metrics["f1"])
    rows = [
        [name, *(_score({r.seed: r.metrics["f1"][label] for r in own}, seeds) for label in labels)]
        for name, own in by_method(results).items()
    ]
    caption = f"{over} Condition: {results[0].condition.name}."
    return Table("F1 by class", caption, ["method", *labels], rows)


def _mode(conditions: Sequence[Condition]) -> str:
    modes: dict[str, list[str]] = {}
    for condition in conditions:
        if condition.simulate.harms_modalities:
            modes.setdefault(condition.simulate.missing_in, []).append(condition.name)
    if len(modes) == 1:
        return _MODES[next(iter(modes))]
    return " ".join(f"In {', '.join(names)}: {_MODES[mode]}" for mode, names in modes.items())


def _score(values: BySeed, seeds: int) -> str:
    if not values:
        return "failed"
    mean, deviation = spread(values)
    text = f"{100 * mean:.1f}" + ("" if deviation is None else f" ± {100 * deviation:.1f}")
    return text if len(values) == seeds else f"{text} (n={len(values)})"


def _difference(estimate: Estimate | None) -> str:
    if estimate is None:
        return "failed"
    mean, margin = estimate
    text = f"{100 * mean:+z.1f}"
    if margin is not None:
        text += f" ± {100 * margin:.1f}" + ("†" if abs(mean) > margin else "")
    return text.replace("-", "−")
