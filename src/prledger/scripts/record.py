"""What one run of a script read and produced, as `outputs/scripts/KEY.json` stores it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from prledger.io.files import JsonRecord
from prledger.ledger.measures import SCRIPT_MEASURE, StatisticKey


class ScriptNumber(BaseModel):
    """One row of a script's `numbers.csv`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    measure: str
    value: int | float
    dataset: str = "test"
    task: str | None = None
    repeat: str | None = None
    model: str | None = None
    low: int | float | None = None
    high: int | float | None = None
    description: str | None = None

    @property
    def key(self) -> StatisticKey:
        """The key of `value` in the ledger."""
        return StatisticKey(
            SCRIPT_MEASURE,
            self.dataset,
            self.model,
            task=self.task,
            repeat=self.repeat,
            metric_name=self.measure,
        )


class ScriptRecord(JsonRecord):
    """The numbers of a script, and the digests of the files that produced them.

    Attributes
    ----------
    input_sha256
        The digest of each input, in the order of the script's `inputs`.
    """

    format: Literal["prledger/script/1"] = Field("prledger/script/1", alias="schema")
    script_sha256: str
    input_sha256: list[str]
    numbers: list[ScriptNumber]
