"""Generate projects from the table of features in `prledger.config.combinations`."""

import numpy as np
import pandas as pd

from prledger.config.combinations import CONSTRAINTS, FEATURES, MAX_TASK_FACETS, iter_violations
from prledger.metrics.registry import METRICS
from tests.support.extra_features import add_extra_features
from tests.support.statistics import get_example_parameters

LEARNED_RULES = {
    "min_recall": 0.8,
    "min_precision": 0.4,
    "min_precision_bound": 0.3,
    "min_specificity": 0.8,
    "youden": None,
    "fscore": None,
    "cost": None,
}
DECLARED_RULES = {"top_k": 30, "fixed": 0.3}
FEATURE_COLUMNS = {
    "weights": ("weight", "w"),
    "censoring": ("time", "days"),
    "subgroups": ("subgroups", ["sex"]),
    "folds": ("fold", "k"),
    "repeats": ("repeat", "seed"),
    "imputations": ("imputation", "seed"),
    "tasks": ("task", "assay"),
}
# A config that uses the key also uses each of the values.
IMPLIED_FEATURES = {
    "many_tasks": {"tasks"},
    "simulation": {"training"},
    "fitted_models": {"risks"},
    "internal_validation": {"fitted_models", "risks", "only_risks", "training"},
    "repeated_validation": {
        "internal_validation",
        "fitted_models",
        "risks",
        "only_risks",
        "training",
    },
    "only_risks": {"risks"},
    "learned_threshold": {"operating_point"},
    "net_benefit_rule": {"learned_threshold", "operating_point"},
    "deployment_prevalence": {"operating_point"},
    "projected_metric": {"threshold_metric"},
    "argmax_rule": {"operating_point"},
    "net_benefit_metric": {"threshold_metric", "risk_metric", "risks"},
}
# Features of the rule argmax, which needs exclusive classes. See `generate_multiclass_project`.
UNSAMPLED_FEATURES = {"argmax_rule", "net_benefit_metric", "target_prevalence"}
UNSAMPLED_FEATURES.add("supplied_models")  # every project without internal validation has some
UNSAMPLED_FEATURES.add("repeated_validation")  # chosen among INTERNAL_VALIDATIONS
REPEATED_VALIDATION = {"method": "cross_validation", "folds": 3, "repeats": 2}
INTERNAL_VALIDATIONS = [
    {"method": "bootstrap", "replicates": 50},
    {"method": "cross_validation", "folds": 3, "repeats": 1},
    REPEATED_VALIDATION,
    {"method": "cross_validation", "by": "k"},
]
# Each function degrades a data set in one way.
EDGE_CASES = {
    "none": lambda d: d,
    "short follow-up": lambda d: d.assign(days=d.days.where(d.sex != "F", d.days // 2 + 1)),
    "a one-class level": lambda d: d.assign(y=d.y * (d.sex != "F")),
    "a one-class fold": lambda d: d.assign(y=d.y * (d.k != 2)),
    "a one-class task": lambda d: d.assign(y=d.y * (d.assay != "t2")),
    "a level of weight 0": lambda d: d.assign(w=d.w * (d.sex != "M")),
    "a constant score": lambda d: d.assign(b=0.3, c=2),
    "risks of 0 and 1": lambda d: d.assign(b=d.b.round()),
    "a perfect model": lambda d: d.assign(b=0.1 + 0.8 * d.y, c=d.y),
    "few positives": lambda d: d.assign(y=d.y * (d.id % 9 == 0)),
    "few clusters": lambda d: d.assign(site=d.site // 1000 * 1000 + d.site % 2),
}
UNSCORED_EDGE_CASES = {
    "an unscored level": lambda d: d.assign(a=d.a.where(d.sex != "M")),
    "missing scores in one repeat": lambda d: d.assign(
        b=d.b.where((d.seed != 1) | (d.id % 20 > 0))
    ),
}


def choose_option(rng, options):
    return list(options)[rng.integers(len(options))]


def add_implied_features(features):
    features = set(features)
    for name in list(features):
        features |= IMPLIED_FEATURES.get(name, set())
    return features


def sample_features(rng):
    """Return a random set of features, which may break constraints."""
    rare_features = {"many_tasks", "simulation", "net_benefit_rule"}
    rare_features.add("projected_metric")
    return add_implied_features(
        name
        for name in FEATURES
        if name not in UNSAMPLED_FEATURES
        and rng.random() < (0.05 if name in rare_features else 0.25)
    )


def resolve_violations(rng, features):
    """Add and remove features until no constraint is broken."""
    features = add_implied_features(features)
    while violation := next(iter_violations(features), None):
        if violation.relation == "needs":
            features = add_implied_features(features | {violation.other})
            continue
        removed = choose_option(rng, [violation.feature, violation.other])
        features = {
            name
            for name in features
            if name != removed and removed not in IMPLIED_FEATURES.get(name, ())
        }
    return features


def list_violating_features(constraint):
    """Return the fewest features that break `constraint`, and satisfy its other needs."""
    features = {constraint.feature}
    features |= {
        other.other
        for other in CONSTRAINTS
        if other.feature == constraint.feature and other.relation == "needs" and other != constraint
    }
    return add_implied_features(
        features | ({constraint.other} if constraint.relation == "excludes" else set())
    )


def build_models(rng, features):
    if "internal_validation" in features and "supplied_models" not in features:
        return {"fitted": {"features": ["x1" if "simulation" in features else "x"]}}
    if "simulation" in features:
        models = {"a": {"column": "x1"}} if "only_risks" not in features else {}
        return models | ({"fitted": {"features": ["x1"]}} if "risks" in features else {})
    models = {"a": {"probability": "risks" in features}}
    optional_models = {"b": {"probability": "risks" in features}}
    if "only_risks" not in features:
        optional_models |= {"c": {}, "d": {"direction": "lower"}}
    models |= {key: model for key, model in optional_models.items() if rng.random() < 0.4}
    if "risks" in features and "only_risks" not in features:
        models["c"] = {}
    return models | ({"fitted": {"features": ["x"]}} if "fitted_models" in features else {})


def build_data_settings(rng, features):
    if "simulation" in features:
        return {"simulation": {"validation": 200 if "validation" in features else 0}}
    names = [name for name in ("training", "validation") if name in features] + ["test"]
    names += ["later"] if rng.random() < 0.2 else []
    datasets = {name: {"file": f"{name}.csv"} for name in names}
    keeps_one_repeat = "repeats" in features and rng.random() < 0.3
    for dataset in datasets.values():
        if rng.random() < 0.2:
            dataset["prevalence"] = choose_option(rng, [0.02, 0.2])
        if keeps_one_repeat:
            dataset["where"] = {"seed": 1}
    return {"datasets": datasets, "missing": choose_option(rng, ["error", "drop", "rank_last"])}


def build_columns(rng, features):
    columns = {"outcome": "y"}
    columns |= dict(FEATURE_COLUMNS[name] for name in FEATURE_COLUMNS if name in features)
    if "simulation" not in features:
        columns |= {"id": "id"} | ({"cluster": "site"} if rng.random() < 0.3 else {})
    return columns


def build_operating_point(rng, features):
    if "argmax_rule" in features:
        return {"rule": "argmax"}
    rules = LEARNED_RULES if "learned_threshold" in features else DECLARED_RULES
    rules = {"net_benefit": None} if "net_benefit_rule" in features else rules
    rule = choose_option(rng, rules)
    point = {"rule": rule} | ({"value": rules[rule]} if rules[rule] else {})
    point |= {"reference": 0.5} if rng.random() < 0.3 else {}
    return point | ({"deployment_prevalence": 0.05} if "deployment_prevalence" in features else {})


def build_metrics(rng, features):
    """Select AP, and at random one metric of each kind that `features` asks for."""
    requirements = {
        "risk_metric": {"risks"},
        "threshold_metric": {"operating_point"},
        "projected_metric": {"operating_point", "deployment_prevalence"},
    }
    metrics = {"ap": {}}
    for required in [set(), *(requirements[name] for name in requirements if name in features)]:
        candidates = [name for name in METRICS if set(METRICS[name].requirements) == required]
        name = choose_option(rng, candidates)
        metrics[name] = get_example_parameters(name)
    return metrics


def build_config(rng, features):
    """Return a config that uses `features`, with unconstrained settings chosen at random."""
    task_count = MAX_TASK_FACETS + 1 if "many_tasks" in features else 2
    config = build_data_settings(rng, features) | {
        "columns": build_columns(rng, features),
        "models": build_models(rng, features),
        "tasks": [f"t{index + 1}" for index in range(task_count) if "tasks" in features],
        "metrics": build_metrics(rng, features),
        "terms": choose_option(rng, ["ml", "clinical"]),
        "bundle": {"rows": "public_release" not in features},
        "intervals": {
            "method": "bootstrap" if "bootstrap" in features else "jackknife",
            "bands": bool(rng.random() < 0.2),
            "replicates": 100,
        },
        "figures": ["pr", *(name[:-6] for name in sorted(features) if name.endswith("_panel"))],
        "figure": {"formats": ["svg"]} | ({"journal": "plos"} if rng.random() < 0.1 else {}),
    }
    if "net_benefit_metric" in features:
        config["metrics"]["net_benefit"] = {}
    if "cohort_table" in features:
        columns = ["x1"] if "simulation" in features else ["x", "sex"]
        config["cohort_table"] = {
            "columns": columns,
            "by": choose_option(rng, ["dataset", "outcome"]),
        }
    if "flow_table" in features:
        config["flow_table"] = True
    if "top_count" in features:
        config["metrics"]["p20"] = {"metric": "precision_at_k", "top": 20}
    if "target_prevalence" in features:
        config["datasets"]["test"]["prevalence"] = 0.1
    if "internal_validation" in features:
        # The last method adds a subgroup column, which would satisfy the panel's constraint.
        lacks_subgroups = "subgroups_panel" in features and "subgroups" not in features
        methods = INTERNAL_VALIDATIONS[
            : -1 if "simulation" in features or lacks_subgroups else None
        ]
        if "repeated_validation" in features:
            methods = [REPEATED_VALIDATION]
        elif "bootstrap" in features:
            methods.remove(REPEATED_VALIDATION)
        config["internal_validation"] = choose_option(rng, methods)
        if "datasets" in config and "target_prevalence" not in features and rng.random() < 0.6:
            del config["datasets"]["test"]
    if "censoring" in features:
        config["horizon"] = 150
    if "operating_point" in features:
        config["operating_point"] = build_operating_point(rng, features)
    optional_settings = {
        "compare_to": next(iter(config["models"])),
        "calibration_clip": 0.001,
        "decision_range": [0.4, 0.9],
    }
    return config | {key: value for key, value in optional_settings.items() if rng.random() < 0.15}


def generate_rows(rng, first_id, tasks, repeat_count, incomplete_models):
    row_count = int(rng.integers(120, 200))
    subjects = {
        "id": first_id + np.arange(row_count),
        "site": first_id + rng.integers(0, 35, row_count),
        "sex": rng.choice(["F", "M", "other"], row_count, p=[0.5, 0.47, 0.03]),
        "k": rng.integers(1, 4, row_count),
        "w": rng.choice([0, 1, 2, 7], row_count, p=[0.1, 0.4, 0.3, 0.2]),
        "days": rng.integers(1, 200, row_count),
    }
    frames = []
    for task in tasks or ["only"]:
        x = rng.normal(size=row_count)
        y = rng.random(row_count) < 1 / (1 + np.exp(0.5 - 2 * x))
        for repeat in range(repeat_count):
            a, b = (1 / (1 + np.exp(0.5 - 2 * x + rng.normal(0, sd, row_count))) for sd in (0.5, 1))
            scores = {"a": a.round(4), "b": b.round(2).clip(0.01, 0.99), "c": (9 * b).round()}
            for key in incomplete_models:
                scores[key] = np.where(rng.random(row_count) < 0.08, np.nan, scores[key])
            scores["d"] = (-x + rng.normal(size=row_count)).round(3)
            columns = {"y": y * 1, "x": x.round(3), "assay": task, "seed": repeat}
            frames.append(pd.DataFrame(subjects | columns | scores))
    return pd.concat(frames, ignore_index=True)


def _number_imputations(rows, name, config):
    """Number the imputations from 1, and keep one complete copy of the training rows."""
    if "imputation" not in config["columns"]:
        return rows
    if name == "training":
        return rows[rows.seed == 0].drop(columns="seed")
    return rows.assign(seed=rows.seed + 1)


def generate_files(rng, config):
    """Return the data files that `config` names, with one edge case chosen at random."""
    missing = config.get("missing", "error")
    incomplete_models = [key for key in "abc" if missing != "error" and rng.random() < 0.6]
    edge_cases = EDGE_CASES | (UNSCORED_EDGE_CASES if missing == "rank_last" else {})
    degrade = edge_cases[choose_option(rng, edge_cases)]
    repeat_count = 3 if {"repeat", "imputation"} & config["columns"].keys() else 1
    return {
        f"{name}.csv": degrade(
            generate_rows(rng, 1000 * number, config["tasks"], repeat_count, incomplete_models)
        ).pipe(_number_imputations, name, config)
        for number, name in enumerate(config.get("datasets", ()), 1)
    }


def generate_project(seed):
    """Return the config and the files of a random project that breaks no constraint."""
    rng = np.random.default_rng(seed)
    config = build_config(rng, resolve_violations(rng, sample_features(rng)))
    files = generate_files(rng, config)
    add_extra_features(rng, config, files)
    return config, files


def generate_multiclass_project(seed):
    """Return a random project with the rule argmax, a threshold metric and a declared table."""
    rng = np.random.default_rng(seed)
    optional_features = ["weights", "subgroups", "repeats", "validation", "risks"]
    features = {"argmax_rule", "tasks", "threshold_metric"}
    features |= {name for name in optional_features if rng.random() < 0.5}
    config = build_config(rng, add_implied_features(features))
    config |= {"tasks": ["t1", "t2", "t3"], "missing": "error"}
    config["metrics"].pop("net_benefit", None)
    config["tables"] = {"classes": {"rows": ["task"], "columns": ["model", "metric"]}}
    repeat_count, files = 3 if "repeat" in config["columns"] else 1, {}
    for number, (name, dataset) in enumerate(config["datasets"].items(), 1):
        dataset.pop("prevalence", None)
        rows = generate_rows(rng, 1000 * number, config["tasks"], repeat_count, ())
        true_classes = rows.assay[rows.groupby("id").x.transform("idxmax")].to_numpy()
        files[f"{name}.csv"] = rows.assign(y=(rows.assay == true_classes) * 1)
    return config, files
