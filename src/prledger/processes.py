"""Run CPU-bound Python code in a shared pool of worker processes.

Functions sent to the pool must not write files, because a worker can outlive a killed run by up
to `PARENT_POLL_SECONDS`.
"""

import atexit
import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

MIN_PARALLEL_ITEMS = 3  # starting a worker takes about as long as drawing two figures
MAX_PROCESSES = 8  # each holds its own matplotlib and images, about 200 MB
IDLE_TIMEOUT_SECONDS = 20
PARENT_POLL_SECONDS = 0.5
GC_THRESHOLDS = (100_000, 30)  # allocations per collection, and collections per deeper one
THREAD_SWITCH_SECONDS = 0.001

# At most one executor, keyed by its worker count. loky's `get_reusable_executor` is thread-local,
# so Snakemake's jobs, which run in separate threads, could not share it.
_executors: dict[int, Any] = {}
_executors_lock = threading.Lock()
if hasattr(os, "register_at_fork"):  # a forked child lacks the executor's manager thread
    os.register_at_fork(after_in_child=_executors.clear)


@cache
def get_available_cpu_count() -> int:
    """Return the number of CPUs that this process may use, which a container can limit."""
    from loky import cpu_count

    return int(cpu_count())


@contextmanager
def set_environment_variable(name: str, value: str) -> Iterator[None]:
    """Set an environment variable within a block, for a library that has no equivalent argument."""
    previous_value = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if previous_value is None:
            del os.environ[name]
        else:
            os.environ[name] = previous_value


def tune_interpreter() -> None:
    """Configure the garbage collector and the GIL. Call it only in a process that prledger owns."""
    # A large ledger is a million acyclic objects, which the default threshold scans repeatedly.
    gc.set_threshold(*GC_THRESHOLDS)
    atexit.register(gc.freeze)  # otherwise the exit scans every object of every library
    # A worker waits while its result is read, and each 64 KiB of that read waits for the GIL.
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)


def _exit_with_parent(parent_pid: int) -> None:
    """Terminate this worker as soon as its parent process has exited."""
    while os.getppid() == parent_pid:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)


def _initialize_worker(parent_pid: int) -> None:
    """Leave Ctrl-C to the parent process, and tie this worker's lifetime to it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_interpreter()
    if os.name == "posix":  # elsewhere getppid never changes, and the idle timeout ends the worker
        threading.Thread(target=_exit_with_parent, args=[parent_pid], daemon=True).start()


def _import_modules(module_names: Sequence[str]) -> None:
    for module_name in module_names:
        import_module(module_name)


def _count_workers(core_count: int) -> int:
    """Return the pool size for `core_count` cores, of which the calling process uses one."""
    return max(min(core_count, MAX_PROCESSES) - 1, 1)


def _choose_worker_count(item_count: int, core_count: int) -> int:
    """Return the number of workers for `item_count` items. With 0, the caller does them all.

    A running pool costs nothing to start, so it takes even a single item.
    """
    if core_count < 2 or not item_count:
        return 0
    required_count = 0
    if item_count >= MIN_PARALLEL_ITEMS:
        required_count = _count_workers(min(core_count, item_count))
    return max(required_count, min(max(_executors, default=0), _count_workers(core_count)))


def _get_executor(worker_count: int) -> Executor:
    """Return the shared executor, starting it unless one of at least this size is running.

    PYTHONSAFEPATH stops the workers from importing from the current directory, which in an audit
    holds untrusted files.
    """
    from loky import ProcessPoolExecutor

    with _executors_lock:
        if worker_count > max(_executors, default=0):
            if _executors:
                _executors.popitem()[1].shutdown()
            # loky restarts a worker that grows by 300 MB, which is normal here and loses no task.
            warnings.filterwarnings("ignore", "A worker (stopped|was restarted)", module="loky")
            # loky's resource trackers start with the executor, and ignore its `env`.
            with set_environment_variable("PYTHONSAFEPATH", "1"):
                _executors[worker_count] = ProcessPoolExecutor(
                    worker_count,
                    timeout=IDLE_TIMEOUT_SECONDS,
                    initializer=_initialize_worker,
                    initargs=(os.getpid(),),
                    env={"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"},
                )
                _executors[worker_count].submit(_import_modules, ())  # spawns the workers
        executor: Executor = _executors[max(_executors)]
    return executor


@contextmanager
def _discard_broken_executor() -> Iterator[None]:
    """Stop the pool if a worker dies within the block, so that the next call starts a new one."""
    try:
        yield
    except BrokenExecutor:
        stop_workers()
        raise


def preload_workers(*module_names: str, core_count: int) -> None:
    """Start the pool for `core_count` cores, and import modules in it in the background."""
    worker_count = _count_workers(core_count)
    with _discard_broken_executor():
        for _ in range(worker_count):
            _get_executor(worker_count).submit(_import_modules, module_names)


def start_in_worker[Item, Result](
    function: Callable[[Item], Result], item: Item
) -> Callable[[], Result]:
    """Submit `function(item)` to the pool, and return a function that waits for its result.

    If no pool is running, the returned function computes the result in this process.
    """
    executor: Executor | None = next(iter(_executors.values()), None)
    if executor is None:
        return partial(function, item)
    with _discard_broken_executor():
        future = executor.submit(function, item)
    return _discard_broken_executor()(future.result)


def run_in_worker[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    """Return `function(item)`, computed in the pool if it is running and otherwise in this process.

    Using the pool leaves the GIL to this process's other threads.
    """
    return start_in_worker(function, item)()


def map_in_processes[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    core_count: int,
    estimate_cost: Callable[[Item], float] = lambda _: 1,
) -> Iterator[Result]:
    """Apply `function` to each item on up to `core_count` cores, and yield the results in order.

    The workers start at once. The calling process, which is one of the `core_count`, computes
    the items that are still unassigned when the first result is requested. `Executor.map` would
    leave it idle, and need one more worker with its start-up cost. The items with the highest
    `estimate_cost` are assigned first, so that the processes finish at about the same time.
    """
    worker_count = _choose_worker_count(len(items), core_count)
    if not worker_count:
        return map(function, items)
    executor = _get_executor(worker_count)
    costs = list(map(estimate_cost, items))
    unassigned_indices = deque(sorted(range(len(items)), key=lambda index: -costs[index]))
    futures: dict[int, Future[Result]] = {}
    assignment_lock = threading.RLock()

    def submit_next_item() -> None:
        with assignment_lock:
            if unassigned_indices:
                future = executor.submit(function, items[unassigned_indices[0]])
                futures[unassigned_indices.popleft()] = future
                future.add_done_callback(on_item_done)

    def on_item_done(future: Future[Result]) -> None:
        if future.exception():
            discard_unassigned_items()
        with suppress(RuntimeError):  # the pool has stopped, so the calling process takes the item
            submit_next_item()

    def discard_unassigned_items() -> None:
        with assignment_lock:
            unassigned_indices.clear()

    def take_next_index() -> int | None:
        with assignment_lock:
            return unassigned_indices.popleft() if unassigned_indices else None

    def collect_results() -> Iterator[Result]:
        results: dict[int, Result] = {}
        try:
            while (index := take_next_index()) is not None:
                results[index] = function(items[index])
        finally:
            discard_unassigned_items()
        with _discard_broken_executor():
            results |= {index: future.result() for index, future in futures.items()}
        yield from (results[index] for index in range(len(items)))

    with _discard_broken_executor():
        for _ in range(2 * worker_count):  # two each, so that no worker waits for its next item
            submit_next_item()
    return collect_results()


@atexit.register
def stop_workers() -> None:
    """Kill the pool's workers, if any are running."""
    while _executors:
        _executors.popitem()[1].shutdown(kill_workers=True)
        # A queue's thread releases its semaphores last. If the interpreter exits before that,
        # the resource tracker prints a warning.
        for thread in threading.enumerate():
            if thread.name == "QueueFeederThread":
                thread.join(1)
