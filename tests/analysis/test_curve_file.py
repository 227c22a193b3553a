"""Which points a benchmark's `curves.csv` has."""

from prledger.freeze import curve_rows


def test_subsampled_curves_keep_both_ends():
    assert curve_rows.select_curve_points(2000, 5000)[[0, 1, -1]].tolist() == [0, 40, 1999]
    assert len(curve_rows.select_curve_points(2000, 5000)) == 50
