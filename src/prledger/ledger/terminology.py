"""The terms that rendered outputs use, for each value of the config's `terms`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from prledger.config.figure import Figure
from prledger.ledger.measure_types import VARIANTS, get_name_template
from prledger.ledger.measures import MEASURES
from prledger.metrics.registry import METRICS

if TYPE_CHECKING:
    from prledger.ledger.phrases import Part, Phrase


@dataclass(frozen=True, eq=False)
class Terminology:
    """The names of the concepts that machine learning and medicine name differently.

    Each term is written as it appears in the middle of a sentence. Use `capitalize_first` to start
    one. "Average precision", "precision–recall" and "true positives" never vary.

    Attributes
    ----------
    auroc, prevalence
        The short terms. `build_term` and the template field `{terms.auroc}` add any horizon.
    row
        What one evaluated row is.
    horizon, horizon_risk
        With a horizon, the phrases "5 years" and "5-year risk", which refer to its ledger entry.
    figure_labels
        Values of `figure` settings by name, where they differ from the setting's default.
    """

    recall: str = "recall"
    precision: str = "precision"
    auroc: str = "AUROC"
    positives: str = "positives"
    negatives: str = "negatives"
    prevalence: str = "prevalence"
    row: str = "row"
    horizon: Sequence[Part] = ()
    horizon_risk: Sequence[Part] = ()
    figure_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def rows(self) -> str:
        """The plural of `row`."""
        return f"{self.row}s"

    @property
    def counts_patients(self) -> bool:
        """Whether the outputs call the rows patients."""
        return self.row != Terminology.row

    def build_term(self, name: str) -> Phrase:
        """Return the attribute `name` as a phrase, with the horizon if the term depends on it."""
        if name == "prevalence" and self.horizon:
            return list(self.horizon_risk)
        return self._insert_horizon(name, getattr(self, name))

    def _insert_horizon(self, measure: str, name: str) -> Phrase:
        """Return the `name` of `measure`, with any horizon after the term for AUROC in it."""
        is_auroc = measure in MEASURES and MEASURES[measure].metric == "auroc"
        if not self.horizon or not (is_auroc or measure == "auroc_covered"):
            return [name]
        prefix, _, suffix = name.partition(self.auroc)
        return [f"{prefix}{self.auroc} at ", *self.horizon, *filter(None, [suffix])]

    def build_measure_label(self, measure: str) -> Phrase:
        """Return `get_measure_label(measure)` with any horizon, such as "AUC at 5 years"."""
        if measure == "prevalence":
            return capitalize_phrase(self.build_term(measure))
        return self._insert_horizon(measure, self.get_measure_label(measure))

    def build_measure_name(self, measure: str) -> Phrase:
        """Return `get_measure_name(measure)` with any horizon, such as "macro AUC at 5 years"."""
        return self._insert_horizon(measure, self.get_measure_name(measure))

    def _find_term(self, measure: str) -> str | None:
        """Return the term for `measure`, if it is one that the terminologies name differently."""
        metric = MEASURES[measure].metric
        terms = {
            "auroc": self.auroc,
            "precision": self.precision,
            "recall": self.recall,
            "n_positive": self.positives,
            "prevalence": self.prevalence,
            "auroc_covered": f"{self.auroc} on scored rows",
            "n_test": f"{self.rows} (n)" if self.counts_patients else "",
        }
        if measure in terms:
            return terms[measure] or None
        if metric is not None and metric in terms:
            _, name_template = VARIANTS[measure.removeprefix(metric)]
            return name_template.format(terms[metric])
        return None

    def get_measure_label(self, measure: str) -> str:
        """Return the label of `measure` at the start of a table cell, such as "C statistic"."""
        term = self._find_term(measure)
        return capitalize_first(term) if term else MEASURES[measure].table_label or measure

    def get_measure_name(self, measure: str) -> str:
        """Return the mid-sentence name of a metric or its variant, such as "macro sensitivity"."""
        metric = MEASURES[measure].metric or measure
        suffix = measure.removeprefix(metric)
        name_template = get_name_template(metric, suffix if suffix in VARIANTS else "")
        return self._find_term(measure) or name_template.format(METRICS[metric].name)

    def get_figure_label(self, figure: Figure, setting: str) -> str:
        """Return a text setting of `figure`, such as `x_label`. The user's text stays as typed."""
        label: str = getattr(figure, setting)
        is_default = label == Figure.model_fields[setting].default
        return self.figure_labels.get(setting, label) if is_default else label

    def inflect_noun(self, plural: str, count_display: str) -> str:
        """Return the noun that follows a count: the term for `plural`, singular after "1"."""
        nouns = {"positives": self.positives, "negatives": self.negatives, "rows": self.rows}
        noun = nouns.get(plural, plural)
        return noun.removesuffix("s") if count_display == "1" else noun


TERMINOLOGIES: dict[str, Terminology] = {
    "ml": Terminology(),
    "clinical": Terminology(
        recall="sensitivity",
        precision="PPV",
        auroc="C statistic",
        positives="events",
        negatives="non-events",
        row="patient",
        figure_labels={"x_label": "Sensitivity", "y_label": "Positive predictive value"},
    ),
}
DEFAULT_TERMINOLOGY = TERMINOLOGIES["ml"]


def capitalize_first(text: str) -> str:
    """Return `text` with its first letter in upper case and the others unchanged."""
    return text[:1].upper() + text[1:]


def capitalize_phrase(phrase: Phrase) -> Phrase:
    """Return `phrase` with its first letter in upper case, unless it starts with a reference."""
    first_part, *other_parts = phrase
    return [capitalize_first(first_part), *other_parts] if isinstance(first_part, str) else phrase
