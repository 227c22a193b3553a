import pytest

from prledger.errors import InputError
from tests.support.cohorts import collect_values, make_patients

GRADES = ["1/2", "3", "4", "5/6"] * 50


def test_error_for_partly_numeric_levels_names_the_setting_that_resolves_it(tmp_path):
    files, table = {"test.csv": make_patients().assign(grade=GRADES)}, {"columns": ["grade"]}
    with pytest.raises(InputError, match=r"(?s)is not a number.*`columns\.categorical`"):
        collect_values(tmp_path, files, cohort_table=table)
    columns = {"outcome": "y", "id": "id", "categorical": ["grade"]}
    values = collect_values(tmp_path, files, cohort_table=table, columns=columns)
    assert values["column=grade.level=3.n"] == 50


def test_error_for_a_score_does_not_suggest_levels(tmp_path):
    files = {"test.csv": make_patients().assign(s=GRADES)}
    with pytest.raises(InputError, match="is not a number") as error:
        collect_values(tmp_path, files, cohort_table={"columns": ["age"]})
    assert "categorical" not in str(error.value)
