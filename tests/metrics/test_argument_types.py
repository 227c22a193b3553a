"""An argument of the wrong type raises an InputError that names it."""

import numpy as np
import pytest

import prledger

PARAMETERS = {
    prledger.metric_table: "metrics at beta cost_fp cost_fn direction sample_weight",
    prledger.best_cutoff: "metric beta cost_fp cost_fn",
    prledger.choose_threshold: "value level beta cost_fp cost_fn",
    prledger.bootstrap: "replicates seed threads progress cluster",
    prledger.roc_curve: "direction sample_weight",
}


@pytest.mark.parametrize("value", [object(), [[{}]]])
@pytest.mark.parametrize(
    ("function", "name"),
    [(function, name) for function, names in PARAMETERS.items() for name in names.split()],
)
def test_argument_of_a_wrong_type_is_named(function, name, value):
    with pytest.raises(prledger.InputError, match=name):
        function([0, 1], [0.1, 0.9], **{name: value})


def test_numpy_scalars_are_numbers():
    decision = prledger.choose_threshold([0, 1], [0.1, 0.9], "fixed", np.array(0.7, np.float32))
    assert decision.threshold == 0.7
    drawn = prledger.bootstrap([0, 1], [0.1, 0.9], np.int64(3), np.int32(1))
    assert len(drawn.ap["score"]) == 3
