import subprocess
import sys

import schemathesis

from tests.service.talk import BOB, client_of, jpeg, new_session

# Random bytes fit the schema of an image, an offer or a URL, and yet are rightly refused.
CONFIG = """
hooks = "hooks.py"

[checks.positive_data_acceptance]
expected-statuses = ["2xx", "400", "403", "404", "413", "415", "422"]

[parameters]
"path.id" = "{id}"
"""
HOOKS = 'import schemathesis\nschemathesis.serializer.alias("application/sdp", "text/plain")'


def test_schemathesis_finds_no_fault_and_no_mismatch(guarded, tmp_path):
    with client_of(guarded, BOB) as client:
        session_id = new_session(client).rpartition("/")[2]
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(id=session_id))
    (tmp_path / "hooks.py").write_text(HOOKS)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{guarded.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {BOB}"]
    flags = "--checks all --seed 1 --max-examples 15 --generation-database none"
    # An event stream has no end, and after a deletion the rest would see nothing but 404.
    left_out = "--exclude-operation-id follow_results --exclude-operation-id delete_session"
    arguments = f"{flags} {left_out} --phases coverage,fuzzing".split()
    run = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_real_results_fit_the_document(server, client):
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    session = new_session(client)
    for method, path, response in [
        ("POST", "/v1/faces", client.post("/v1/faces", content=jpeg())),
        ("POST", "/v1/sessions/{id}/frames", client.post(f"{session}/frames", content=jpeg())),
        ("GET", "/v1/sessions/{id}", client.get(session)),
    ]:
        assert '"landmarks":[[' in response.text
        schema[path][method].validate_response(response)
    for method, path in [("DELETE", ""), ("DELETE", ""), ("GET", "/events")]:
        response = client.request(method, session + path)
        schema["/v1/sessions/{id}" + path][method].validate_response(response)


def test_errors_are_documented_by_their_status_and_examples_are_accepted(client):
    document = client.get("/openapi.json").json()
    frames = document["paths"]["/v1/sessions/{id}/frames"]["post"]["responses"]
    assert set(frames) == {
        "200",
        "400",
        "401",
        "403",
        "404",
        "408",
        "413",
        "415",
        "422",
        "429",
        "503",
    }
    assert frames["415"]["content"]["application/problem+json"]["example"]["status"] == 415
    assert "HTTPValidationError" not in document["components"]["schemas"]
    (box,) = document["components"]["schemas"]["FollowBox"]["examples"]
    assert client.post(f"{new_session(client)}/follow", json=box).status_code == 204
