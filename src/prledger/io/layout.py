"""The path of every published file, relative to the project directory."""

OUTPUTS, SIMULATED = "outputs/", "data/simulated/"
PRIVATE_DIRECTORY, FULL_BUNDLE_STEM = "private", "bundle.full"  # written, but never published
DATASETS = f"{OUTPUTS}datasets/"
TABLES = f"{OUTPUTS}tables/"
SCRIPTS = f"{OUTPUTS}scripts/"

STATS = f"{OUTPUTS}stats.csv"
LEDGER = f"{OUTPUTS}numbers.json"
COEFFICIENTS = f"{OUTPUTS}coefficients.json"
TRAINING = f"{OUTPUTS}training.csv"
INTERNAL_VALIDATION = f"{OUTPUTS}internal_validation.json"
OUT_OF_FOLD = f"{OUTPUTS}out_of_fold/training.csv"
OUT_OF_FOLD_METADATA = f"{OUTPUTS}out_of_fold/training.json"
NOTICE = f"{SIMULATED}README.md"

PAGES = f"{OUTPUTS}pages.json"
LEDGER_SCHEMA = f"{OUTPUTS}numbers.schema.json"
MACROS = f"{OUTPUTS}numbers.tex"
VARIABLES = f"{OUTPUTS}_variables.yml"
METHODS = f"{OUTPUTS}methods.md"
CAPTIONS = f"{OUTPUTS}captions.md"
REPORT = f"{OUTPUTS}report.html"
FROM_LEDGER = (LEDGER_SCHEMA, MACROS, VARIABLES)
STUDY_DOCUMENTS = (METHODS, CAPTIONS, REPORT)
COMPARISON_PREFIX, MODEL_PREFIX = f"{OUTPUTS}comparison.", f"{OUTPUTS}model."
COHORT_PREFIXES = (f"{OUTPUTS}cohort.", f"{OUTPUTS}flow.")

AUDIT = f"{OUTPUTS}audit.json"
AUDIT_SCHEMA = "prledger/audit/2"
PROVENANCE = f"{OUTPUTS}provenance.json"
BUNDLE = f"{OUTPUTS}bundle.zip"
CHECKSUM = f"{BUNDLE}.sha256"
INTEGRITY_FILES = (AUDIT, PROVENANCE, BUNDLE, CHECKSUM)  # these describe the other files


def get_simulated_path(dataset: str) -> str:
    """Return the path of a simulated source file."""
    return f"{SIMULATED}{dataset}.csv"


def get_predictions_path(dataset: str) -> str:
    """Return the path of the frozen predictions."""
    return f"{OUTPUTS}predictions/{dataset}.csv"


def get_metadata_path(dataset: str) -> str:
    """Return the path of the frozen predictions' metadata."""
    return f"{OUTPUTS}predictions/{dataset}.json"


def get_cohort_record_path(dataset: str) -> str:
    """Return the path of the frozen summary behind the cohort and flow tables."""
    return f"{OUTPUTS}cohort/{dataset}.json"


def get_points_path(dataset: str) -> str:
    """Return the path of the curve data that figures are drawn from."""
    return f"{OUTPUTS}points/{dataset}.json"


def get_decision_path(model: str) -> str:
    """Return the path of a model's frozen threshold."""
    return f"{OUTPUTS}decisions/{model}.json"


def get_script_record_path(key: str) -> str:
    """Return the path of a script's numbers, and of the digests of its source and inputs."""
    return f"{SCRIPTS}{key}.json"


def get_script_copy_path(key: str, script_path: str) -> str:
    """Return the path of a script's published copy, which no interpreter's search path includes."""
    return f"{SCRIPTS}{key}{'.py' if script_path.lower().endswith('.py') else '.R'}"


def get_script_figure_path(key: str, file_name: str) -> str:
    """Return the path of a figure that a script declares."""
    return f"{SCRIPTS}{key}/{file_name}"


def get_dataset_directory(dataset: str, primary_dataset: str) -> str:
    """Return the directory of a data set's figures and tables: `outputs/` for the primary one."""
    return OUTPUTS if dataset == primary_dataset else f"{DATASETS}{dataset}/"


def identify_dataset(path: str, primary_dataset: str) -> str | None:
    """Return the data set that a figure or document shows, or None if it covers the study."""
    if path.startswith(DATASETS):
        return path.removeprefix(DATASETS).partition("/")[0]
    study_prefixes = *COHORT_PREFIXES, COMPARISON_PREFIX, MODEL_PREFIX, TABLES
    covers_study = path in STUDY_DOCUMENTS or path.startswith(study_prefixes)
    return None if covers_study else primary_dataset


def list_table_paths(stem: str, directory: str = OUTPUTS) -> list[str]:
    """Return the paths of a formatted table in Markdown, LaTeX and Word."""
    return [f"{directory}{stem}.{suffix}" for suffix in ("md", "tex", "docx")]


def list_declared_table_paths(key: str) -> list[str]:
    """Return the paths of the entry `key` of the config's `tables`, in every format."""
    return [f"{TABLES}{key}.{suffix}" for suffix in ("tex", "md", "docx", "csv")]
