"""Interrupting a run, and running it again.

The mock server adds a mark to each file, so a file shows how often it was filtered.
"""

import hashlib
import json
import os
import signal
import subprocess
import threading

import pytest

from command_support import contents, mock_server, records
from harness import BUILD, command

JOURNAL = ".gridfill-journal"
COMMANDS = ["blur --box=3", "process --box=3", "redact --boxes=boxes.csv"]


@pytest.fixture
def originals(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for i in range(30):
        (tmp_path / "in" / ("sub" if i % 2 else "") / f"{i:02}.png").write_text(f"{i:02}")
    (tmp_path / "boxes.csv").write_text("file,x,y,width,height\n00.png,1,2,3,4\n")
    return contents(tmp_path / "in")


@pytest.fixture
def mark(tmp_path):
    with mock_server(lambda file, _: file + b"+") as address:
        yield lambda line: command(*line.split(), "--server", address, cwd=tmp_path)


def marked(files, times=1):
    return {name: file + b"+" * times for name, file in files.items()}


def start(line, address, folder):
    return subprocess.Popen(
        [BUILD / "bin/gridfill", *line.split(), "--server", address],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and its children would too.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def interrupt(line, folder, after, how):
    """Sends a signal when the server gets a call beyond the first `after`, which it never ends."""
    allowed, stalled, over = threading.Semaphore(after), threading.Event(), threading.Event()

    def work(file, _):
        if not allowed.acquire(blocking=False):
            stalled.set()
            over.wait(60)
        return file + b"+"

    with mock_server(work) as address, start(line, address, folder) as process:
        assert stalled.wait(30)
        process.send_signal(how)
        output = process.communicate(timeout=30)
        over.set()
    return subprocess.CompletedProcess(line, process.returncode, *output)


@pytest.mark.parametrize("job", COMMANDS)
@pytest.mark.parametrize("output", ["in", "out"])
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_sums_up_and_the_run_resumes(originals, mark, tmp_path, job, output, how):
    line = f"{job} in {output} --overwrite-input"
    stopped = interrupt(line + " --json --jobs=4", tmp_path, 12, how)
    files = contents(tmp_path / output)
    written = {f"{output}/{name}" for name, file in files.items() if file.endswith(b"+")}
    assert stopped.returncode == -how and files.keys() <= originals.keys()
    assert f"Wrote {len(written)} of 30" in stopped.stderr and "interrupted" in stopped.stderr
    assert {r["output"] for r in records(stopped) if r["status"] == "written"} == written
    assert len(records(stopped)) == 30 and 9 <= len(written) <= 12

    done = mark(line)
    assert done.returncode == 0 and f"Already done: {len(written)}\n" in done.stdout
    assert contents(tmp_path / output) == marked(originals)


def test_runs_killed_at_any_moment_filter_each_file_once(originals, mark, rng, tmp_path):
    line = "blur in in --box=3 --overwrite-input"
    for after in rng.integers(1, 5, 6):
        interrupt(line, tmp_path, after, signal.SIGKILL)
    assert mark(line).returncode == 0
    assert contents(tmp_path / "in").items() >= marked(originals).items()


def test_an_interrupt_during_a_write_leaves_no_part(tmp_path):
    (tmp_path / "in.png").touch()
    result = bytes(200 << 20)
    with (
        mock_server(lambda *_: result) as address,
        start("blur in.png out.png --box=3", address, tmp_path) as process,
    ):
        while len(os.listdir(tmp_path)) == 1:
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
    assert contents(tmp_path) == {"in.png": b"", "out.png": result}
    (tmp_path / "out.png").unlink()


def test_a_closed_pipe_is_an_interrupt(originals, tmp_path):
    closed = threading.Event()

    def work(file, context):
        closed.wait(30)
        if file != b"00":
            ended = threading.Event()
            if context.add_callback(ended.set):
                ended.wait(30)
        return file

    with (
        mock_server(work) as address,
        start("blur in out --box=3 --json", address, tmp_path) as run,
    ):
        run.stdout.close()
        closed.set()
        assert "Wrote 1 of 30" in run.stderr.read() and run.wait() == -signal.SIGPIPE


@pytest.mark.parametrize("again", ["in in", "./in/ in/sub/..", "in/sub in/sub", "in/02.png in"])
def test_a_result_is_known_however_it_is_named(originals, mark, tmp_path, again):
    for paths in "in in", again:
        assert mark(f"blur {paths} --box=3 --overwrite-input").returncode == 0
    assert contents(tmp_path / "in") == marked(originals)


def test_a_link_does_not_get_its_target_filtered_twice(originals, mark, tmp_path):
    (tmp_path / "in/sub/link.png").symlink_to("../00.png")
    done = mark("blur in in --box=3 --overwrite-input --jobs=1")
    assert done.returncode == 1 and "is also that of in/00.png" in done.stderr
    assert (tmp_path / "in/00.png").read_bytes() == b"00+"


def test_other_options_in_place_need_refilter(originals, mark, tmp_path):
    mark("blur in in --box=3 --overwrite-input")
    done = mark("blur in in --box=5 --overwrite-input")
    assert done.returncode == 1 and "--refilter" in done.stderr
    assert contents(tmp_path / "in") == marked(originals)
    for _ in range(2):
        assert mark("blur in in --box=5 --overwrite-input --refilter").returncode == 0
        assert contents(tmp_path / "in") == marked(originals, 2)


def test_a_restored_original_is_filtered_again(originals, mark, tmp_path):
    mark("blur in in --box=3 --overwrite-input")
    (tmp_path / "in/00.png").write_bytes(originals["00.png"])
    assert "Wrote 1 of 30" in mark("blur in in --box=3 --overwrite-input").stdout
    assert contents(tmp_path / "in") == marked(originals)


def test_whatever_changed_is_made_again(originals, mark, tmp_path):
    mark("blur in out --box=3")
    (tmp_path / "in/00.png").write_text("new")
    (tmp_path / "out/02.png").write_text("spoiled")
    (tmp_path / "out/04.png").unlink()
    assert "Wrote 3 of 30" in mark("blur in out --box=3").stdout
    assert contents(tmp_path / "out") == marked(contents(tmp_path / "in"))
    assert "Wrote 30 of 30" in mark("blur in out --box=5").stdout
    assert "Wrote 30 of 30" in mark("blur in out --box=3 --region=0,0,1,1").stdout


def test_each_output_is_remembered_with_its_own_steps(originals, mark):
    line = "process in --to {} --resize 10 --to {} --resize 20"
    for folders, summary in ("ab", "Wrote 30 "), ("ab", "Wrote 0 "), ("ba", "Wrote 30 "):
        assert summary in mark(line.format(*folders)).stdout


def test_a_lost_output_is_not_made_from_a_result(originals, mark, tmp_path):
    line = "process in --box=3 --to in --to small --resize 10 --overwrite-input"
    mark(line)
    (tmp_path / "small/00.png").unlink()
    done = mark(line)
    assert "Already done: 29" in done.stdout and "small/00.png cannot be made again" in done.stderr
    assert contents(tmp_path / "in") == marked(originals)


def test_the_journal_has_its_documented_form(originals, mark, tmp_path):
    mark("blur in/00.png out/ --box=3")
    record = json.loads((tmp_path / "out" / JOURNAL).read_text())
    assert list(record) == [
        "version",
        "name",
        "result",
        "options",
        "source",
        "width",
        "height",
        "orientation",
    ]
    assert (record["version"], record["name"]) == (1, "00.png")
    assert record["result"] == hashlib.sha256(b"00+").hexdigest()
    assert hashlib.sha256(b"00").hexdigest() not in record.values()


def test_a_record_cut_short_spoils_no_other(originals, mark, tmp_path):
    (tmp_path / "in" / JOURNAL).write_text('{"version":1,"na')
    for _ in range(2):
        assert mark("blur in in --box=3 --overwrite-input").returncode == 0
    assert contents(tmp_path / "in") == marked(originals)


def test_a_newer_journal_keeps_its_folder_from_being_filtered(originals, mark, tmp_path):
    (tmp_path / "in/sub" / JOURNAL).write_text('{"version":2}\n')
    done = mark("blur in/sub in/sub --box=3 --overwrite-input")
    assert done.returncode == 1 and "newer gridfill" in done.stderr
    assert contents(tmp_path / "in") == originals
