"""Time a function. The peers' environment imports this too, so it has no dependencies."""

import time

MAX_CALL_COUNT = 30
SINGLE_CALL_SECONDS = 2  # a function that is slower than this is called only once


def time_function(function, budget_seconds=1.0):
    """Return the shortest time of as many calls as fit in `budget_seconds`, and the result."""
    durations = []
    while True:
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
        needs_second_call = len(durations) == 1 and durations[0] < SINGLE_CALL_SECONDS
        is_within_budget = sum(durations) < budget_seconds and len(durations) < MAX_CALL_COUNT
        if not (needs_second_call or is_within_budget):
            return min(durations), result
