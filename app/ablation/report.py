"""The report of an ablation: which method won, under which conditions, and by how much."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import yaml

from unifast.app.ablation.grid import BASELINE
from unifast.app.ablation.study import Run, Study
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import MEASURES
from unifast.app.reports import sections
from unifast.app.reports.page import Report, name_of
from unifast.app.reports.plots import Plot
from unifast.app.reports.results import BLANK, Comparison
from unifast.app.reports.table import Cell, Number, Table, counted
from unifast.data.errors import some

_MODES = {
    "test": "Modalities are absent or noisy at test time only, from a model trained on all.",
    "all": "Modalities are absent or noisy in training too.",
}
_MARKS = (
    "† marks an interval that excludes zero. They are not corrected for their number, so up to one "
    "in twenty does by chance."
)


def ablation_report(study: Study, runs: Sequence[Run], notes: Sequence[str]) -> Report:
    ran = [run for run in runs if not run.is_baseline_again]
    comparison = Comparison(ran, study.sample, marks_differences=len({run.seed for run in ran}) > 1)
    whole = comparison.least_harmed.condition
    tables = {name: list(_score_tables(comparison, name)) for name in MEASURES}
    parts: list[Table | Plot] = [
        *tables.pop("weighted_f1"),
        *_winners(comparison),
        *sections.curves(comparison, BASELINE),
        *(
            _scores(own, "weighted_f1", f" on {corpus}")
            for corpus, own in comparison.by_corpus().items()
        ),
        *(table for own in tables.values() for table in own),
        *_weights(comparison, ran),
        _what_was_seen(ran),
        sections.f1_by_class(comparison, whole),
    ]
    methods = [method for method in comparison.methods if comparison.of(method, whole)]
    parts += [sections.confusion(comparison, method, whole) for method in methods]
    parts.append(sections.reliability(comparison, methods, whole))

    if idle := [run for run in runs if run.is_baseline_again]:
        unrun = ", ".join(dict.fromkeys(run.method for run in idle))
        where = ", ".join(dict.fromkeys(run.condition.name for run in idle))
        reason = "An objective needs two modalities of one utterance in training"
        notes = [f"{reason}, so {unrun} did not run in: {where}.", *notes]
    settings = study.settings.model_dump(mode="json")
    del settings["adapting"]
    for key in ("name", "weight", "options"):  # each method has its own
        del settings["objective"][key]
    written = {"grid": study.grid.model_dump(mode="json", exclude_unset=True), "settings": settings}
    return Report(
        f"Ablation on {name_of(study.runner.dataset.corpus)}",
        _finding(comparison, bool(idle)),
        parts,
        notes,
        yaml.safe_dump(written, sort_keys=False, allow_unicode=True),
    )


def _finding(comparison: Comparison, any_idle: bool) -> str:
    leads = {
        method: own
        for method in comparison.methods
        if method != BASELINE and (own := _leads(comparison, method))
    }
    if not leads:
        best = comparison.least_harmed
        score = comparison.score("weighted_f1", best.method, best.condition)
        cause = "No objective could run on one modality" if any_idle else "Nothing was compared"
        return f"{cause}: {best.method} scores {score} weighted F1 in “{best.condition.name}”."

    wins, losses = _verdict(leads, 1, "beats"), _verdict(leads, -1, "loses to")
    if wins and losses:
        return f"In weighted F1, {wins}. But {losses}."
    if wins or losses:
        return f"In weighted F1, {wins or f'no method beats {BASELINE}, and {losses}'}."
    method, condition = max(
        ((method, condition) for method, own in leads.items() for condition in own),
        key=lambda pair: leads[pair[0]][pair[1]].value,
    )
    cause = "" if comparison.marks_differences else " with one seed"
    if leads[method][condition].margin is None:
        cause = " on one test conversation"
    return (
        f"No method can be told apart from {BASELINE}{cause}. The best difference in "
        f"weighted F1 is {method}'s {leads[method][condition]} points ({condition})."
    )


def _verdict(leads: dict[str, dict[str, Number]], sign: int, verb: str) -> str:
    """The methods with real leads of that sign, from the one that has most."""
    real = {
        method: {
            name: abs(n.value) for name, n in own.items() if n.significant * n.value * sign > 0
        }
        for method, own in leads.items()
    }
    ranked = sorted(real, key=lambda one: (len(real[one]), sum(real[one].values())), reverse=True)
    first, own = ranked[0], real[ranked[0]]
    if not own:
        return ""
    condition = max(own, key=own.__getitem__)
    largest = Number(own[condition], margin=leads[first][condition].margin)
    others = [f"{method} in {len(real[method])}" for method in ranked[1:] if real[method]]
    return (
        f"{first} {verb} {BASELINE} in {len(own)} of {counted(len(leads[first]), 'condition')}"
        f", by {'up to ' * (len(own) > 1)}{largest} points ({condition})"
    ) + (f". So does {some(others)}" if others else "")


def _leads(comparison: Comparison, method: str) -> dict[str, Number]:
    """Over the baseline in weighted F1, by the condition's name."""
    cells = {
        one.name: comparison.difference("weighted_f1", (method, one), (BASELINE, one))
        for one in comparison.conditions
    }
    return {name: cell for name, cell in cells.items() if isinstance(cell, Number)}


def _score_tables(comparison: Comparison, measure: str) -> Iterator[Table]:
    yield (scores := _scores(comparison, measure))
    paired = f"In points, paired by seed and by utterance. {comparison.interval}"
    paired += f" {_MARKS}" * comparison.marks_differences
    others = [method for method in comparison.methods if method != BASELINE]
    if others and BASELINE in comparison.methods:
        yield _by_condition(
            f"{scores.title}: difference from {BASELINE}",
            f"{paired} {_mode(comparison.conditions)}".strip(),
            comparison.conditions,
            others,
            lambda method, one: comparison.difference(measure, (method, one), (BASELINE, one)),
        )
    by_harm = {(one.simulate, one.waveform): one for one in comparison.conditions}
    trained_on = {
        one: by_harm[twin]
        for one in comparison.conditions
        if one.simulate.subset and one.simulate.missing_in == "test"
        if (twin := (one.simulate.model_copy(update={"missing_in": "all"}), one.waveform))
        in by_harm
    }

    def against_dedicated(method: str, condition: Condition) -> Cell:
        twin = trained_on[condition]
        # A model trained on one modality has no objective, so the baseline's stands for all.
        dedicated = method if comparison.of(method, twin) else BASELINE
        return comparison.difference(measure, (method, condition), (dedicated, twin))

    if trained_on:
        title = f"{scores.title}: one model for every subset, less a model trained on that subset"
        yield _by_condition(title, paired, list(trained_on), comparison.methods, against_dedicated)


def _scores(comparison: Comparison, measure: str, where: str = "") -> Table:
    name = MEASURES[measure]
    return _by_condition(
        name[0].upper() + name[1:] + where,
        f"In percent. {comparison.interval} {_mode(comparison.conditions)}".strip(),
        comparison.conditions,
        comparison.methods,
        lambda method, condition: comparison.score(measure, method, condition),
    )


def _winners(comparison: Comparison) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for one in comparison.conditions:
        cells = {name: comparison.score("weighted_f1", name, one) for name in comparison.methods}
        scores = {name: cell.value for name, cell in cells.items() if isinstance(cell, Number)}
        if len(scores) > 2:
            best, second, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
            lead = comparison.difference("weighted_f1", (best, one), (second, one))
            rows.append([one.name, best, second, lead])
    if rows:
        caption = "By weighted F1, with the lead in points. A lead with no † may be chance."
        yield Table("The best two", caption, ["condition", "best", "second", "lead"], rows)


def _weights(comparison: Comparison, runs: Sequence[Run]) -> Iterator[Table]:
    chosen = {(run.method, run.condition): Number(run.weight, "g") for run in runs if run.weight}
    if chosen:
        yield _by_condition(
            "The objective's weight",
            "The one with the lowest validation log loss, of those in search.csv.",
            comparison.conditions,
            list(dict.fromkeys(method for method, _ in chosen)),
            lambda method, condition: chosen.get((method, condition), BLANK),
        )


def _what_was_seen(runs: Sequence[Run]) -> Table:
    first: dict[str, dict[str, Any]] = {}
    for run in runs:
        first.setdefault(run.condition.name, run.record())
    columns = {
        "visible_train_labels": "training labels",
        "visible_validation_labels": "validation labels",
        "utterances": "test utterances",
        "unscored": "with no modality",
    }
    return Table(
        "What each condition saw",
        "Visible labels a fold, for the first seed. An utterance with no modality counts as wrong.",
        ["condition", *columns.values(), "test modalities absent, %"],
        [
            [
                name,
                *(Number(record[key], ",.0f") for key in columns),
                Number(100 * record["absent_share"]),
            ]
            for name, record in first.items()
        ],
    )


def _by_condition(
    title: str,
    caption: str,
    conditions: Sequence[Condition],
    methods: Sequence[str],
    cell: Callable[[str, Condition], Cell],
) -> Table:
    rows: list[list[Cell]] = [[one.name, *(cell(m, one) for m in methods)] for one in conditions]
    return Table(title, caption, ["condition", *methods], rows)


def _mode(conditions: Sequence[Condition]) -> str:
    modes: dict[str, list[str]] = {}
    for condition in conditions:
        if condition.simulate.harms_modalities:
            modes.setdefault(condition.simulate.missing_in, []).append(condition.name)
    if len(modes) == 1:
        return _MODES[next(iter(modes))]
    return " ".join(f"In {', '.join(names)}: {_MODES[mode]}" for mode, names in modes.items())
