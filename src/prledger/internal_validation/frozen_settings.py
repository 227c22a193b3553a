"""The settings that a stored validation depends on, which a frozen project cannot change."""

import json

from prledger.config.project import Config
from prledger.errors import InputError
from prledger.internal_validation.record import ValidationRecord

# The bootstrap stores metric values and not predictions, so these settings are frozen with them.
BOOTSTRAP_SETTINGS = ("operating_point", "calibration_clip", "horizon")


def collect_frozen_settings(config: Config) -> dict[str, str]:
    """Return, as JSON text by name, each setting whose change needs the resamples refitted."""
    assert config.internal_validation is not None
    names = {"internal_validation"}
    settings: dict[str, object] = {
        "datasets.training.prevalence": config.get_target_prevalence("training")
    }
    if config.internal_validation.method == "bootstrap":
        names.update(BOOTSTRAP_SETTINGS)
        settings["decision_thresholds"] = list(config.shared_thresholds)
        settings["metrics"] = {
            metric.name: [metric.measure, dict(metric.parameters)]
            for metric in config.list_compared_metrics()
        }
    settings |= config.model_dump(mode="json", include=names)
    return {name: json.dumps(value, sort_keys=True) for name, value in sorted(settings.items())}


def reject_changed_settings(config: Config, record: ValidationRecord) -> None:
    """Raise InputError if `config` differs from the settings that `record` was computed with."""
    for name, value in collect_frozen_settings(config).items():
        if value != (recorded_value := record.settings.get(name, "null")):
            raise InputError(
                f"config.yaml, {name}: the frozen internal validation was computed with "
                f"{recorded_value}, not {value}.\nRestore the setting, or remove `frozen` and run "
                "with the training data, so that the resamples can be refitted."
            )
