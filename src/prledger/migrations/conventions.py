"""How a stored file is to be interpreted. The defaults describe what this release writes.

Only an upgrade function attaches other values. JSON cannot express these classes, so a file
cannot choose its own conventions, except as a whole by claiming a released schema.
"""

from dataclasses import dataclass

from prledger import __version__


@dataclass(frozen=True)
class PublicationConventions:
    """The layout of a publication and the definitions of its statistics.

    Attributes
    ----------
    release
        The release that these conventions belong to, for messages.
    template_directory
        The directory of the templates within the bundled source.
    has_page_structure
        The publication has `pages.json`. Without it an audit is incomplete at best, so the
        relaxations below can never lead to a pass.
    literal_phrases
        Phrases in the release's own wording that contain a decimal which is not a result.
    curves_path_template
        The path of `curves.csv` for a `{dataset}` other than the test set, if not the layout's.
    default_calibration_clip
        The value of an unset `calibration_clip`. Zero excludes every risk of 0 or 1 from the
        calibration fits, whether or not its outcome contradicts it.
    has_fold_correction
        `intervals.fold_correction` applies. Without it, pooled folds count as independent rows.
    handles_sparse_tasks
        A macro mean omits a task in which the metric is undefined, and imputes the variance of a
        task that has none. Without it, such a task leaves the mean or its interval undefined.
    has_centre_intervals
        A subgroup level that is one cluster has intervals from its rows. Without it, it has none.
    clips_limits
        Every confidence limit is clipped to its metric's range, and not only to that of its scale.
    rounds_default_thresholds
        Default decision thresholds are round. Without it, they may be the range's exact quartiles.
    has_clinical_headline
        Under `terms: clinical`, the report leads with AUROC. Without it, it always leads with AP.
    has_run_record
        The report states the counts of its audit, its version and the digest of its ledger.
    has_ranking
        Several models have ranks and a ranked table.
    min_bootstrap_clusters
        With fewer clusters, a percentile interval is undefined.
    notice_version
        The report must have each notice whose `first_version` is at most this.
    unmarked_measures
        Measures that a public release withheld only for a cause that its ledger shows.
    optional_measures
        Measures that may be recorded as undefined although they exist, because the release's
        solver did not always converge.
    detects_horizon_pileup
        Rows that end on the horizon are negative if they outnumber those that continue. Without
        it, a single row that continues censors them all.
    rejects_ambiguous_sources
        The loader stops on source files whose meaning is in doubt, such as weights that a few
        rows dominate. Without it, the audit reads the files as the release did.
    names_dataset_once
        A caption names its data set once. Without it, each sentence with a result must name it.
    """

    release: str = __version__
    template_directory: str = "templates"
    has_page_structure: bool = True
    literal_phrases: tuple[str, ...] = ()
    curves_path_template: str | None = None
    default_calibration_clip: float | None = None
    has_fold_correction: bool = True
    handles_sparse_tasks: bool = True
    has_centre_intervals: bool = True
    clips_limits: bool = True
    rounds_default_thresholds: bool = True
    has_clinical_headline: bool = True
    has_run_record: bool = True
    has_ranking: bool = True
    min_bootstrap_clusters: int = 10
    notice_version: int = 3
    unmarked_measures: frozenset[str] = frozenset()
    optional_measures: frozenset[str] = frozenset()
    detects_horizon_pileup: bool = True
    rejects_ambiguous_sources: bool = True
    names_dataset_once: bool = True

    def convert_curves_path(self, dataset: str, current_path: str) -> str:
        """Return the published path of the curves of `dataset`, given the current layout's."""
        if self.curves_path_template is None or dataset == "test":
            return current_path
        return self.curves_path_template.format(dataset=dataset)


CURRENT_CONVENTIONS = PublicationConventions()


@dataclass(frozen=True)
class PredictionConventions:
    """How frozen predictions relate to their source files.

    Attributes
    ----------
    anonymises_rows
        Rows from source files were anonymised. Simulated rows never are.
    has_canonical_level_names
        Each level has the spelling that the loader chooses, and not merely an equivalent one.
    """

    anonymises_rows: bool = True
    has_canonical_level_names: bool = True
