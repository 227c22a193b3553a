"""Verify the structure in `pages.json` against the ledger and the config."""

import math
import string
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from prledger.auditing.context import AuditContext
from prledger.auditing.documents.annotations import list_key_phrases, verify_annotations
from prledger.auditing.documents.captions import verify_caption_datasets
from prledger.auditing.documents.cohort_tables import remove_cohort_tables, verify_cohort_tables
from prledger.auditing.documents.declared_tables import verify_declared_tables
from prledger.auditing.documents.horizon_names import resolve_horizon_names
from prledger.auditing.documents.model_table import verify_model_tables
from prledger.auditing.documents.placeholders import (
    DATASET_KINDS,
    PhraseLocation,
    verify_no_typed_digits,
    verify_phrase,
)
from prledger.auditing.documents.ranking import remove_ranked_rows, verify_rankings
from prledger.auditing.documents.tables import verify_bold_cells, verify_table_row
from prledger.auditing.documents.validation_labels import (
    iter_mislabelled_results,
    verify_prediction_label,
    verify_validated_values_shown,
)
from prledger.auditing.figures.shared_rows import verify_row_order, verify_shared_scale
from prledger.auditing.figures.summary import verify_summary
from prledger.auditing.results import Failure, Findings
from prledger.documents.pages import Document, Row, group_into_blocks
from prledger.documents.tables.declared_notes import list_layout_words
from prledger.figures.palette import MUTED_COLOR
from prledger.figures.registry import STORED_PANELS
from prledger.figures.scene import BLACK, CUT_OFF, GREY, LOG, OWN_RANGE, Axis, Mark, Scene
from prledger.figures.traces import SAMPLE_TRACES
from prledger.io.layout import METHODS, OUTPUTS, PAGES, REPORT, identify_dataset
from prledger.ledger.notices import iter_required_citations
from prledger.ledger.phrases import NameReference, Phrase, fill_template, to_plain_text
from prledger.ledger.schema import Entry, Ledger
from prledger.ledger.validation_labels import (
    APPARENT,
    VALIDATED,
    classify_result,
    is_cross_validated,
)
from prledger.ledger.wording import find_measure_names, iter_wording_errors
from prledger.plan import PANEL_RULES, PanelRule

# An author's label for precision or recall may use these, as in "1 − false discovery rate".
PARAPHRASE_MEASURES = frozenset({"accuracy", "error", "false_discovery_rate", "fnr"})

# By file, the `look` of the rows that must state that data is simulated or that rows were dropped.
CAVEAT_STYLES = {METHODS: "", REPORT: "caveat"}


def _build_location(audit_context: AuditContext, file: str) -> PhraseLocation:
    figure = audit_context.config.figure
    config_texts = {figure.x_label, figure.y_label, figure.note}
    for template in (figure.title, figure.legend):
        config_texts |= {literal for literal, *_ in string.Formatter().parse(template)}
    dataset = identify_dataset(file, audit_context.config.primary_dataset)
    carries_dataset = audit_context.conventions.names_dataset_once and file != METHODS
    return PhraseLocation(f"{PAGES}, for {file}", dataset, config_texts, carries_dataset)


def _locate_row(ledger: Ledger, location: PhraseLocation, row: Row) -> PhraseLocation:
    """Return the location of the text of `row`, which is not the body of a table.

    The methods text is too long to carry a data set from sentence to sentence. A caveat need not
    name the only data set of the ledger.
    """
    if row.look == "methods":
        return replace(location, carries_dataset=False)
    if row.look == "caveat" and location.carries_dataset:
        return replace(location, dataset=location.dataset or ledger.sole_dataset)
    return location


def _select_file_per_dataset(audit_context: AuditContext, files: Iterable[str]) -> Iterable[str]:
    """Return one of `files` for each data set that they belong to."""
    primary_dataset = audit_context.config.primary_dataset
    return {identify_dataset(file, primary_dataset): file for file in files}.values()


def _collect_keys(phrase: Phrase, *kinds: str) -> set[object]:
    """Return the keys of the names in `phrase` that are of one of `kinds`."""
    return {part.key for part in phrase if isinstance(part, NameReference) and part.kind in kinds}


def _parse_tick(tick: Phrase) -> float | None:
    """Return the value of a tick label that is one plain number."""
    with suppress(ValueError):
        if len(tick) == 1 and isinstance(tick[0], str):
            return float(tick[0])
    return None


def verify_axis(location: PhraseLocation, axis: Axis, measures: tuple[str, ...]) -> Findings:
    """Verify that the label names one of `measures` and the scale, and that the ticks are true."""
    # A reference other than a named horizon becomes digits here, which are reported below.
    label = to_plain_text(resolve_horizon_names(axis.label_parts))
    named_measures = frozenset().union(*find_measure_names(label))
    if label.removesuffix(CUT_OFF) in location.config_texts:
        named_measures -= PARAPHRASE_MEASURES
    if measures and named_measures and named_measures.isdisjoint(measures):
        yield Failure(location.file, None, f"an axis of {measures[0]}", f'"{axis.label_text}"')
    for suffix, is_required in ((CUT_OFF, axis.cut), (LOG, axis.log), (OWN_RANGE, axis.stretched)):
        if not is_required:
            continue
        if axis.label and not label.endswith(suffix):  # panels of a grid share a label
            yield Failure(
                location.file, None, f'an axis that says "{suffix}"', f'"{axis.label_text}"'
            )
        label = label.removesuffix(suffix)
    yield from verify_no_typed_digits(location, [label])
    for position, tick in axis.ticks:
        value = _parse_tick(tick)
        if value is None:
            yield from verify_phrase(location, tick)
        elif not math.isclose(value, position, rel_tol=1e-9, abs_tol=1e-12):
            yield Failure(location.file, None, f"a tick of {position}", to_plain_text(tick))


def _is_out_of_fold(audit_context: AuditContext, scene: Scene) -> bool:
    return scene.dataset == "training" and is_cross_validated(audit_context.config)


def _remove_template(
    audit_context: AuditContext, phrase: Phrase, template: str, scene: Scene, model: str | None
) -> Phrase | None:
    """Return what `phrase` adds to the filled `template`, or None if it is not built from that.

    Only a figure of the training set adds anything: a label before it, and validated values after.
    """
    variant = VALIDATED if _is_out_of_fold(audit_context, scene) else APPARENT
    with suppress(LookupError):
        filled = fill_template(
            audit_context.ledger, template, scene.dataset, model, scene.task, variant=variant
        )
        if scene.dataset != "training":
            return [] if phrase == filled else None
        for start in (0, 1):
            if phrase[start : start + len(filled)] == filled:
                return [*phrase[:start], *phrase[start + len(filled) :]]
    return None


def _verify_training_figure(
    audit_context: AuditContext, location: PhraseLocation, scenes: list[Scene]
) -> Findings:
    """Verify that a figure says which predictions it shows, and that its legend belongs to them."""
    scenes = [scene for scene in scenes if scene.dataset == "training" and scene.marks]
    if not scenes:
        return
    is_out_of_fold = _is_out_of_fold(audit_context, scenes[0])
    titles = [part for scene in scenes for part in (*scene.banner, *scene.title)]
    yield from verify_prediction_label(location.file, titles, is_out_of_fold=is_out_of_fold)
    legends = [mark.legend for scene in scenes for mark in scene.marks]
    for legend in chain(legends, *map(list_key_phrases, scenes)):
        yield from verify_validated_values_shown(audit_context.ledger, location.file, legend)
        for entry, description in iter_mislabelled_results(legend):
            yield Failure(location.file, entry.id, "it shown for what it is", description)
        entries = [
            part for part in legend if isinstance(part, Entry) and classify_result(part.about)
        ]
        expected_kind = "validated" if is_out_of_fold else "apparent"
        if entries and classify_result(entries[0].about) != expected_kind:
            expected = f"the {expected_kind} value, which belongs to the curve"
            yield Failure(location.file, entries[0].id, expected, "another")


def _verify_legend(
    audit_context: AuditContext, location: PhraseLocation, scene: Scene, mark: Mark
) -> Findings:
    template = audit_context.config.figure.legend
    additions = _remove_template(audit_context, mark.legend, template, scene, mark.model)
    if mark.model and additions is not None:
        label = NameReference.from_ledger(audit_context.ledger, "model", mark.model)
        yield from verify_phrase(location, [label, " ", *additions])
        return
    models = _collect_keys(mark.legend, "model")
    if models != {mark.model} - {None}:
        expected = "its own model in its legend entry"
        yield Failure(location.file, mark.name, expected, models or "none")
    yield from verify_phrase(location, mark.legend)


def _verify_scene(audit_context: AuditContext, location: PhraseLocation, scene: Scene) -> Findings:
    """Verify a panel's data set, titles, note, axes and legend.

    The config's templates are validated separately, so a correct filling needs no other check.
    """
    panel, rule = STORED_PANELS[scene.panel], PANEL_RULES.get(scene.panel, PanelRule())
    dataset = rule.dataset or location.dataset or audit_context.config.primary_dataset
    location = replace(location, dataset=dataset)
    phrases = [scene.banner, scene.title, scene.note, *(mark.legend for mark in scene.marks)]
    datasets = {scene.dataset}.union(*(_collect_keys(phrase, *DATASET_KINDS) for phrase in phrases))
    if datasets != {location.dataset}:
        expected = f"the {location.dataset} set"
        yield Failure(location.file, None, expected, sorted(map(str, datasets)))
    tasks = _collect_keys(scene.title, "task")
    if tasks != {scene.task} - {None}:
        expected = f"a title that names the task {scene.task}"
        yield Failure(location.file, None, expected, tasks or "none")
    template = audit_context.config.figure.title
    for title in (scene.banner, scene.title):
        additions = _remove_template(
            audit_context, title, template, replace(scene, task=None), None
        )
        yield from verify_phrase(location, title if additions is None else additions)
    yield from verify_phrase(location, scene.note)
    yield from verify_annotations(location, scene, audit_context.render_inputs)
    if scene.panel == "summary":
        context = audit_context.render_inputs.get_figure_context(scene.dataset)
        yield from verify_summary(location.file, context, scene)
    axis_measures = panel.get_axis_measures(scene, audit_context.plan)
    for axis, measures in zip((scene.x, scene.y), axis_measures, strict=True):
        yield from verify_axis(location, axis, measures)
    for mark in scene.marks:
        if mark.legend:
            yield from _verify_legend(audit_context, location, scene, mark)


def _verify_colours(location: PhraseLocation, scenes: list[Scene]) -> Findings:
    """Verify that a model has one colour throughout a figure, and that a guide line is grey."""
    marks = [mark for scene in scenes for mark in scene.marks]
    colours = {None: GREY} | {mark.model: mark.pen.color for mark in marks if mark.model}
    for mark in marks:
        is_neutral_sample = mark.trace in SAMPLE_TRACES and mark.pen.color in (BLACK, MUTED_COLOR)
        if mark.pen.color != colours[mark.model] and not is_neutral_sample:
            yield Failure(location.file, mark.name, colours[mark.model], mark.pen.color)


def verify_figure_scenes(audit_context: AuditContext, file: str, scenes: list[Scene]) -> Findings:
    """Verify the `scenes` of the figure that is saved as `file`."""
    location = _build_location(audit_context, file)
    yield from _verify_colours(location, scenes)
    yield from verify_row_order(file, scenes, audit_context.render_inputs)
    yield from verify_shared_scale(file, scenes)
    yield from _verify_training_figure(audit_context, location, scenes)
    for scene in scenes:
        yield from _verify_scene(audit_context, location, scene)


def _verify_document(
    ledger: Ledger,
    location: PhraseLocation,
    document: Document,
    figure_stems: set[str],
    config_names: set[object],
) -> Findings:
    """Verify a document's names, paragraphs, table cells and bold type."""
    for block in group_into_blocks(document.rows):
        yield from verify_bold_cells(ledger, location, block)
    cells = (cell for row in document.rows if row.look != "caveat" for cell in row.cells)
    yield from verify_validated_values_shown(ledger, location.file, chain.from_iterable(cells))
    header: list[Phrase] = []
    table_location = location
    layouts = [row.layout for row in document.rows if row.layout]
    config_names = config_names.union(*map(list_layout_words, layouts))
    for row in document.rows:
        names: Phrase = [
            part for cell in row.cells for part in cell if isinstance(part, NameReference)
        ]
        for stem in _collect_keys(names, "file") - figure_stems:
            yield Failure(location.file, None, "the name of a figure", stem)
        for name in _collect_keys(names, "word") - config_names:
            yield Failure(location.file, None, "a column or class that the config names", name)
        if row.role == "row":
            yield from verify_table_row(table_location, header, row.cells)
            continue
        # A declared table names its data set, unless that is the primary one.
        table_location = (
            replace(location, dataset=ledger.primary_dataset) if row.layout else location
        )
        header = row.cells if row.role == "header" else []
        other_datasets = _collect_keys(row.cells[0], *DATASET_KINDS) - {location.dataset}
        if location.dataset and other_datasets:
            expected = f"the {location.dataset} set"
            yield Failure(location.file, None, expected, sorted(map(str, other_datasets)))
        for cell in row.cells:
            yield from verify_phrase(_locate_row(ledger, location, row), cell)


def _verify_caveats(
    audit_context: AuditContext, location: PhraseLocation, rows: list[Row]
) -> Findings:
    """Verify that `rows` state that the data is simulated, and each count of dropped rows."""
    parts = [part for row in rows for cell in row.cells for part in cell]
    states_simulation = any("simulated" in part for part in parts if isinstance(part, str))
    if audit_context.config.simulation and not states_simulation:
        yield Failure(location.file, None, "the caveat that the data is simulated", "none")
    entry_ids = {part.id for part in parts if isinstance(part, Entry)}
    for entry in audit_context.ledger.numbers:
        if entry.about.measure == "n_dropped" and entry.value and entry.id not in entry_ids:
            yield Failure(location.file, entry.id, "the caveat that rows were left out", "none")


def _verify_notices(
    audit_context: AuditContext, location: PhraseLocation, rows: list[Row]
) -> Findings:
    """Verify that `rows` cite each entry that triggers a warning of the bundle's own version."""
    parts = [part for row in rows for cell in row.cells for part in cell]
    cited_ids = {part.id for part in parts if isinstance(part, Entry)} | _collect_keys(parts, "id")
    cited_ids |= {  # a range stands for its mean
        part.about.with_fields(part=None).id
        for part in parts
        if isinstance(part, Entry) and part.about.part == "min"
    }
    ledger, version = audit_context.ledger, audit_context.conventions.notice_version
    for name, entry_id in iter_required_citations(ledger, audit_context.config, version):
        if entry_id not in cited_ids:
            yield Failure(location.file, entry_id, f'the caveat "{name}"', "none")


def verify_structure(audit_context: AuditContext) -> Findings:
    """Verify that each number in `pages.json` appears beside its model, metric and data set."""
    pages, config, ledger = audit_context.pages, audit_context.config, audit_context.ledger
    assert pages is not None
    for setting, cause in iter_wording_errors(config):
        yield Failure("config.yaml", setting, "wording that the audit can check", f"that {cause}")
    for figure in pages.figures:
        for file in _select_file_per_dataset(audit_context, figure.files):
            yield from verify_figure_scenes(audit_context, file, figure.scenes)
    figure_stems = {
        file.removeprefix(OUTPUTS).rpartition(".")[0]
        for figure in pages.figures
        for file in figure.files
    }
    columns = config.columns
    config_names: set[object] = {columns.outcome, columns.weight, columns.time}
    config_names |= {*config.positive_templates, *(config.negative or [])}
    config_names |= {config.horizon_unit, config.calendar_unit, *(config.competing_events or [])}
    config_names |= {metric.name for metric in config.list_compared_metrics()}
    config_names |= {config.internal_validation.by} if config.internal_validation else set()
    yield from verify_declared_tables(audit_context)
    yield from verify_cohort_tables(audit_context)
    is_required = audit_context.conventions.has_ranking
    yield from verify_rankings(audit_context.plan, ledger, pages.documents, is_required=is_required)
    for document in map(remove_ranked_rows, map(remove_cohort_tables, pages.documents)):
        yield from verify_model_tables(ledger, document)
        for file in _select_file_per_dataset(audit_context, document.files):
            location = _build_location(audit_context, file)
            yield from _verify_document(ledger, location, document, figure_stems, config_names)
            if location.carries_dataset:
                yield from verify_caption_datasets(location.file, document.rows, pages.figures)
        for file in CAVEAT_STYLES.keys() & document.files:
            rows = [row for row in document.rows if row.look == CAVEAT_STYLES[file]]
            location = _build_location(audit_context, file)
            yield from _verify_caveats(audit_context, location, rows)
            if file == REPORT:
                yield from _verify_notices(audit_context, location, rows)
