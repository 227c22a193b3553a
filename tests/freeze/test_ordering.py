"""Hashing and ordering rows."""

import numpy as np

from prledger.freeze.ordering import hash_rows, order_by_hash
from prledger.metrics.parallel import MIN_ROWS_PER_THREAD


def test_rows_are_ordered_by_their_hashes_even_when_those_are_equal_or_close():
    rng = np.random.default_rng(0)
    uniform = rng.integers(0, 2**64, 3000, dtype=np.uint64) & ~np.uint64(3)
    extremes = np.array([0, 4, 2**64 - 4], dtype=np.uint64)
    hashes = rng.permutation(np.r_[uniform, uniform, uniform ^ np.uint64(4), extremes])
    expected = sorted(range(len(hashes)), key=hashes.tolist().__getitem__)
    assert order_by_hash(hashes).tolist() == expected


def test_a_zero_hashes_to_the_first_output_of_splitmix64_in_every_chunk():
    assert set(hash_rows([np.zeros(2 * MIN_ROWS_PER_THREAD + 1)]).tolist()) == {0xE220A8397B1DCDAF}
