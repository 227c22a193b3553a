"""Parse the source columns that supply a data set's fields."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from prledger.config.project import Config
from prledger.data.categories import Categorical, normalize_level, parse_categorical
from prledger.data.design import reject_negative_values
from prledger.data.fields import DESIGN_ROLES, OUTCOME, Field, get_column_template
from prledger.data.joining import DROP_REMEDY
from prledger.data.membership import Supplier
from prledger.data.missing_codes import (
    describe_suspect_labels,
    describe_suspect_numbers,
    mask_coded_levels,
    mask_coded_numbers,
    mask_coded_text,
    reject_suspect_codes,
)
from prledger.data.numbers import parse_numbers
from prledger.data.outcome_coding import parse_outcome
from prledger.data.source_files import SourceFile
from prledger.data.transforms import list_other_logit_columns, transform_scores
from prledger.io.formats.header import build_missing_column_error
from prledger.io.table import SourceColumn
from prledger.metrics.arrays import BoolArray, IntArray
from prledger.metrics.labels import get_label_class
from prledger.migrations.conventions import PublicationConventions

FieldValues = NDArray[Any]  # floats with NaN for a missing value, or level codes with -1

CATEGORICAL_REMEDY = " If the values are levels, list the column in `columns.categorical`."


def find_missing_values(values: FieldValues) -> BoolArray:
    """Mark the missing values."""
    is_missing: BoolArray = np.isnan(values) if values.dtype.kind == "f" else values < 0
    return is_missing


class _ParseRequest(NamedTuple):
    """A source column and how to parse it. `template` is the name that `missing_codes` uses."""

    file: SourceFile
    column_name: str
    template: str
    kind: Literal["number", "outcome", "level"]


@dataclass(frozen=True)
class _ParsedColumn:
    """A source column with its missing codes masked, its values, and the names of any levels."""

    source: SourceColumn
    values: FieldValues
    level_names: list[str]


class ColumnParser:
    """Parses each source column once, and gives a field's levels the same codes in every file.

    Attributes
    ----------
    level_names
        The name of each code, for every field that is not numeric.
    """

    def __init__(
        self,
        config: Config,
        decimal: str | None,
        categorical_features: Collection[str],
        conventions: PublicationConventions,
        categorical_characteristics: Collection[Field] = (),
    ) -> None:
        """Create a parser that reads features and characteristics as numbers, unless listed."""
        self.level_names: dict[Field, list[str]] = {}
        self._config = config
        self._conventions = conventions
        self._decimal = decimal
        self._categorical_features = categorical_features
        self._categorical_characteristics = categorical_characteristics
        self._columns: dict[_ParseRequest, _ParsedColumn] = {}
        self._values: dict[Field, dict[_ParseRequest, FieldValues]] = {}

    def is_numeric(self, field: Field) -> bool:
        """Return whether the values of `field` are floats, as opposed to level codes."""
        if field.role == "characteristic":
            return field not in self._categorical_characteristics
        if field.role == "feature":
            return field.name not in self._categorical_features
        return field.role in ("score", *DESIGN_ROLES)

    def parse_columns(self, suppliers: Iterable[Supplier]) -> None:
        """Parse and validate the columns of `suppliers`. A level is named by the first of them."""
        requests_by_field: dict[Field, dict[_ParseRequest, None]] = defaultdict(dict)
        logit_requests: list[_ParseRequest] = []
        for supplier in suppliers:
            requests_by_field[supplier.binding.field][self._build_request(supplier)] = None
            logit_requests += self._list_logit_requests(supplier)
        requests = dict.fromkeys(chain(*requests_by_field.values(), logit_requests))
        with ThreadPoolExecutor(2) as pool:
            self._columns = dict(zip(requests, pool.map(self._parse_column, requests), strict=True))
        for field, field_requests in requests_by_field.items():
            columns = [self._columns[request] for request in field_requests]
            if field.role in DESIGN_ROLES:
                for column in columns:
                    reject_negative_values(field.role, column.source, column.values)
            values = [column.values for column in columns]
            if not self.is_numeric(field):
                self.level_names[field], values = self._merge_levels(field, columns)
            self._values[field] = dict(zip(field_requests, values, strict=True))
        reject_suspect_codes(self._describe_suspect_codes())

    def get_source_column(self, supplier: Supplier) -> SourceColumn:
        """Return the whole source column of `supplier`, for error messages."""
        return self._columns[self._build_request(supplier)].source

    def list_source_columns(self, field: Field) -> list[SourceColumn]:
        """Return the source columns that supply `field`."""
        return [self._columns[request].source for request in self._values[field]]

    def iter_file_columns(self, field: Field) -> Iterator[tuple[SourceFile, str, FieldValues]]:
        """Yield the file, name and unconverted values of each column that supplies `field`."""
        for request, values in self._values[field].items():
            yield request.file, request.column_name, values

    def select_values(self, supplier: Supplier) -> FieldValues:
        """Return the values in the rows of the supplier's block, with risks on the scale 0 to 1."""
        block, field = supplier.block, supplier.binding.field
        request = self._build_request(supplier)
        values = block.select_values(self._values[field][request])
        if field.role != "score":
            return values
        model = self._config.models[field.name]
        logit_columns = [self._columns[other] for other in self._list_logit_requests(supplier)]
        other_logits = [block.select_values(column.values) for column in logit_columns]
        for column, logits in zip(logit_columns, other_logits, strict=True):
            rows = block.rows[np.isnan(logits) & ~np.isnan(values)]
            if len(rows) and self._config.missing == "error":
                raise column.source.build_error(np.sort(rows), "is a missing value", DROP_REMEDY)
        source = self._columns[request].source
        return transform_scores(model, source, values, block.rows, other_logits)

    def locate_level(self, field: Field, name: str) -> str:
        """Return the file, line and column in which a level of `field` first occurs."""
        code = self.level_names[field].index(name)
        return next(
            self._columns[request].source.describe_location(int(np.argmax(codes == code)))
            for request, codes in self._values[field].items()
            if (codes == code).any()
        )

    def _build_request(self, supplier: Supplier) -> _ParseRequest:
        field, column_name = supplier.binding.field, supplier.binding.column_name
        template = get_column_template(self._config, field)
        kind: Literal["number", "outcome", "level"] = "outcome" if field == OUTCOME else "level"
        if self.is_numeric(field):
            kind = "number"
        return _ParseRequest(supplier.block.file, column_name, template, kind)

    def _list_logit_requests(self, supplier: Supplier) -> list[_ParseRequest]:
        """Return requests for the other columns of a softmax, which share the score's codes."""
        file = supplier.block.file
        names = list_other_logit_columns(self._config, supplier.binding, file.location.levels)
        for name in names:
            if name not in file.table.columns:
                raise build_missing_column_error(name, file.table.header, file.table.name)
        return [self._build_request(supplier)._replace(column_name=name) for name in names]

    def _parse_column(self, request: _ParseRequest) -> _ParsedColumn:
        config = self._config
        codes = config.get_missing_codes(request.template) or []
        source = mask_coded_text(request.file.table.get_column(request.column_name), codes)
        if request.kind == "number":
            features = (name for model in config.models.values() for name in model.features)
            may_be_categorical = request.column_name in {*features, *config.cohort_columns}
            remedy = CATEGORICAL_REMEDY if may_be_categorical else ""
            numbers = mask_coded_numbers(parse_numbers(source, self._decimal, remedy), codes)
            return _ParsedColumn(source, numbers, [])
        if request.kind == "outcome":
            source, levels = parse_outcome(config, source, codes)
        else:
            levels = mask_coded_levels(parse_categorical(source, config.letter_case), codes)
        return _ParsedColumn(source, levels.codes, levels.names)

    def _merge_levels(
        self, field: Field, columns: list[_ParsedColumn]
    ) -> tuple[list[str], list[IntArray]]:
        """Return the levels of all `columns`, and each column's codes into them."""
        if len(columns) == 1 and field != OUTCOME:
            return columns[0].level_names, [columns[0].values]
        letter_case = self._config.letter_case
        codes_by_key: dict[object, int] = {}
        names: list[str] = []
        merged_codes = []
        for column in columns:
            lookup = []
            for name in column.level_names:
                key = (
                    get_label_class(name)
                    if field == OUTCOME
                    else normalize_level(name, letter_case)
                )
                lookup.append(codes_by_key.setdefault(key, len(names)))
                if len(codes_by_key) > len(names):
                    names.append(name)
            is_identity = lookup == list(range(len(lookup)))
            merged_codes.append(
                column.values if is_identity else np.array([*lookup, -1], np.int32)[column.values]
            )
        return names, merged_codes

    def _describe_suspect_codes(self) -> Iterator[str]:
        """Yield a message for each likely missing code in a column that declares none."""
        config = self._config
        for request, column in self._columns.items():
            if config.get_missing_codes(request.template) is not None:
                continue
            if request.kind == "number":
                yield from describe_suspect_numbers(
                    column.source,
                    column.values,
                    checks_labels=self._conventions.rejects_ambiguous_sources,
                )
            elif request.kind == "outcome" and config.one_vs_rest and not config.negative:
                labels = Categorical(column.values, column.level_names)
                yield from describe_suspect_labels(column.source, labels, config.positive_labels)
