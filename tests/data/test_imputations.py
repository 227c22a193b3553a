"""The loader reads the long formats of imputation software."""

import pytest

from prledger import InputError
from prledger.config.project import Config
from prledger.data.loader import load_dataset
from tests.support.imputations import prepend_original_rows, simulate_imputations

ROWS = simulate_imputations(3)


def load_rows(directory, rows, columns, name="test", **settings):
    rows.to_csv(directory / "rows.csv", index=False)
    defaults = {"datasets": {"test": "rows.csv"}, "models": {"a": {}}}
    config = Config.model_validate(defaults | settings | {"columns": {"outcome": "y"} | columns})
    return load_dataset(config, name, config.datasets[name], directory)


@pytest.mark.parametrize("column", [".imp", "_mi_m", "_Imputation_", "Imputation_", "draw"])
@pytest.mark.parametrize("id_setting", [{"id": ".id"}, {}])
def test_the_original_data_is_not_an_imputation(tmp_path, column, id_setting):
    rows = prepend_original_rows(ROWS).rename(columns={".imp": column})
    loaded = load_rows(tmp_path, rows, {"imputation": column} | id_setting)
    assert loaded.table.repeat_names == ["1", "2", "3"]
    assert (loaded.rows_read, loaded.rows_dropped) == (150, 0)
    assert any("150 rows numbered 0" in note for note in loaded.notes)


def test_imputations_may_be_numbered_from_zero(tmp_path):
    rows = ROWS.assign(draw=ROWS[".imp"] - 1).drop(columns=".imp")
    assert load_rows(tmp_path, rows, {"imputation": "draw"}).table.repeat_names == ["0", "1", "2"]


def test_imputations_that_list_only_incomplete_subjects_are_rejected(tmp_path):
    rows = prepend_original_rows(ROWS)
    rows = rows[(rows[".imp"] == 0) | (rows[".id"] % 4 == 0)].rename(columns={".imp": "_mi_m"})
    with pytest.raises(InputError, match="mi convert flong"):
        load_rows(tmp_path, rows, {"imputation": "_mi_m", "id": ".id"})


@pytest.mark.parametrize("columns", [{"repeat": ".imp", "id": ".id"}, {"id": ".id"}, {}])
def test_imputations_must_be_declared_as_such(tmp_path, columns):
    with pytest.raises(InputError, match=r"columns\.imputation"):
        load_rows(tmp_path, ROWS, columns)


def test_a_placeholder_can_number_the_imputations(tmp_path):
    rows = ROWS.pivot(index=[".id", "y"], columns=".imp", values="a").add_prefix("imp")
    rows, models = rows.reset_index(), {"a": {"column": "imp{repeat}"}}
    with pytest.raises(InputError, match=r"columns\.imputation"):
        load_rows(tmp_path, rows, {}, models=models)
    loaded = load_rows(tmp_path, rows, {"imputation": "{repeat}"}, models=models)
    assert loaded.table.repeat_names == ["1", "2", "3"]


def test_a_single_imputation_is_rejected(tmp_path):
    with pytest.raises(InputError, match="need at least two"):
        load_rows(tmp_path, prepend_original_rows(ROWS[:150]), {"imputation": ".imp"})


def test_a_model_needs_scores_in_every_imputation(tmp_path):
    rows = ROWS.assign(a=ROWS.a.where(ROWS[".imp"] != 2))
    with pytest.raises(InputError, match='model a has no scores in the imputation "2"'):
        load_rows(
            tmp_path, rows, {"imputation": ".imp"}, models={"a": {}, "b": {}}, missing="rank_last"
        )


def test_a_data_set_may_lack_the_column_only_beside_another(tmp_path):
    rows, columns = ROWS[:150].drop(columns=".imp"), {"imputation": ".imp"}
    datasets = {"test": "rows.csv", "external": "imputed.csv"}
    assert load_rows(tmp_path, rows, columns, datasets=datasets).table.repeat_names == [None]
    with pytest.raises(InputError, match=r'"\.imp"'):
        load_rows(tmp_path, rows, columns)


def test_no_model_is_fitted_to_imputations(tmp_path):
    datasets, models = {"training": "rows.csv", "test": "t.csv"}, {"m": {"features": ["a"]}}
    with pytest.raises(InputError, match="cannot be fitted to imputations"):
        load_rows(
            tmp_path, ROWS, {"imputation": ".imp"}, "training", datasets=datasets, models=models
        )
