"""Convert the numbers of scripts to statistics for the ledger."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from prledger.analysis.aggregate import Aggregate
from prledger.config.project import Config
from prledger.errors import InputError, quote_value
from prledger.ledger.measures import Statistic, StatisticKey
from prledger.scripts.execution import describe_script
from prledger.scripts.record import ScriptNumber, ScriptRecord


def _iter_mean_and_sd(key: StatisticKey, repeats: Sequence[ScriptNumber]) -> Iterator[Statistic]:
    """Yield the mean and SD of `repeats`, with their description if they all have the same.

    The mean's description counts the repeats, since a script may cover fewer than the data has.
    """
    aggregate = Aggregate.from_values([number.value for number in repeats], "repeat", "")
    descriptions = {number.description for number in repeats}
    description = descriptions.pop() if len(descriptions) == 1 else None
    count = f"{len(repeats)} repeats" if len(repeats) > 1 else "1 repeat"
    mean_description = f"mean over {count} of the {description or 'value'}"
    yield Statistic(key, aggregate.mean, description=mean_description)
    sd, reason = (None, aggregate.reason) if aggregate.reason else (aggregate.sd, None)
    yield Statistic(key.with_fields(part="sd"), sd, reason, description=description)


def iter_statistics(numbers: Sequence[ScriptNumber]) -> Iterator[tuple[int, Statistic]]:
    """Yield each value and limit, then each mean and SD over repeats, after its row's index."""
    repeat_indices: dict[StatisticKey, list[int]] = {}
    for index, number in enumerate(numbers):
        for part, value in ((None, number.value), ("low", number.low), ("high", number.high)):
            if value is not None:
                key = number.key.with_fields(part=part)
                yield index, Statistic(key, value, description=number.description)
        if number.repeat is not None:
            repeat_indices.setdefault(number.key.with_fields(repeat=None), []).append(index)
    for key, indices in repeat_indices.items():
        for statistic in _iter_mean_and_sd(key, [numbers[index] for index in indices]):
            yield indices[0], statistic


def collect_script_statistics(
    config: Config, records: Mapping[str, ScriptRecord], built_in: Iterable[Statistic] = ()
) -> list[Statistic]:
    """Return the statistics of every script in `records`.

    Raises
    ------
    InputError
        If one has the id of another script's number, or of one of the `built_in` statistics.
    """
    if not records:
        return []
    owners = {statistic.key.id: "prledger itself" for statistic in built_in}
    statistics = []
    for key, record in records.items():
        name = describe_script(key, config.scripts[key])
        for _, statistic in iter_statistics(record.numbers):
            entry_id = statistic.key.id
            if entry_id in owners:
                raise InputError(
                    f"{name}: the id {quote_value(entry_id)} is a duplicate of one from "
                    f"{owners[entry_id]}.\nRename the measure."
                )
            owners[entry_id] = name
            statistics.append(replace(statistic, script=key))
    return statistics
