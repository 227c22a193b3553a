"""A frozen threshold, with all that is needed to apply it to new scores."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from prledger.errors import InputError
from prledger.metrics.arrays import (
    NARROW_FLOAT_TYPES,
    BoolArray,
    Direction,
    FloatArray,
    as_labels,
    as_scores,
    convert_to_float64,
    get_direction_sign,
    rank_unscored_last,
    require_aligned,
)
from prledger.metrics.confusion import MetricParameters
from prledger.metrics.decision_file import (
    DecisionRecord,
    read_decision_file,
    serialize_group_records,
    serialize_record,
)
from prledger.metrics.groups import GroupKey, describe_group
from prledger.metrics.labels import list_labels
from prledger.metrics.operating_point import OperatingPoint
from prledger.metrics.positive_class import resolve_positive, warn_if_below_chance
from prledger.metrics.ranking import Ranking
from prledger.metrics.rounding import round_scores
from prledger.metrics.sample import Sample
from prledger.metrics.selection import ThresholdRequest

SELECTS_UNSCORED_MESSAGE = (
    "the rule would select rows that the model did not score.\nAsk for less, or use another rule."
)


def _convert_positive_labels(positive: object) -> str | tuple[str, ...] | None:
    """Return `positive` as a decision stores it: as text, and as a tuple only if it has several."""
    labels = tuple(map(str, list_labels(positive)))
    return labels if len(labels) > 1 else next(iter(labels), None)


def _rank_unlabelled_scores(scores: FloatArray, direction: Direction) -> Ranking:
    return Ranking(Sample(np.zeros(len(scores), dtype=bool)), scores, direction)


@dataclass(frozen=True)
class Decision:
    """A frozen threshold and the rule that chose it, from `choose_threshold` or `Decision.load`.

    Under the rule "top_k", the number of rows is frozen instead, and each new set of scores gets
    its own threshold.

    Attributes
    ----------
    model : str
        The name of the model.
    rule : str
        The rule that chose the threshold.
    value : float or None
        The rule's argument, or None if the rule optimises a metric.
    threshold : float
        The threshold. Under "top_k" it only records the cutoff in the original data, and is NaN
        if there was no such data.
    comparison : {">=", "<="}
        A row is selected if `score <comparison> threshold`.
    ties : {"exclude", "include"}
        Under "top_k", whether a run of tied scores that crosses rank k is selected.
    direction : {"higher", "lower"}
        Whether a higher or a lower score predicts the positive class.
    positive : str, tuple of str or None
        The positive label or labels, if any were named.
    decimals : int or None
        The decimals to which new scores are rounded before the comparison, if any.
    data_sha256 : str or None
        The checksum of the data on which the threshold was chosen, if any.
    level : float
        The confidence level of the rule "min_precision_bound".
    weights : MetricParameters
        The values of `beta`, `cost_fp` and `cost_fn`.

    Raises
    ------
    InputError
        If the rule or its arguments are invalid, `comparison` contradicts `direction`, or the
        threshold is not finite under a rule other than "top_k".

    Examples
    --------
    >>> import prledger
    >>> decision = prledger.choose_threshold([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1], "min_recall", 1)
    >>> decision.comparison, decision.threshold
    ('>=', 0.3)
    """

    # Decision files store these field names.
    model: str
    rule: str
    value: float | None
    threshold: float
    comparison: Literal[">=", "<="]
    ties: Literal["exclude", "include"]
    direction: Direction
    positive: str | tuple[str, ...] | None
    decimals: int | None
    data_sha256: str | None
    level: float
    weights: MetricParameters

    def __post_init__(self) -> None:
        """Validate the fields, which can come from a file."""
        ThresholdRequest(self.rule, self.value, self.ties, self.level, self.weights)
        if self.comparison != (">=" if get_direction_sign(self.direction) > 0 else "<="):
            raise InputError(f"The comparison {self.comparison} contradicts the direction.")
        if self.rule != "top_k" and not math.isfinite(self.threshold):
            raise InputError("The threshold is not a finite number.")

    def select(self, score: ArrayLike) -> BoolArray:
        """Classify new, unlabelled scores.

        Parameters
        ----------
        score : array-like of shape (n_rows,)
            The finite scores.

        Returns
        -------
        ndarray of bool, of shape (n_rows,)
            True for each row that is predicted positive.

        Raises
        ------
        InputError
            If a score is missing or not finite, or if "top_k" excludes ties and more than k rows
            tie for the top score.

        Examples
        --------
        >>> import prledger
        >>> decision = prledger.choose_threshold([1, 0], [0.9, 0.1], "fixed", 0.5)
        >>> decision.select([0.5, 0.49]).tolist()
        [True, False]
        """
        scores = round_scores(as_scores(score), self.decimals)
        ranking = _rank_unlabelled_scores(scores, self.direction)
        threshold = self._resolve_threshold_for_input(score, ranking)
        return ranking.oriented_scores >= ranking.sign * threshold

    def apply(
        self,
        y: ArrayLike,
        score: ArrayLike,
        *,
        positive: object = None,
        pos_label: object = None,
        sample_weight: ArrayLike | None = None,
    ) -> OperatingPoint:
        """Evaluate the decision on labelled data.

        Parameters
        ----------
        y : array-like of shape (n_rows,)
            The labels. 0/1, -1/1 and true/false are recognised; other labels need `positive`.
        score : array-like of shape (n_rows,)
            The finite scores, paired with `y` by position.
        positive : object, optional
            The label of the positive class. By default it is the decision's.
        pos_label : object, optional
            An alias of `positive`, and the name that scikit-learn's scorers need.
        sample_weight : array-like of shape (n_rows,), optional
            Non-negative sampling weights. They apply to the rates, and not to the counts.

        Returns
        -------
        OperatingPoint
            The counts and rates at the threshold.

        Raises
        ------
        InputError
            If the arrays are invalid, as for `average_precision`, or if "top_k" excludes ties
            and more than k rows tie for the top score.

        Examples
        --------
        >>> import prledger
        >>> decision = prledger.choose_threshold([1, 0], [0.9, 0.1], "fixed", 0.5)
        >>> decision.apply([1, 0, 1, 0], [0.9, 0.8, 0.3, 0.1]).precision
        0.5
        """
        positive = resolve_positive(positive, pos_label)
        positive = self.positive if positive is None else positive
        outcome = as_labels(y, positive)
        scores = round_scores(as_scores(score), self.decimals)
        sample = Sample(outcome).with_weights(sample_weight)
        require_aligned(("y", y), ("score", score), ("sample_weight", sample_weight))
        sample.require_both_classes()
        ranking = Ranking(sample, scores, self.direction)
        warn_if_below_chance(ranking, positive)
        threshold = self._resolve_threshold_for_input(score, ranking)
        return OperatingPoint.from_ranking(ranking, threshold)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the decision to a JSON file, which `Decision.load` reads.

        Parameters
        ----------
        path : str or path-like
            The file to create or overwrite.

        Raises
        ------
        OSError
            If the file cannot be written.
        """
        Path(path).write_bytes(self.to_json().encode())

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, task: str | None = None, repeat: object = None
    ) -> Decision:
        """Read a decision that `Decision.save` or the pipeline wrote.

        Parameters
        ----------
        path : str or path-like
            The JSON file.
        task : str, optional
            The task, if the file has one decision per task.
        repeat : object, optional
            The repeat, if the file has one decision per repeat.

        Returns
        -------
        Decision
            The stored decision.

        Raises
        ------
        InputError
            If the file is not a valid decision file, or has no decision for `task` and `repeat`.
        OSError
            If the file cannot be read.

        Examples
        --------
        >>> import tempfile, prledger
        >>> decision = prledger.choose_threshold([1, 0], [0.9, 0.1], "fixed", 0.5)
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     decision.save(f"{directory}/decision.json")
        ...     prledger.Decision.load(f"{directory}/decision.json") == decision
        True
        """
        group = task, None if repeat is None else str(repeat)
        return read_decisions(path).get_group_decision(group)

    @classmethod
    def from_request(
        cls,
        request: ThresholdRequest,
        ranking: Ranking | None,
        *,
        model: str,
        direction: Direction,
        positive: object,
        decimals: int | None = None,
        data_sha256: str | None = None,
    ) -> Decision:
        """Choose a threshold on `ranking`, which may be None only under "fixed" and "top_k"."""
        is_top_k = request.rule == "top_k"
        default_threshold = math.nan if is_top_k else request.target
        return cls(
            model=model,
            rule=request.rule,
            value=request.value,
            threshold=request.choose_threshold(ranking) if ranking else default_threshold,
            comparison=">=" if direction == "higher" else "<=",
            ties=request.ties if is_top_k else "include",
            direction=direction,
            positive=_convert_positive_labels(positive),
            decimals=decimals,
            data_sha256=data_sha256,
            level=request.level,
            weights=request.parameters,
        )

    def resolve_threshold(self, ranking: Ranking) -> float:
        """Return the frozen threshold, or under "top_k" the one that fits `ranking`."""
        if self.rule == "top_k":
            return ThresholdRequest(self.rule, self.value, self.ties).choose_threshold(ranking)
        return self.threshold

    def resolve_threshold_for_scores(self, scores: FloatArray) -> float:
        """Return the threshold for frozen `scores`, in which NaN marks an unscored row."""
        if self.rule != "top_k":
            return self.threshold
        filled_scores = rank_unscored_last(scores, self.direction)
        threshold = self.resolve_threshold(_rank_unlabelled_scores(filled_scores, self.direction))
        if threshold in filled_scores[np.isnan(scores)]:
            raise InputError(SELECTS_UNSCORED_MESSAGE)
        return threshold

    def select_scored(self, scores: FloatArray) -> BoolArray:
        """Classify frozen `scores`. An unscored row, which holds NaN, is never selected."""
        sign = get_direction_sign(self.direction)
        return sign * scores >= sign * self.resolve_threshold_for_scores(scores)

    def _resolve_threshold_for_input(self, score: ArrayLike, ranking: Ranking) -> float:
        """Return the threshold, converted like `score` if it is a value of its narrow float type.

        So a stored 0.10000000149011612 selects the float32 score 0.1, from which it was cast.
        """
        threshold, score_type = self.resolve_threshold(ranking), np.asarray(score).dtype.type
        if score_type not in NARROW_FLOAT_TYPES or self.decimals is not None:
            return threshold
        with np.errstate(over="ignore"):
            narrow_threshold = np.array(threshold, dtype=score_type)
        if float(narrow_threshold) != threshold:
            return threshold
        return float(convert_to_float64(narrow_threshold))

    def get_group_decision(self, group: GroupKey) -> Decision:
        """Return this decision, which applies to every task and repeat."""
        return self

    def to_json(self) -> str:
        """Return the text that `save` writes."""
        return serialize_record(_build_record(self))


@dataclass(frozen=True)
class GroupDecisions:
    """One model's decisions, each chosen on one task and repeat."""

    groups: dict[GroupKey, Decision]

    def get_group_decision(self, group: GroupKey) -> Decision:
        """Return the decision of `group`. One chosen without repeats applies to all its task."""
        task, _ = group
        if decision := self.groups.get(group) or self.groups.get((task, None)):
            return decision
        group_description = describe_group(group) or "all tasks and repeats at once"
        raise InputError(
            f"No threshold was chosen for {group_description}.\n"
            "Each task and repeat gets its own, from its rows in the validation set, "
            f"such as {describe_group(next(iter(self.groups)))}."
        )

    def to_json(self) -> str:
        """Return the text of the decision file."""
        records = {group: _build_record(decision) for group, decision in self.groups.items()}
        return serialize_group_records(records)


Decisions = Mapping[str, Decision | GroupDecisions]  # by model


def get_decision(decisions: Decisions, model: str, group: GroupKey) -> Decision:
    """Return the decision of `model` for one task and repeat."""
    return decisions[model].get_group_decision(group)


def _build_record(decision: Decision) -> DecisionRecord:
    """Convert `decision` to JSON types. JSON has no NaN, so that threshold becomes null."""
    threshold = None if math.isnan(decision.threshold) else decision.threshold
    return asdict(decision) | {"threshold": threshold}


def _parse_record(record: DecisionRecord) -> Decision:
    """Invert `_build_record`."""
    fields: DecisionRecord = record | {"weights": MetricParameters(**record["weights"])}
    fields["positive"] = _convert_positive_labels(fields["positive"])
    if fields["threshold"] is None:
        fields["threshold"] = math.nan
    return Decision(**fields)


def read_decisions(path: str | os.PathLike[str]) -> Decision | GroupDecisions:
    """Read one model's decision file. Raise InputError if it is invalid."""
    content = read_decision_file(path, _parse_record)
    return GroupDecisions(content) if isinstance(content, dict) else content
