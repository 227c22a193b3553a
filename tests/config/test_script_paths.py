"""A bundle records a script's paths within the project, and no directory outside it."""

import pytest

from prledger.config.script_paths import share_script_paths


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("logs/times.csv", "logs/times.csv"),
        ("./logs\\times.csv", "logs/times.csv"),
        ("/home/ann/times.csv", "outside-the-project/1/times.csv"),
        ("C:\\Users\\ann\\times.csv", "outside-the-project/1/times.csv"),
        ("\\\\server\\ann\\times.csv", "outside-the-project/1/times.csv"),
        ("logs/../../ann/times.csv", "outside-the-project/1/times.csv"),
        ("..", "outside-the-project/1/directory"),
    ],
)
def test_only_a_path_within_the_project_keeps_its_directories(path, expected):
    settings = share_script_paths({"script": "a.py", "inputs": [path]})
    assert settings == {"script": "a.py", "inputs": [expected]} == share_script_paths(settings)
