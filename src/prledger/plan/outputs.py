"""Derive what a run produces from its config."""

from dataclasses import dataclass
from functools import cached_property

from prledger.config.combinations import (
    MAX_TASK_FACETS,
    iter_violations,
    list_used_features,
)
from prledger.config.project import Config
from prledger.config.subgroup_panels import select_calibration_panels, select_discrimination_panels
from prledger.io import layout
from prledger.metrics.registry import METRICS, PlannedMetric
from prledger.plan.items import (
    PANEL_ALIASES,
    PANEL_RULES,
    RASTER_FORMATS,
    DocumentKind,
    PlannedDocument,
    PlannedFigure,
    PlannedPanel,
)


@dataclass(frozen=True)
class Plan:
    """What a config produces. Paths are relative to the project directory.

    Use `build_plan` for a new run. The constructor validates nothing, so that it can describe a
    stored publication whatever the current constraints are.
    """

    config: Config

    # Data sets

    @property
    def source_datasets(self) -> list[str]:
        """The data sets whose source files are read, training first.

        A training set that no model is fitted on is still read, to detect leakage.
        """
        config = self.config
        if config.frozen:
            return []
        has_training = config.fitted_models or "training" in config.datasets
        return config.all_datasets if has_training else config.evaluated_datasets

    @property
    def cohort_datasets(self) -> list[str]:
        """The data sets that the cohort and flow tables describe, training first."""
        config = self.config
        if not (config.cohort_table or config.has_flow_table):
            return []
        has_training = config.fitted_models or "training" in config.datasets
        return config.all_datasets if has_training else config.evaluated_datasets

    # Statistics

    @cached_property
    def metrics(self) -> list[PlannedMetric]:
        """The metrics that tables show, in order. The ledger always has AP and AUROC too."""
        return self.config.list_metrics()

    @property
    def headline_metric(self) -> PlannedMetric:
        """The metric that outputs lead with and rank the models by."""
        return self.metrics[0]

    @property
    def ranked_dataset(self) -> str | None:
        """The data set whose ranking is reported. None for one model, or if no value is better."""
        is_ranked = len(self.config.models) > 1 and METRICS[self.headline_metric.measure].best
        return self.config.primary_dataset if is_ranked else None

    @property
    def shows_supplementary_metrics(self) -> bool:
        """Whether tables add calibration and the operating point, because `metrics` is not set."""
        return not self.config.metrics

    @property
    def leads_with_calibration(self) -> bool:
        """Whether calibration accompanies the headline, as it does by default in clinical terms."""
        return self.config.terms == "clinical" and not self.config.metrics

    @property
    def shows_confusion_counts(self) -> bool:
        """Whether tables show all four counts at each threshold."""
        point = self.config.operating_point
        return self.config.terms == "clinical" or (
            point is not None and point.reference is not None
        )

    @property
    def resamples(self) -> bool:
        """Whether the analysis draws bootstrap replicates."""
        return self.config.intervals.bands or self.config.intervals.method == "bootstrap"

    @property
    def draws_bands(self) -> bool:
        """Whether any figure shows bootstrap bands. A public release never does."""
        has_panel = any(PANEL_RULES[name].shows_bands for name in self.panels)
        return self.config.intervals.bands and has_panel and not self.config.is_public_release

    @property
    def draws_coarse_curves(self) -> bool:
        """Whether curves join a few large bins, so that their areas differ from the ledger's."""
        return self.config.is_public_release

    @property
    def reports_net_benefit(self) -> bool:
        """Whether tables and the methods text present net benefit. The ledger always has it."""
        config = self.config
        is_requested = (
            config.decision_thresholds or config.operating_point or "decision" in config.figures
        )
        return bool(is_requested and config.shared_thresholds)

    # Panels

    @property
    def _requested_panels(self) -> list[str]:
        return list(dict.fromkeys(PANEL_ALIASES.get(name, name) for name in self.config.figures))

    @cached_property
    def panels(self) -> list[str]:
        """The names of the panels to draw: those in `figures`, then the automatic ones."""
        if len(self.config.tasks) > MAX_TASK_FACETS:
            return ["summary"]
        features = list_used_features(self.config)

        def is_allowed(name: str) -> bool:
            feature = f"{name}_panel"
            return all(rule.feature != feature for rule in iter_violations(features | {feature}))

        automatic = [name for name, rule in PANEL_RULES.items() if rule.is_automatic]
        if "tasks" in features or ("repeats" in features and len(self.config.models) > 1):
            automatic.append("summary")
        names = dict.fromkeys([*self._requested_panels, *filter(is_allowed, automatic)])
        return [name for name in names if name not in self.config.withheld_panels]

    def list_curve_panels(self, dataset: str) -> list[str]:
        """Return the panels whose curve data is computed from `dataset`."""
        return [name for name in self.panels if PANEL_RULES[name].dataset in (None, dataset)]

    @cached_property
    def figures(self) -> list[PlannedFigure]:
        """Every figure, by data set."""
        formats = dict.fromkeys([*self.config.figure.formats, "svg", "pdf"])
        return [
            PlannedFigure(
                dataset,
                stem,
                panels,
                [self.get_dataset_path(dataset, f"{stem}.{suffix}") for suffix in formats],
            )
            for dataset in self.config.evaluated_datasets
            for stem, panels in self._group_panels(dataset).items()
        ]

    def _group_panels(self, dataset: str) -> dict[str, list[PlannedPanel]]:
        """Map the file stem of each figure of `dataset` to its panels."""
        forest_panels = select_discrimination_panels(self.metrics)
        panels_by_name = {
            name: [
                PlannedPanel(panel, rule.dataset or dataset)
                for panel in (forest_panels if name == "subgroups" else [name])
            ]
            for name in self.panels
            if (rule := PANEL_RULES[name]).dataset is None or dataset == self.config.primary_dataset
        }
        main_panel = "pr" if "pr" in panels_by_name else "summary"
        figures = {
            "figure" if name == main_panel else name: panels
            for name, panels in panels_by_name.items()
        }
        if "subgroups" in figures and any(model.is_risk for model in self.config.models.values()):
            figures["subgroups"] = figures["subgroups"] + [  # the overview has no room for these
                PlannedPanel(panel, dataset) for panel in select_calibration_panels(self.metrics)
            ]
        requested = [name for name in self._requested_panels if name in panels_by_name]
        if len(requested) > 1 and not self.config.tasks:
            figures["overview"] = [panel for name in requested for panel in panels_by_name[name]]
        return figures

    # Documents

    @cached_property
    def documents(self) -> list[PlannedDocument]:
        """Every document that `pages.json` describes."""
        datasets = self.config.evaluated_datasets
        documents = [
            PlannedDocument("methods", None, [layout.METHODS]),
            PlannedDocument("captions", None, [layout.CAPTIONS]),
            PlannedDocument("report", None, [layout.REPORT]),
        ]
        if self.config.fitted_models:
            documents.append(PlannedDocument("model", None, layout.list_table_paths("model")))
        if self.ranked_dataset:
            documents.append(PlannedDocument("ranking", None, layout.list_table_paths("ranking")))
        if len(datasets) > 1:
            paths = layout.list_table_paths("comparison")
            documents.append(PlannedDocument("comparison", None, paths))
        for dataset in datasets:
            documents.append(PlannedDocument("results", dataset, self.list_table_paths(dataset)))
            if self.config.columns.subgroups:
                paths = self.list_table_paths(dataset, "subgroups")
                documents.append(PlannedDocument("subgroups", dataset, paths))
        if self.config.has_flow_table:
            documents.append(PlannedDocument("flow", None, layout.list_table_paths("flow")))
        if self.config.cohort_table:
            documents.append(PlannedDocument("cohort", None, layout.list_table_paths("cohort")))
        csv_tables = [
            PlannedDocument("csv", dataset, [self.get_dataset_path(dataset, "table.csv")])
            for dataset in datasets
        ]
        declared_tables = [
            PlannedDocument("declared", None, layout.list_declared_table_paths(key), key)
            for key in self.config.tables
        ]
        return documents + csv_tables + declared_tables

    def find_document_paths(self, kind: DocumentKind, dataset: str | None = None) -> list[str]:
        """Return the paths of one document, or an empty list if the run does not write it."""
        matches = (d.paths for d in self.documents if (d.kind, d.dataset) == (kind, dataset))
        return next(matches, [])

    # Checks

    def needs_source_check(self, *, has_dropped_rows: bool) -> bool:
        """Return whether the outputs claim something that the frozen predictions cannot show."""
        can_drop_rows = self.config.missing == "drop" or has_dropped_rows
        return bool(self.config.simulation or can_drop_rows or self.cohort_datasets)

    def list_checks(self, *, has_dropped_rows: bool) -> list[str]:
        """Return the checks of the run's own audit. An audit of the bundle adds more."""
        config = self.config
        is_run = {
            "files": True,
            "source data": self.needs_source_check(has_dropped_rows=has_dropped_rows),
            "refit": bool(config.fitted_models),
            "resamples": config.internal_validation is not None,
            "recomputed": True,
            "re-derived": True,
            "ledger": True,
            "scripts": bool(config.scripts),
            "pages": True,
            "figure text": True,
            "drawing": True,
            "raster files": not RASTER_FORMATS.isdisjoint(config.figure.formats),
            "exports": True,
            "macros": True,
            "fixed texts": True,
        }
        return [name for name, value in is_run.items() if value]

    # Files

    def get_dataset_path(self, dataset: str, file_name: str) -> str:
        """Return the path of an output of `dataset`."""
        return layout.get_dataset_directory(dataset, self.config.primary_dataset) + file_name

    def get_curves_path(self, dataset: str) -> str:
        """Return the path of the precision-recall curves in CSV."""
        return self.get_dataset_path(dataset, "curves.csv")

    def list_table_paths(self, dataset: str, stem: str = "table") -> list[str]:
        """Return the paths of a formatted table of `dataset`."""
        return layout.list_table_paths(stem, self.get_dataset_path(dataset, ""))

    @property
    def simulation_paths(self) -> list[str]:
        """The simulated data sets and their notice."""
        if not self.config.simulation:
            return []
        return [layout.NOTICE, *map(layout.get_simulated_path, self.config.all_datasets)]

    @property
    def fit_paths(self) -> list[str]:
        """The coefficients, and then the training data if the bundle ships it."""
        if not self.config.fitted_models:
            return []
        training_paths = [layout.TRAINING] if self.config.bundle.training_data else []
        return [layout.COEFFICIENTS, *training_paths]

    @property
    def validation_paths(self) -> list[str]:
        """The record of the internal validation, and then any out-of-fold predictions."""
        options = self.config.internal_validation
        if options is None:
            return []
        prediction_paths = [layout.OUT_OF_FOLD, layout.OUT_OF_FOLD_METADATA]
        return [layout.INTERNAL_VALIDATION, *(prediction_paths if options.repeat_count else [])]

    @property
    def decision_paths(self) -> list[str]:
        """Each model's decision file, if there is an operating point."""
        models = self.config.models if self.config.has_thresholds else ()
        return [layout.get_decision_path(model) for model in models]

    @property
    def runnable_scripts(self) -> list[str]:
        """The keys of the scripts that a run executes. A frozen project executes none."""
        return [] if self.config.frozen else list(self.config.scripts)

    def list_script_paths(self, key: str) -> list[str]:
        """Return the record of the script `key`, its copy, and then its figures."""
        script = self.config.scripts[key]
        return [
            layout.get_script_record_path(key),
            layout.get_script_copy_path(key, script.script),
            *(layout.get_script_figure_path(key, name) for name in script.figures),
        ]

    @property
    def script_record_paths(self) -> list[str]:
        """The record of each script."""
        return list(map(layout.get_script_record_path, self.config.scripts))

    @property
    def script_figure_paths(self) -> list[str]:
        """The declared figures of every script."""
        return [
            layout.get_script_figure_path(key, name)
            for key, script in self.config.scripts.items()
            for name in script.figures
        ]

    @property
    def script_paths(self) -> list[str]:
        """Every file that the scripts' rules publish."""
        return [path for key in self.config.scripts for path in self.list_script_paths(key)]

    def list_cohort_paths(self, *datasets: str) -> list[str]:
        """Return the cohort record of each of `datasets`, or nothing if the run has none."""
        return list(map(layout.get_cohort_record_path, datasets)) if self.cohort_datasets else []

    def list_number_paths(self) -> list[str]:
        """Return every file of data or numbers, as opposed to a figure or document."""
        paths = [*self.simulation_paths, *self.fit_paths, *self.decision_paths]
        paths += [*self.validation_paths, *self.list_cohort_paths(*self.cohort_datasets)]
        paths += [*self.script_paths, layout.STATS, layout.LEDGER]
        for dataset in self.config.evaluated_datasets:
            paths += [
                layout.get_predictions_path(dataset),
                layout.get_metadata_path(dataset),
                layout.get_points_path(dataset),
                self.get_curves_path(dataset),
            ]
        return paths

    @property
    def figure_paths(self) -> list[str]:
        """Every figure in every format."""
        return [path for figure in self.figures for path in figure.paths]

    @property
    def document_paths(self) -> list[str]:
        """Every document, and the macros and schema that are generated from the ledger."""
        return [*layout.FROM_LEDGER, *(path for d in self.documents for path in d.paths)]

    @property
    def rendered_paths(self) -> list[str]:
        """`pages.json`, and everything that is rendered from it or from the ledger."""
        return [layout.PAGES, *self.figure_paths, *self.document_paths]
