"""The sentences that figures and documents share, built from one data set's results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from prledger.config.figure import Figure
from prledger.figures.highlight import Highlight, choose_highlight, list_rules
from prledger.figures.lookup import ResultLookup
from prledger.figures.markers import Marker, assign_markers
from prledger.figures.palette import MUTED_COLOR, MUTED_WIDTH, choose_line_style
from prledger.figures.qualifiers import describe_qualifiers
from prledger.figures.scene import LineStyle
from prledger.ledger.display import WITHHELD
from prledger.ledger.measures import MEASURES, PlannedMetric
from prledger.ledger.metric_labels import build_metric_label, build_metric_name
from prledger.ledger.phrases import (
    Phrase,
    build_interval_phrase,
    build_limits_phrase,
    build_value_phrase,
    concatenate_phrases,
    fill_template,
    join_phrases,
)
from prledger.ledger.schema import Entry
from prledger.ledger.terminology import capitalize_phrase
from prledger.ledger.validation_labels import VALIDATED, classify_result, get_variant_label

# The defaults of `figure.title` and `figure.note`, as templates over the terminology.
TITLE_TEMPLATE = "{title}: n = {n}; {terms.prevalence} = {prevalence}"
NOTE_TEMPLATE = (
    "Dashed grey line: {terms.prevalence}. AP is average precision, not the trapezoidal area."
)


@dataclass(frozen=True)
class RenderContext(ResultLookup):
    """What a panel or a document is built from: one data set's results, and phrases about them.

    A method that describes an optional fact returns sentences that start with a space, or nothing
    if the fact does not apply.

    Attributes
    ----------
    has_named_dataset
        An earlier sentence or a title names the data set, so these sentences do not.
    has_stated_sizes
        The caption has stated the sizes and the qualifiers, so a panel's opening does not.
    quoted_models
        If set, a sentence that lists several models' values gives only those of these models.
    quotes_intervals
        Such a sentence gives each value's interval.
    """

    has_named_dataset: bool = False
    has_stated_sizes: bool = False
    quoted_models: frozenset[str] | None = None
    quotes_intervals: bool = True

    def omit_dataset_name(self) -> Self:
        """Return the context for the sentences after one that names the data set."""
        return replace(self, has_named_dataset=True)

    def build_sentence(self, clause: Phrase) -> Phrase:
        """Return the lower-case `clause` as a sentence, which names the data set if none has."""
        if self.has_named_dataset:
            return concatenate_phrases([" "], capitalize_phrase(clause), ["."])
        return concatenate_phrases([" In "], self.dataset_phrase, [", "], clause, ["."])

    @cached_property
    def highlight(self) -> Highlight:
        """The models that every figure of the project draws in colour, and why."""
        if self.highlight_override is not None:
            return Highlight(selected=self.highlight_override)
        return choose_highlight(self, self.settings.figure.highlight, self.settings.figures)

    @property
    def highlighted_models(self) -> list[str]:
        """The models in colour, in the config's order."""
        return [model for model in self.models if model in self.highlight.models]

    @property
    def muted_models(self) -> list[str]:
        """The models in grey, in the config's order."""
        return [model for model in self.models if model not in self.highlight.models]

    @cached_property
    def _markers(self) -> dict[str, Marker]:
        models = sorted(self.settings.models, key=lambda key: key not in self.highlight.models)
        return assign_markers(models, list_rules(self))

    def get_line_style(self, model: str) -> LineStyle:
        """Return the style of `model`. The models in colour take the palette's first entries."""
        models, highlighted = self.settings.models, self.highlight.models
        index = sorted(models, key=lambda key: key not in highlighted).index(model)
        style = LineStyle(MUTED_COLOR, MUTED_WIDTH)
        if model in highlighted:
            style = choose_line_style(models[model], index)
        return replace(style, marker=self._markers[model])

    def describe_highlight(self, *, is_brief: bool = False) -> Phrase:
        """State why models are in colour, if any is grey. Unless `is_brief`, cite the tables."""
        if not self.muted_models:
            return []
        highlight, primary_dataset = self.highlight, self.settings.primary_dataset
        leaders: Phrase = [
            "the leading model by " if len(highlight.leaders) == 1 else "the leading models by ",
            "macro " if self.settings.tasks else "",
            *self.name_metric(self.plan.headline_metric),
            "" if self.dataset == primary_dataset else " in the primary data set",
        ]
        reasons: list[tuple[Sequence[str], Phrase]] = [
            (highlight.leaders, leaders),
            (highlight.comparator, ["the comparator"]),
            (highlight.rules, ["each yes/no rule"]),
            (highlight.risk_leader, ["the best model that gives risks"]),
            (highlight.selected, ["those selected in the configuration"]),
        ]
        groups = join_phrases(phrase for models, phrase in reasons if models)
        ending = ". The other models are grey, and their values are in the tables."
        return concatenate_phrases([" In colour: "], groups, ["." if is_brief else ending])

    def fill_template(self, template: str, model: str | None = None) -> Phrase:
        """Fill `template` for this data set and task; see `ledger.phrases.fill_template`."""
        return fill_template(
            self.ledger, template, self.dataset, model, self.task, self.terms, self.variant
        )

    def _build_row_count_template(self) -> str:
        """Return the template of n across tasks, which is per task unless each has all subjects."""
        if self.get_value("n_per_task") in (None, self.get_value("n_test")):
            return "{n}"
        return "{n_per_task} per task"

    def build_title(self) -> Phrase:
        """Fill the config's title template. Tasks share no prevalence, so their title has none."""
        template = self.settings.figure.title
        if template == Figure.model_fields["title"].default:
            template = TITLE_TEMPLATE
        if self.spans_tasks and ("{prevalence}" in template or "{n_positive}" in template):
            template = "{title}: n = {n}"
        if self.spans_tasks:
            template = template.replace("{n}", self._build_row_count_template())
        return self.fill_template(template)

    def build_figure_note(self) -> Phrase:
        """Return `figure.note`: the user's text as typed, or the default in the run's terms."""
        note = self.settings.figure.note
        is_default = note == Figure.model_fields["note"].default
        return self.fill_template(NOTE_TEMPLATE) if is_default else [note]

    def describe_metric(self, measure: str, metric_name: str | None = None) -> Phrase:
        """Return the label of a measure, followed by the parameters of a selected metric."""
        registry_key = MEASURES[measure].metric
        for metric in self.plan.metrics:
            if (metric.measure, metric.name) == (registry_key, metric_name or registry_key):
                suffix = measure.removeprefix(metric.measure)
                return build_metric_label(metric, self.ledger, self.terms, suffix)
        return self.terms.build_measure_label(measure)

    def name_metric(self, metric: PlannedMetric, suffix: str = "") -> Phrase:
        """Return the mid-sentence name of `metric`, or of its variant with `suffix`."""
        return build_metric_name(metric, self.ledger, self.terms, suffix)

    def _has_interval(self, entry: Entry) -> bool:
        low = self.ledger.find_part(entry, "low")
        return low is not None and low.value is not None

    def describe_estimate(self, entry: Entry) -> Phrase:
        """Return the value and any interval for a sentence, as in "0.5 (95% CI 0.4–0.6)"."""
        if not self._has_interval(entry):
            return [entry]
        return [entry, " (", *build_interval_phrase(self.ledger, entry), ")"]

    def describe_with_limits(self, entry: Entry) -> Phrase:
        """Return the value and any limits for a table cell, as in "0.5 (0.4–0.6)"."""
        if not self._has_interval(entry):
            return build_value_phrase(self.ledger, entry)
        return [entry, " (", *build_limits_phrase(self.ledger, entry), ")"]

    def describe_measure(
        self, name: str | Phrase, measure: str, models: Sequence[str], **key_fields: Any
    ) -> Phrase:
        """State `measure`, called `name`, for each of `models`, in a form that `check` reads.

        Across tasks it states the macro mean, or nothing if the ledger has none. Apparent values
        are labelled so, and their validated ones follow in the same sentence.
        """
        clause = self.build_measure_clause(name, measure, models, **key_fields)
        return self.build_sentence(clause) if clause else []

    def build_measure_clause(
        self, name: str | Phrase, measure: str, models: Sequence[str], **key_fields: Any
    ) -> Phrase:
        """Return the sentence of `describe_measure` as a clause, without the data set."""
        if self.spans_tasks and not measure.endswith("_macro"):
            if not any(self.find_entry(f"{measure}_macro", model) for model in models):
                return []
            macro_name: Phrase = ["macro ", *self.terms.build_measure_label(measure)]
            return self.build_measure_clause(macro_name, f"{measure}_macro", models)
        entries = [self.get_entry(measure, model, **key_fields) for model in models]
        name = [name] if isinstance(name, str) else name
        if not entries or not classify_result(entries[0].about):
            return self._build_values_clause(name, entries)
        clause = self._build_values_clause(self.label_name(name, self.variant), entries)
        validated_entries = [
            entry
            for model in ([] if self.variant else models)
            if (entry := self.find_entry(measure + VALIDATED, model, **key_fields))
        ]
        if not validated_entries:
            return clause
        validated_name = self.label_name(name, VALIDATED)
        return [*clause, "; ", *self._build_values_clause(validated_name, validated_entries)]

    def label_name(self, name: Phrase, variant: str) -> Phrase:
        """Insert the word for `variant` into a measure's `name`, as in "the apparent slope"."""
        label, first_part = get_variant_label(self.settings, variant), name[0]
        if isinstance(first_part, str) and first_part.startswith("the "):
            return [f"the {label} {first_part.removeprefix('the ')}", *name[1:]]
        return concatenate_phrases([f"{label} "], name)

    def _build_values_clause(self, name: Phrase, entries: Sequence[Entry]) -> Phrase:
        """Return "`name` was 0.1 for A and 0.2 for B", or nothing if `entries` is empty."""
        quoted_entries = [
            entry for entry in entries if entry.about.model in (self.quoted_models or ())
        ]
        if len(entries) > 1 and all(entry.display == WITHHELD for entry in entries):
            labels = (
                self.name_model(str(entry.about.model)) for entry in quoted_entries or entries
            )
            return concatenate_phrases(name, [f" was {WITHHELD} for "], join_phrases(labels))
        estimates = join_phrases(
            [
                *(self.describe_estimate(entry) if self.quotes_intervals else [entry]),
                " for ",
                *self.name_model(str(entry.about.model)),
            ]
            for entry in quoted_entries or entries
        )
        return concatenate_phrases(name, [" was "], estimates) if entries else []

    def describe_entries(self, name: Phrase, entries: Sequence[Entry]) -> Phrase:
        """State each of `entries`, which are several models' values of the quantity `name`."""
        return self.build_sentence(self._build_values_clause(name, entries)) if entries else []

    def build_size_template(self) -> str:
        """Return the template of the data set's sizes: its rows, and its positives or tasks."""
        if self.spans_tasks:
            tasks = "{n_tasks:tasks}"
            if self.has_excluded_tasks:
                tasks = "{n_tasks_averaged:tasks} averaged"
            return f"n = {self._build_row_count_template()}; {tasks}"
        has_noun = self.terms.counts_patients and self.get_value("n_test") is not None
        sizes = ["n = {n:rows}" if has_noun else "n = {n}", "{n_positive:positives}"]
        for measure, adjective in (("n_competing", "competing"), ("n_censored", "censored")):
            if (entry := self.find_entry(measure)) and entry.display != WITHHELD:
                sizes.append(f"{{{measure}}} {adjective}")
        config = self.settings  # a risk at a horizon is understood to allow for censoring
        is_weighted = config.columns.weight or config.get_target_prevalence(self.dataset)
        prefix = "weighted " if is_weighted else ""
        return "; ".join([*sizes, prefix + "{terms.prevalence} = {prevalence}"])

    def describe_sample_sizes(self, subject: str) -> Phrase:
        """Return the sentence "`subject` in the test set (n = ...)."."""
        return self.fill_template(f"{subject} in {{dataset}} ({self.build_size_template()}).")

    def build_caption_opening(self, subject: str) -> Phrase:
        """State `subject`, the sample sizes, the dropped rows, and what qualifies the results."""
        if self.has_stated_sizes:
            return self.fill_template(f"{subject}.")
        return [
            *self.describe_sample_sizes(subject),
            *self.omit_dataset_name().describe_dropped_rows(),
            *describe_qualifiers(self),
        ]

    def describe_dropped_rows(self) -> Phrase:
        """State how many incomplete rows were dropped, and of how many."""
        dropped_count = self.ledger.find_entry("n_dropped", self.dataset)
        if not dropped_count or dropped_count.value == 0:
            return []
        read_count = self.ledger.find_entry("n_read", self.dataset)
        subject, total = "Incomplete rows", "rows read"
        is_stacked = self.settings.tasks or self.settings.has_repeats(self.dataset)
        if self.terms.counts_patients and not is_stacked:
            subject, total = "Patients with incomplete data", "patients in the source data"
        ending: Phrase = ["."]
        if read_count and read_count.display != WITHHELD:
            ending = [" of ", read_count, f" {total}."]
        source = [] if self.has_named_dataset else [" of ", *self.dataset_phrase]
        return concatenate_phrases([f" {subject} left out"], source, [": ", dropped_count], ending)

    def describe_calibration_caveat(self) -> Phrase:
        """State that risks were clipped, or how many risks of 0 or 1 the outcome contradicted."""
        if bound := self.ledger.find_entry("calibration_clip", None):
            opening = " For the calibration fits, risks were clipped to a bound of "
            return [opening, bound, " from zero and from one."]
        model_counts: list[Phrase] = []
        for model in self.risk_models:
            counts = self.list_entries_across_tasks("calibration_contradicted", model)
            if any(count.value or count.display == WITHHELD for count in counts):
                amount = build_value_phrase(self.ledger, counts[0])
                amount = ["some"] if self.settings.tasks else amount
                model_counts.append([*amount, " for ", *self.name_model(model)])
        if not model_counts:
            return []
        subject = "risks of zero or one that the outcome contradicted: "
        return [
            *self.build_sentence([subject, *join_phrases(model_counts)]),
            " Any such risk leaves the calibration intercept and slope undefined.",
        ]

    def describe_omitted_models(self) -> Phrase:
        """State which models a panel of risks omits, and why."""
        risk_models, complete_models = self.risk_models, self.complete_risk_models
        omitted_by_cause = {
            "their scores are not declared to be probabilities": [
                model for model in self.models if model not in risk_models
            ],
            f"they left some {self.terms.rows} without a risk": [
                model for model in risk_models if model not in complete_models
            ],
        }
        phrase: Phrase = []
        for cause, models in omitted_by_cause.items():
            if models:
                labels = join_phrases([self.get_label(model)] for model in models)
                phrase += [f" Not shown, as {cause}: ", *labels, "."]
        return phrase

    def describe_unscored_rows(self) -> str:
        """State that a panel with a score axis cannot show the unscored rows."""
        if not any(map(self.has_unscored_rows, self.models)):
            return ""
        return f" Unscored {self.terms.rows} lie off the axis."

    def describe_repeats(self) -> str:
        """State that a panel shows means over the repeats or the imputations."""
        if self.has_imputations:
            return " Curves and points are means over the imputations."
        has_repeated_folds = self.variant and (self.get_value("n_validation_repeats") or 1) > 1
        is_mean = self.has_repeats or has_repeated_folds
        return " Curves and points are means over the repeats." if is_mean else ""

    def describe_public_release(self) -> str:
        """State what a public release coarsens and withholds."""
        if not self.settings.is_public_release:
            return ""
        return (
            " For public release, curves are coarse, small counts are withheld, and a threshold"
            " chosen from data is shown rounded."
        )
