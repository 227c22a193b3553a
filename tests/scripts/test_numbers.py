"""Reading a script's `numbers.csv` into the ledger."""

import numpy as np
import pandas as pd
import pytest

from prledger.auditing.ledger_entries import is_valid_display
from prledger.config.project import Config
from prledger.errors import InputError
from prledger.ledger.measures import MEASURES, Statistic, StatisticKey
from prledger.ledger.schema import Ledger
from prledger.scripts.numbers import read_script_numbers
from prledger.scripts.record import ScriptRecord
from prledger.scripts.statistics import collect_script_statistics

CONFIG = Config(
    datasets={"test": "test.csv", "external": "external.csv"},
    columns={"outcome": "y", "task": "task"},
    tasks=["AF", "1", "NA"],
    models={"cnn": {}, "cnn_big": {}, "n": {}},
    metrics={"pauc": {"metric": "partial_auroc", "max_fpr": 0.1}},
    scripts={"timing": "timing.py", "other": "other.R"},
)


def read_record(directory, text):
    (directory / "numbers.csv").write_text(text, encoding="utf-8")
    numbers = read_script_numbers("timing", CONFIG, directory)
    return ScriptRecord(script_sha256="", input_sha256=[], numbers=numbers)


def read_entries(directory, text):
    statistics = collect_script_statistics(CONFIG, {"timing": read_record(directory, text)})
    return Ledger.from_statistics(statistics, {key: key for key in CONFIG.models}, {}, "").by_id


def read_values(directory, text):
    return {name: entry.value for name, entry in read_entries(directory, text).items()}


@pytest.mark.parametrize(
    "text",
    [
        "measure,value,model\nminutes,1.5,cnn\nsites,3,\n",
        '"","measure","value","model"\n"1","minutes",1.5,"cnn"\n"2","sites",3,NA\n',
        '"";"measure";"value";"model"\n"1";"minutes";1,5;"cnn"\n"2";"sites";3;NA\n',
        '"measure","value","model"\n"1","minutes",1.5,"cnn"\n"2","sites",3,NA\n',
        ",measure,value,model,low,high\n0,minutes,1.5,cnn,,\n1,sites,3.0,,,\n",
        "\ufeffModel, Measure, Value\r\ncnn, minutes, 15e-1\r\nNone, sites, 3\r\n\r\n",
    ],
)
def test_the_layouts_of_r_and_pandas_give_the_same_numbers(tmp_path, text):
    assert read_values(tmp_path, text) == {"cnn_minutes": 1.5, "sites": 3}


def test_ids_are_composed_as_for_built_in_numbers(tmp_path):
    entries = read_entries(
        tmp_path,
        "measure,value,dataset,task,model,low,high,description\n"
        "minutes,2,external,AF,cnn,1,4,pCPU time per 1000 samples\n"
        "minutes,5,test,1.0,,,,\nminutes,6,,NA,,,,\n",
    )
    assert {name: entry.value for name, entry in entries.items()} == {
        "external.task=AF.cnn_minutes": 2,
        "external.task=AF.cnn_minutes_low": 1,
        "external.task=AF.cnn_minutes_high": 4,
        "task=1.minutes": 5,
        "task=NA.minutes": 6,
    }
    assert {(entry.check, entry.script) for entry in entries.values()} == {("script", "timing")}
    assert all(entry.about.measure in MEASURES for entry in entries.values())
    assert "pCPU time per 1000 samples" in entries["external.task=AF.cnn_minutes"].description


def test_repeats_get_their_mean_and_sample_sd(tmp_path):
    values = np.random.default_rng(1).normal(30, 5, 5)
    frame = pd.DataFrame({"measure": "minutes", "value": values, "repeat": np.arange(5.0)})
    assert read_values(tmp_path, frame.to_csv()) == pytest.approx(
        {f"repeat={index}.minutes": value for index, value in enumerate(values)}
        | {"minutes": values.mean(), "minutes_sd": values.std(ddof=1)}
    )
    assert "mean over 5 repeats" in read_entries(tmp_path, frame.to_csv())["minutes"].description


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("x,1200,,,", ["1200"]),
        ("x,12.5,,,cnn\nx,14,,,n", ["12.50", "14.00"]),
        ("x,0.71234,0.65,0.8,", ["0.712", "0.650", "0.800"]),
        ("x,0.5,0.5,0.5,", ["0.500"] * 3),
        ("x,0.5,1e-20,0.9,", ["0.500", "0.000", "0.900"]),
        ("x,0.50002,0.50001,0.50004,", ["0.50002", "0.50001", "0.50004"]),
        ("x,-0.000123,,,", ["-0.00012"]),
        ("x,3.2e-12,,,", ["3.20e-12"]),
    ],
)
def test_the_display_suits_the_scale(tmp_path, rows, expected):
    entries = read_entries(tmp_path, f"measure,value,low,high,model\n{rows}\n")
    assert [entry.display for entry in entries.values()] == expected


def test_the_audit_accepts_the_display_at_every_scale(tmp_path):
    rng = np.random.default_rng(2)
    scales = 10.0 ** rng.integers(-20, 20, (300, 1))
    values = np.sort(rng.normal(size=(300, 3)) * scales * 10.0 ** rng.integers(-4, 1, (300, 3)))
    frame = pd.DataFrame(values, columns=["low", "value", "high"])
    frame["measure"] = [f"x{index}" for index in frame.index]
    assert all(map(is_valid_display, read_entries(tmp_path, frame.to_csv()).values()))


@pytest.mark.parametrize(
    "measure", ["logrank_p", "c_index", "harrell_c", "age_sd", "memory_max", "apache", "n_params"]
)
def test_an_ordinary_measure_is_accepted(tmp_path, measure):
    assert read_values(tmp_path, f"measure,value\n{measure},1\n") == {measure: 1}


@pytest.mark.parametrize(
    "row",
    [
        *("ap,", "AUROC,cnn", "sensitivity,", "average-precision,", "n_test,", "pauc,cnn"),
        *("cnn_ap,", "ap_low,cnn", "ap_macro_sd,", "pauc_macro,", "cnn_minus_n_ap_p,"),
        *("big_ap,cnn", "minus_n_ap,cnn", "positive,n", "reference_recall,cnn"),
    ],
)
def test_a_measure_that_reads_as_a_built_in_one_is_rejected(tmp_path, row):
    with pytest.raises(InputError, match=r"line 2: .* built-in measure"):
        read_record(tmp_path, f"measure,model,value\n{row},1\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("measure,value\n", "no data rows"),
        ("measure,estimate\nx,1\n", 'no column "value"'),
        ("measure,value,lower\nx,1,0\n", '"lower" is not a known column. Did you mean "low"'),
        ("measure,value\nx,1\ny,1,2,3\nz,1\n", "line 3"),
        ("measure,value\nx,1\ny,NA\n", "line 3: .* not a finite number"),
        ("measure,value\nx,inf\n", "line 2: .* not a finite number"),
        ("measure,value\nx,1e999\n", "line 2: .* not a finite number"),
        ("measure,value\nx,\n", "line 2: an empty cell"),
        ('measure,value\nx,"1,200"\n', "line 2: .* not a finite number"),
        ("measure,value\n,1\n", "line 2: the measure is missing"),
        ("measure,value\nexternal.x,1\n", "line 2: .* cannot be part of an id"),
        ("measure,value,model\nx,1,cnm\n", 'line 2: the model "cnm" .* Did you mean "cnn"'),
        ("measure,value,task\nx,1,VT\n", 'line 2: the task "VT"'),
        ("measure,value,dataset\nx,1,training\n", 'line 2: the dataset "training"'),
        ("measure,value,low,high\nx,1,2,0\n", r"line 2: low \(2\) is greater"),
        ("measure,value,low\nx,1,0\n", "line 2: it has only one of low and high"),
        ("measure,value\nx,1\ny,1\nx,1\n", 'line 4: the id "x" is a duplicate of one from line 2'),
        ("measure,value,model\nx,1,cnn\ncnn_x,1,\n", 'line 3: the id "cnn_x"'),
        ("measure,value,low,high\nx,1,0,2\nx_low,0,,\n", 'line 3: the id "x_low"'),
        ("measure,value,repeat\nx,1,1\nx,2,\n", "(?s)line 3: .*over repeats are computed"),
    ],
)
def test_an_invalid_file_names_the_script_the_line_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as error:
        read_record(tmp_path, text)
    assert str(error.value).startswith("scripts.timing (timing.py): ")


def test_an_id_of_another_script_or_of_a_coefficient_is_rejected(tmp_path):
    record = read_record(tmp_path, "measure,value\ncnn_coef_age,1\n")
    with pytest.raises(InputError, match=r"scripts\.other .* from scripts\.timing"):
        collect_script_statistics(CONFIG, {"timing": record, "other": record})
    coefficient = Statistic(StatisticKey("coef", None, "cnn", term="age"), 0.1)
    with pytest.raises(InputError, match="from prledger itself"):
        collect_script_statistics(CONFIG, {"timing": record}, [coefficient])
