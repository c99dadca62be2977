"""The kernels' cache, and what importing the tracker leaves alone."""

import os
import subprocess
import sys

import pytest

HEAD = "from tracker.imaging.kernel import can_cache, kernel, subroutine\n"
SOURCES = {
    "__init__": "",
    "constant": "GAIN = 2\n",
    "callee": "from toy.constant import GAIN\n@subroutine\ndef gained(x): return GAIN * x\n",
    "caller": "from toy.callee import gained\n@kernel\ndef run(x): return gained(x)\n",
}
RUN = "from toy.caller import *; print(run(10), len(run.stats.cache_hits), can_cache())"
# Root may write anywhere, so the refusal is made where numba tries each folder.
READ_ONLY = """
import tempfile
def refuse(*arguments, **keywords): raise PermissionError
tempfile.TemporaryFile = refuse
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / f"toy/{name}.py").write_text(HEAD + source)
    return tmp_path / "toy"


def output_of(program, folder=None):
    command = [sys.executable, "-B", "-c", program]
    env = {k: v for k, v in os.environ.items() if k != "OPENCV_FOR_THREADS_NUM"}
    return subprocess.check_output(command, cwd=folder, env=env, text=True).split()


def test_a_kernel_is_cached_until_anything_that_it_is_made_of_changes(toy):
    assert output_of(RUN, toy.parent) == ["20", "0", "True"]
    assert output_of(RUN, toy.parent) == ["20", "1", "True"]
    (toy / "constant.py").write_text("GAIN = 3\n")
    assert output_of(RUN, toy.parent) == ["30", "0", "True"]


def test_kernels_run_with_no_writable_folder(toy):
    assert output_of(READ_ONLY + RUN, toy.parent) == ["20", "0", "False"]


def test_the_tracker_leaves_opencv_s_threads_to_the_host_program():
    program = "import cv2; cv2.setNumThreads(3); import tracker; print(cv2.getNumThreads())"
    assert output_of(program) == ["3"]
