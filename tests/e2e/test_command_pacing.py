"""How much a run keeps in flight, against servers that are slow or fast on purpose."""

import threading
import time

from command_support import mock_server
from harness import command


def blur_on_mock(tmp_path, sizes, work, *flags):
    """Blurs files of these sizes on a server that calls `work(number, context)` for each."""

    def reply(file, context):
        work(int(file[:3]), context)
        return b"result"

    for i, size in enumerate(sizes):
        (tmp_path / f"{i:03}.png").write_bytes(f"{i:03}".encode().ljust(size))
    with mock_server(reply) as address:
        return command("blur", ".", "out", "--box=3", *flags, "--server", address, cwd=tmp_path)


def wait_until_abandoned(context):
    ended = threading.Event()
    if context.add_callback(ended.set):
        ended.wait(30)


def test_a_slow_server_gets_no_more_than_it_can_finish_in_time(tmp_path):
    one_at_a_time = threading.Lock()
    calls = []

    def work(number, _):
        calls.append(number)
        with one_at_a_time:
            time.sleep(0.1)  # the work itself: all 30 together outlast the timeout

    done = blur_on_mock(tmp_path, [3] * 30, work, "--timeout=2")
    assert done.returncode == 0 and "Wrote 30 of 30" in done.stdout, done.stderr
    assert len(calls) == 30


def test_a_fast_server_soon_gets_all_the_jobs_at_once(tmp_path):
    batch = threading.Barrier(16, timeout=30)
    done = blur_on_mock(tmp_path, [3] * (12 + 16), lambda i, _: i < 12 or batch.wait(), "--jobs=16")
    assert done.returncode == 0 and "Wrote 28 of 28" in done.stdout, done.stderr


def test_quick_icons_do_not_let_in_a_flood_of_photos(tmp_path):
    one_at_a_time = threading.Lock()
    seconds_left = []

    def work(number, context):
        if number >= 130:
            with one_at_a_time:
                time.sleep(0.15)  # the work itself: all 20 together outlast the timeout
                seconds_left.append(context.time_remaining())

    done = blur_on_mock(tmp_path, [500] * 130 + [3 << 20] * 20, work, "--timeout=2")
    assert done.returncode == 0 and "Wrote 150 of 150" in done.stdout, done.stderr
    assert len(seconds_left) == 20 and min(seconds_left) > 0


def test_a_call_that_times_out_is_tried_again_alone(tmp_path):
    calls = []

    def work(number, context):
        calls.append(number)
        if number == 5 or (number < 3 and calls.count(number) == 1):
            wait_until_abandoned(context)

    done = blur_on_mock(tmp_path, [3] * 8, work, "--timeout=1")
    assert done.returncode == 1 and "Wrote 7 of 8" in done.stdout
    assert "005.png: the call to" in done.stderr and "timed out" in done.stderr
    assert [calls.count(i) for i in range(8)] == [2, 2, 2, 1, 1, 2, 1, 1]
