"""RDS files, as R itself writes them."""

import shutil
import subprocess

import pytest

from prledger import InputError
from prledger.io.formats.detection import read_table

pytestmark = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

SCRIPT = r"""
frame <- data.frame(
  real = c(0.7, NA, 0.1), integer = c(5L, NA, -2L), sequence = 1:3, logical = c(TRUE, NA, FALSE),
  factor = factor(c("1", NA, "0"), c("1", "0")), text = c("Gen\u00e8ve", NA, "NA"),
  deferred = as.character(c(1L, NA, 3L)), deferred_real = as.character(c(1.5, NA, 3)),
  date = as.Date(c("2020-02-29", NA, "1969-12-31"))
)
frame$latin1 <- iconv(frame$text, "UTF-8", "latin1")
frame$big <- structure(c(5e-324, -1 / Inf, 1e-323), class = "integer64")
frame$labelled <- structure(c(1, 9, 2), labels = c(Yes = 1, No = 2), na_values = 9)
frame$matrix <- matrix(1:6, 3)
frame$duration <- as.difftime(1:3, units = "weeks")
saveRDS(frame, "default.rds")
saveRDS(frame, "xz.rds", compress = "xz")
saveRDS(frame, "version2.rds", version = 2, compress = FALSE)
rownames(frame) <- c("a", "b", "c")
saveRDS(structure(frame, class = c("tbl_df", "tbl", "data.frame")), "tibble.rds")
saveRDS(list(test = frame), "list.rds")
connection <- file("appended.rds", "wb")
for (index in 1:2) saveRDS(frame, connection)
close(connection)
"""
EXPECTED_COLUMNS = {
    "real": [0.7, None, 0.1],
    "integer": [5, None, -2],
    "sequence": [1, 2, 3],
    "logical": ["True", None, "False"],
    "factor": ["1", None, "0"],
    "text": ["Genève", None, "NA"],
    "latin1": ["Genève", None, "NA"],
    "deferred": ["1", None, "3"],
    "deferred_real": ["1.5", None, "3"],
    "date": ["2020-02-29", None, "1969-12-31"],
    "big": [1, None, 2],
    "labelled": [1, None, 2],
}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("rds")
    (directory / "write.R").write_text(SCRIPT)
    subprocess.run(["Rscript", "write.R"], cwd=directory, check=True)
    return directory


@pytest.mark.parametrize("name", ["default", "xz", "version2", "tibble"])
def test_each_column_type_keeps_its_values_and_its_nas(directory, name):
    table = read_table(directory / f"{name}.rds", list(EXPECTED_COLUMNS))
    assert {key: values.to_pylist() for key, values in table.columns.items()} == EXPECTED_COLUMNS
    assert table.labels == {"labelled": {"1": "Yes", "2": "No"}}


@pytest.mark.parametrize(
    ("name", "column", "expected_text"),
    [
        ("default", "matrix", "lists or records"),
        ("default", "duration", "durations"),
        ("list", "real", "no data frame"),
        ("appended", "real", "not a readable RDS"),
    ],
)
def test_what_is_not_one_table_of_values_is_rejected(directory, name, column, expected_text):
    with pytest.raises(InputError, match=expected_text):
        read_table(directory / f"{name}.rds", [column]).get_column(column)
