"""The shared process pool."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import psutil
import pytest

from prledger import processes
from prledger.errors import InputError, explain_error
from prledger.pipeline.workers import FIGURE_MODULES, RECOMPUTATION_MODULES
from tests.support.projects import MINIMAL_CONFIG, MINIMAL_CSV, run_command, write_project


@pytest.fixture(autouse=True)
def stopped_pool():
    processes.stop_workers()
    yield
    processes.stop_workers()


def get_worker_pid():
    return processes.run_in_worker(lambda _: os.getpid(), None)


def test_results_keep_their_order_whichever_process_computed_them():
    def compute_square(number):
        return number**2, os.getpid()

    processes.preload_workers(core_count=2)
    worker_pid = get_worker_pid()
    squares, pids = zip(*processes.map_in_processes(compute_square, range(40), 2), strict=True)
    assert squares == tuple(number**2 for number in range(40))
    assert worker_pid != os.getpid()
    assert worker_pid in pids


def test_workers_continue_while_the_caller_is_busy(tmp_path):
    paths = [tmp_path / str(index) for index in range(10)]
    results = processes.map_in_processes(lambda path: (path.touch(), os.getpid())[1], paths, 2)
    deadline = time.monotonic() + 60
    while not paths[-1].exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert set(results) == {get_worker_pid()}


def test_a_larger_pool_is_not_replaced_by_a_smaller_one():
    processes.preload_workers(core_count=3)
    worker = psutil.Process(get_worker_pid())
    assert list(processes.map_in_processes(abs, range(4), 2)) == [0, 1, 2, 3]
    assert worker.is_running()


def test_threads_share_one_pool():
    processes.preload_workers(core_count=2)
    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(get_worker_pid).result() == get_worker_pid() != os.getpid()


def test_a_function_runs_in_this_process_unless_the_pool_is_running():
    assert get_worker_pid() == os.getpid()


@pytest.mark.parametrize("fails_in_parent", [True, False])
def test_an_error_in_either_process_is_raised(fails_in_parent):
    parent_pid = os.getpid()

    def raise_error(_):
        time.sleep(0.01)
        if (os.getpid() == parent_pid) == fails_in_parent:
            raise InputError("the cause")

    with pytest.raises(InputError, match="the cause"):
        list(processes.map_in_processes(raise_error, range(20), 2))


def test_a_killed_worker_is_explained_and_then_replaced():
    processes.preload_workers(core_count=2)
    with pytest.raises(RuntimeError) as error_info:
        processes.run_in_worker(lambda _: os.kill(os.getpid(), signal.SIGKILL), None)
    assert "not enough memory" in explain_error(error_info.value)
    assert list(processes.map_in_processes(abs, [-1, -2, -3], 2)) == [1, 2, 3]


def test_a_worker_killed_during_a_map_is_explained_and_then_replaced():
    parent_pid = os.getpid()

    def kill_worker(_):
        if os.getpid() != parent_pid:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(RuntimeError) as error_info:
        list(processes.map_in_processes(kill_worker, range(20), 2))
    assert "not enough memory" in explain_error(error_info.value)
    assert list(processes.map_in_processes(abs, [-1, -2, -3], 2)) == [1, 2, 3]


def test_a_worker_exits_after_its_parent_is_killed():
    script = """if True:
        import os, time
        from prledger import processes
        processes.preload_workers(core_count=2)
        print(processes.run_in_worker(lambda _: os.getpid(), None), flush=True)
        processes.run_in_worker(time.sleep, 60)"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    deadline = time.monotonic() + 10
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if worker.status() == psutil.STATUS_ZOMBIE:  # a container's init may not reap it
                raise psutil.ZombieProcess(worker.pid)
            time.sleep(0.05)


def test_no_process_imports_from_the_current_directory(tmp_path):
    write_project(
        tmp_path, MINIMAL_CONFIG, {"test.csv": MINIMAL_CSV, "random.py": "open('ran', 'w')"}
    )
    assert run_command("prledger", "run", "--cores", 2, cwd=tmp_path).status == 0
    assert not (tmp_path / "ran").exists()


def test_a_forked_process_starts_its_own_pool():
    script = """if True:
        import multiprocessing, sys
        from prledger import processes
        def exit_with_sum():
            total = sum(processes.map_in_processes(abs, [-1, -2, -3], 2))
            processes.stop_workers()
            sys.exit(total)
        list(processes.map_in_processes(abs, [1, 2, 3], 2))
        child = multiprocessing.get_context("fork").Process(target=exit_with_sum)
        child.start()
        child.join()
        sys.exit(child.exitcode)"""
    assert run_command(sys.executable, "-c", script, timeout=60).status == 6


def test_only_the_cores_allocated_to_a_job_are_used():
    script = """if True:
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        os.cpu_count = lambda: 128
        from prledger.metrics.parallel import partition_rows
        print(len(partition_rows(10**8)))"""
    assert run_command(sys.executable, "-c", script).stdout == "1\n"


def test_the_process_count_is_capped(monkeypatch):
    monkeypatch.setattr(processes, "MAX_PROCESSES", 2)
    assert list(processes.map_in_processes(abs, range(-20, 0), 128)) == list(range(20, 0, -1))
    assert len(multiprocessing.active_children()) == 1


def test_a_running_pool_takes_a_single_item_and_is_not_restarted():
    assert list(processes.map_in_processes(lambda _: os.getpid(), [0], 8)) == [os.getpid()]
    processes.preload_workers(core_count=2)
    worker_pid = get_worker_pid()
    assert list(processes.map_in_processes(lambda _: os.getpid(), [0], 8)) == [worker_pid]
    assert list(processes.map_in_processes(lambda _: os.getpid(), [0], 1)) == [os.getpid()]
    results = processes.map_in_processes(lambda _: time.monotonic(), [1, 9], 2, float)
    cheap_start_time, costly_start_time = results
    assert costly_start_time < cheap_start_time


@pytest.mark.parametrize("module_name", [*FIGURE_MODULES, *RECOMPUTATION_MODULES])
def test_a_preloaded_module_exists(module_name):
    assert import_module(module_name)
