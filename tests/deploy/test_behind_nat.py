"""The demo through Docker-like NAT, with the ports and settings of docker-compose.yml.

visitor 198.51.100.2 --- 198.51.100.1 host 172.17.0.1 --- 172.17.0.2 container
"""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.servers import need

ROOT = Path(__file__).parents[2]
SERVER = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["server"]
HOST, CONTAINER = "198.51.100.1", "172.17.0.2"


def docker_rules():
    """Only the published ports reach the container, from outside or from the host's loopback."""
    forwards = ""
    for mapping in SERVER["ports"]:
        ports, _, protocol = mapping.partition("/")
        outer, inner = ports.split(":")
        assert outer == inner
        forwards += f"fib daddr type local {protocol or 'tcp'} dport {outer} dnat to {CONTAINER};"
    return f"""table ip docker {{
        chain outside {{ type nat hook prerouting priority -100; {forwards} }}
        chain local {{ type nat hook output priority -100; {forwards} }}
        chain hide {{
            type nat hook postrouting priority 100;
            ip saddr {CONTAINER} masquerade; oifname docker0 fib saddr type local masquerade;
        }}
        chain wall {{
            type filter hook forward priority 0; policy drop;
            ct status dnat accept; ct state established accept;
        }}
    }}"""


@pytest.fixture(scope="module")
def namespaces():
    for program in ("chromium", "nft"):
        need(program)
    need("ip" if os.geteuid() == 0 else None, "needs iproute2, and root to make network namespaces")
    names = {role: f"steadyface-{os.getpid()}-{role}" for role in ("visitor", "host", "container")}

    def run(role, command, text=None):
        subprocess.run(
            ["ip", "netns", "exec", names[role], *command.split()],
            input=text,
            text=True,
            check=True,
        )

    with ExitStack() as stack:
        for role, name in names.items():
            subprocess.run(["ip", "netns", "add", name], check=True)
            stack.callback(subprocess.run, ["ip", "netns", "delete", name])
            run(role, "ip link set lo up")
        for link, gateway, role, address in [
            ("outside", HOST, "visitor", "198.51.100.2"),
            ("docker0", "172.17.0.1", "container", CONTAINER),
        ]:
            run("host", f"ip link add {link} up type veth peer name eth0 netns {names[role]}")
            run("host", f"ip address add {gateway}/24 dev {link}")
            run(role, f"ip address add {address}/24 dev eth0")
            run(role, "ip link set eth0 up")
            run(role, f"ip route add default via {gateway}")
        run("host", "ip route add default via 198.51.100.2")
        for switch in ("ip_forward", "conf/docker0/route_localnet"):
            run("host", f"tee /proc/sys/net/ipv4/{switch}", "1\n")
        run("host", "nft -f -", docker_rules())
        yield names


@pytest.mark.parametrize(
    ("browser_at", "address", "announced", "status"),
    [
        ("host", "127.0.0.1", "127.0.0.1", "Live · WebRTC"),
        ("visitor", HOST, HOST, "Live · WebRTC"),
        ("visitor", HOST, "", "Live · WebSocket"),  # so it is the announced address that does it
    ],
)
def test_the_ready_link_tracks_a_face(namespaces, browser_at, address, announced, status):
    env = {
        "STEADYFACE_HOST": "0.0.0.0",
        "STEADYFACE_UDP_PORTS": SERVER["environment"]["STEADYFACE_UDP_PORTS"],
        "STEADYFACE_ANNOUNCED_ADDRESS": announced,
    }
    visit = [sys.executable, "-m", "tests.deploy.visit", namespaces["container"], address]
    command = ["ip", "netns", "exec", namespaces[browser_at], *visit]
    output = subprocess.check_output(command, cwd=ROOT, env=os.environ | env, text=True)
    assert output.strip() == status
