"""The audit requires the warnings that the ledger calls for."""

import pandas as pd

from prledger.documents import summary
from tests.support.projects import MINIMAL_CONFIG, run_cli, write_project


def test_a_report_without_a_required_warning_is_not_published(tmp_path, monkeypatch):
    rows = pd.DataFrame({"y": [1, 1, 1, 0, 0, 0, 0, 0], "s": [9, 7, 4, 8, 5, 3, 2, 1]})
    write_project(tmp_path, MINIMAL_CONFIG, {"test.csv": rows})
    monkeypatch.setattr(summary, "iter_notices", lambda *_: [])

    result = run_cli("run", tmp_path, "--cores", 1)

    assert result.status == 1
    assert 'n_positive: expected the caveat "few_positives"' in result.stdout + result.stderr
    assert not (tmp_path / "outputs/report.html").exists()
