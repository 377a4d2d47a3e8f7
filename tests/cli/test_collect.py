import json
import os
import signal
import subprocess
import sysconfig
import time
import venv
from pathlib import Path

import pytest
import torch

from opwatch import collecting

ONE_CASE = ("slice", "-k", "width:100/ bfloat16", "--device", "cpu")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()


def test_a_run_keeps_its_samples_and_its_environment(command, store, tmp_path):
    git(tmp_path, "init", "-q", "-b", "faster-slice")
    git(tmp_path, "commit", "-q", "--allow-empty", "-m", "first")
    (tmp_path / "collector.py").write_text("raise SystemExit('the user has a module of this name')")
    unset = dict.fromkeys(
        ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "BRANCH_NAME"), ""
    )
    result = command("collect", *ONE_CASE, "--label=-odd [label]", "--threads", "2", MY_TOKEN="secret", **unset)
    assert result.returncode == 0, result.stderr
    assert "stored 1 measurement in 1 run: -odd [label]" in result.stdout
    [run], [found] = store.runs().to_dict("records"), store.measurements().to_dict("records")
    assert (run["branch"], run["commit"], run["dirty"]) == ("faster-slice", git(tmp_path, "rev-parse", "HEAD"), False)
    environment = run["environment"]
    assert (environment["torch"], environment["threads"]) == (torch.__version__, 2)
    assert "PyTorch built with" in environment["torch_build"]
    assert run["machine"].startswith(f"{environment['cpu']}, {os.cpu_count()} cores")
    assert "secret" not in json.dumps(environment)
    assert set(found["processes"]) == {0, 1, 2, 3}
    assert len(found["samples"]) == len(found["processes"])
    assert not list(tmp_path.glob("*.jsonl"))


def test_list_names_the_cases_and_stores_nothing(command, store):
    assert len(command("collect", "--list").stdout.splitlines()) == 482
    assert json.loads(command("collect", *ONE_CASE, "--list", "--json").stdout) == [
        {"name": "slice/shape:200x15000/begin:10x10/height:100/width:100/bfloat16"}
    ]
    assert not store.path.exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_keeps_what_was_measured_marked_partial(command, store, tmp_path, stop):
    process = command("collect", "gemm", "--device", "cpu", start_only=True)
    deadline = time.monotonic() + 120
    while not any('"samples"' in file.read_text() for file in tmp_path.glob("run-*.jsonl")):
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    process.send_signal(stop)
    stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in stderr) == (2, False)
    assert "the run is partial" in stdout
    assert store.runs()["partial"][0]
    assert len(store.measurements()) > 0


def test_python_times_the_torch_of_an_interpreter_without_opwatch(command, store, tmp_path):
    venv.create(tmp_path / "other", symlinks=True)
    python = tmp_path / "other/bin/python"
    failed = command("collect", *ONE_CASE, "--python", python)
    assert failed.returncode == 2
    assert "No module named 'torch'. Install torch there" in failed.stderr

    [packages] = (tmp_path / "other").glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if entry.suffix != ".pth" and not entry.name.startswith(("opwatch", "collector", "parsers")):
            (packages / entry.name).symlink_to(entry)
    assert subprocess.run([python, "-c", "import opwatch"], cwd=tmp_path, capture_output=True).returncode == 1
    assert command("collect", *ONE_CASE, "--python", python).returncode == 0
    assert store.runs()["environment"][0]["torch_file"] == str(packages / "torch/__init__.py")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gem"], "There is no suite 'gem'"),
        (["--device", "tpu"], "has no --device 'tpu'. It finds: cpu"),
        (["--python", "/no/such/python"], "Cannot start /no/such/python"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_file(command, tmp_path, arguments, message):
    result = command("collect", *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_collector_alone_writes_a_file_that_can_be_imported(command, store, tmp_path):
    alone = [collecting.COMMAND[0], "-m", "collector", *ONE_CASE, "-o", tmp_path / "run.jsonl"]
    subprocess.run(alone, check=True, capture_output=True)
    assert "stored 1 measurement" in command("import", "run.jsonl").stdout
    again = subprocess.run(alone, capture_output=True, text=True)
    assert (again.returncode, "File exists" in again.stderr) == (2, True)
