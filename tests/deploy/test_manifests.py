"""What cannot be run without Docker or Kubernetes is checked by their own tools."""

import json
import os
import re
import subprocess
import tomllib
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from packaging.requirements import Requirement

from service.settings import Settings
from tests.clients.manual import examples
from tests.servers import need

ROOT = Path(__file__).parents[2]
COMPOSE_SCRIPTS = [each for each in examples("deployment.md", "sh") if "docker compose" in each]


def settings_of(variables):
    """As the image's server would read them. It ignores unknown names, so a slip is caught here."""
    given = {name.removeprefix("STEADYFACE_").lower(): value for name, value in variables.items()}
    assert given.keys() <= Settings.model_fields.keys()
    return Settings(host="0.0.0.0", **{name: value for name, value in given.items() if value})


@pytest.mark.parametrize("script", COMPOSE_SCRIPTS, ids=["plain", "announced", "scaled"])
def test_the_manuals_compose_commands_give_servers_that_can_start(script):
    need("openssl")
    compose = f'"{need("docker-compose")}" -f "{ROOT}/docker-compose.yml" config --format json'
    script = re.sub("docker compose up( --detach)?", compose, script)
    clean = {name: os.environ[name] for name in ("PATH", "HOME")}
    output = subprocess.check_output(script, shell=True, env=clean)
    services = json.loads(output)["services"]
    scaled = {"proxy", "replica-1", "replica-2", "redis"}
    assert services.keys() == (scaled if "proxy" in script else {"server"})
    for server in (service for service in services.values() if "build" in service):
        low, high = settings_of(server["environment"]).udp_ports
        udp = [port for port in server["ports"] if port["protocol"] == "udp"]
        assert [(int(port["published"]), port["target"]) for port in udp] == [
            (port, port) for port in range(low, high + 1)
        ]


def test_the_kubernetes_manifests_are_valid_and_their_services_find_pods():
    built = subprocess.check_output([need("kubectl"), "kustomize", ROOT / "deploy"])
    resources = list(yaml.safe_load_all(built))
    for resource in resources:
        kubernetes_validate.validate(resource, "1.33", strict=True)
    pods = {
        each["metadata"]["name"]: each["spec"]["template"]
        for each in resources
        if each["kind"] == "Deployment"
    }
    selectors = [each["spec"]["selector"] for each in resources if each["kind"] == "Service"]
    assert sorted(map(str, selectors)) == sorted(
        str(pod["metadata"]["labels"]) for pod in pods.values()
    )
    (replica,) = pods["steadyface-replicas"]["spec"]["containers"]
    assert settings_of(
        {each["name"]: each.get("value", "secret") for each in replica["env"]}
    ).redis_url


def test_the_images_pins_meet_every_dependency():
    lines = (ROOT / "deploy/requirements.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for needed in map(Requirement, dependencies):
        assert pins[needed.name] in needed.specifier, needed
