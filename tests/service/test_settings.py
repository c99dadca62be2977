import argparse
import os
import re
import socket
import subprocess

import pytest

from benchmarks.load.server import SERVE
from service.cpus import usable_cpus
from service.settings import Settings, SettingsError, add_flags, read_settings
from tests.clients.manual import DOCS


def settings_from(line):
    parser = argparse.ArgumentParser()
    add_flags(parser)
    return read_settings(parser.parse_args(line.split()))


def test_flags_win_over_variables_and_empty_variables_are_unset(monkeypatch):
    monkeypatch.setenv("STEADYFACE_PORT", "1")
    monkeypatch.setenv("STEADYFACE_UDP_PORTS", "20000-20019")
    monkeypatch.setenv("STEADYFACE_OPEN", "true")
    monkeypatch.setenv("STEADYFACE_REDIS_URL", "")
    settings = settings_from("--port 2 --no-open")
    assert (settings.port, settings.udp_ports, settings.open) == (2, (20000, 20019), False)
    assert settings.redis_url is None


def test_the_defaults_are_local_and_call_nobody():
    settings = settings_from("")
    assert settings.on_loopback
    assert not (settings.open or settings.ice_servers or settings.cors_origins)
    assert not settings.allowed_sources


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--port 70000", "--port (STEADYFACE_PORT)"),
        ("--udp-ports 9-5", "20000-20019"),
        ("--announced-address example.org", "--announced-address"),
        ("--cors-origins https://a.example/page", "https://a.example,"),
        ("--allowed-sources 10.1.0.0/16", "10.1.0.0/16:554"),
        ("--allowed-sources rtsp://a:hunter2@camera:554", "a network, and a port"),
        ("--models /no/such/folder", "--models"),
        ("--api-keys a:b:hunter2", "owner:key"),
        ("--api-keys hunter2:", "owner:key"),
        ("--api-keys a:hunter2,b:hunter2", "twice"),
        ("--api-keys hunter2 --open", "contradict"),
        ("--redis-url :hunter2@host", "redis://"),
        ("--redis-url redis://:hunter2@host --host 0.0.0.0", "STEADYFACE_API_KEYS"),
        ("--max-megapixels 200", "--max-decode-mb 3200"),
    ],
)
def test_a_wrong_setting_is_named_and_its_value_is_not(line, words):
    with pytest.raises(SettingsError, match=re.escape(words)) as raised:
        settings_from(line)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "150000 100000\n"}, 2),
        ({"cpu.max": "9900000 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_container_s_quota_limits_the_cpus(monkeypatch, tmp_path, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == cpus


@pytest.mark.parametrize(("cpus", "threads"), [(1, 2), (2, 2), (3, 3), (64, 3)])
def test_the_default_of_threads_stops_where_more_would_wait(monkeypatch, cpus, threads):
    monkeypatch.setattr("service.settings.usable_cpus", lambda: cpus)
    assert settings_from("").threads == threads
    assert settings_from("--threads 9").threads == 9


def test_the_manual_lists_every_setting():
    manual = (DOCS / "operation.md").read_text()
    assert [n for n in Settings.model_fields if f"`--{n.replace('_', '-')}`" not in manual] == []


def test_a_server_that_cannot_start_says_why_without_a_traceback(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, word in [
            (["--models", tmp_path], str(tmp_path)),
            (["--tls-certificate", __file__], "PEM"),
            (["--port", str(taken.getsockname()[1])], "in use"),
        ]:
            ended = subprocess.run([*SERVE, *flags], capture_output=True, text=True, timeout=180)
            assert ended.returncode != 0
            assert word in ended.stderr
            assert "Traceback" not in ended.stderr
