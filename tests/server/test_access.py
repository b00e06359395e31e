import json
import socket
import sqlite3
import stat
from contextlib import closing

import pytest
import zstandard

from tests.server import traffic
from tests.server.kills import compared
from tests.server.running import Server

ROUTES = [
    *(("POST", path) for path in ("/v1/traces", "/v1/logs", "/v1/events", "/api/accept")),
    *(("GET", path) for path in ("/", "/api/status", "/metrics", "/traces/t", "/api/traces/t")),
    *(("GET", path) for path in ("/static/plotly.js", "/healthz/", "/nothing")),
]
# Synthetic, and assembled here so that no scanner takes this file for a leak.
SECRET = "Zq7" * 12


def test_a_token_guards_every_route_but_healthz(tmp_path):
    wrong = ["", "Bearer", "Bearer open", "Basic !", "Basic b3Blbi1zZXNhbWU6", "open-sesame", b"Bearer \xe9"]
    with Server(tmp_path, env={"WAKELINE_TOKEN": "open-sesame"}) as server:
        for method, path in ROUTES:
            codes = {
                server.http.request(method, path, headers={"authorization": h}).status_code for h in wrong
            }
            assert codes == {401}, path
            assert server.http.request(method, path, auth=("anyone", "open-sesame")).status_code != 401
        assert server.http.get("/healthz").status_code == 200
        assert server.http.get("/").headers["www-authenticate"].startswith("Basic")
        proxied = {"authorization": "Bearer open-sesame", "host": "wakeline.example"}
        assert server.http.get("/api/status", headers=proxied).json()["spans"] == 0
        assert (
            server.http.post("/api/accept", headers=proxied | {"origin": "http://a.example"}).status_code
            == 403
        )
        assert "open-sesame" not in server.log + server.http.get("/", headers=proxied).text


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
        {"host": "rebound.example", "origin": "http://rebound.example", "sec-fetch-site": "same-origin"},
        {"host": "127.0.0.1.rebound.example"},
        {"host": "[broken"},
    ],
)
def test_another_origin_is_refused_on_loopback(server, headers):
    assert {server.http.request(*route, headers=headers).status_code for route in ROUTES} == {403}


def test_local_names_and_links_from_elsewhere_work(server):
    for host in ("localhost:4318", "LOCALHOST", "[::1]:4318"):
        assert server.http.get("/healthz", headers={"host": host}).status_code == 200
    reply = server.http.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert (reply.status_code, reply.headers["x-frame-options"]) == (200, "DENY")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--host", "0.0.0.0"], "needs a token"),
        (["--token", ""], "token is empty"),
        (["--payloads", "all"], "--payloads all"),
        (["--webhook", "ftp://127.0.0.1/x"], "must start with http"),
        (["--store", "mysql://me:hunter2@127.0.0.1/db"], "cannot be the store"),
        (["--store", "."], "is a folder"),
        (["--store", "notes.txt"], "not a database"),
        (["--store", "theirs.db"], "another program's database"),
    ],
)
def test_it_refuses_to_start(cli, tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("Not a database.\n" * 20)
    with closing(sqlite3.connect(tmp_path / "theirs.db")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    message = cli("serve", "--port", 0, *arguments, code=2).stderr
    assert words in message
    assert "hunter2" not in message
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_port_in_use_and_a_database_that_is_down_are_named(cli):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        port = taken.getsockname()[1]
        assert "address already in use" in cli("serve", "--port", port, code=2).stderr
        url = f"postgresql://me:hunter2@127.0.0.1:{port}/db"
        message = cli("serve", "--port", 0, "--store", url, code=2).stderr
    assert "Cannot open the store postgresql://me:***@" in message


def everything_stored(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = [
            name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        cells = [
            cell for table in tables for row in connection.execute(f"SELECT * FROM {table}") for cell in row
        ]
    packed = [cell for cell in cells if isinstance(cell, bytes) and cell.startswith(zstandard.FRAME_HEADER)]
    return repr([*cells, *map(zstandard.decompress, packed)])


def send_traffic_with_secrets(server):
    request = traffic.export([1])
    span = request.resource_spans[0].scope_spans[0].spans[1]
    span.name, span.status.message = f"GET /?api_key={SECRET}", f"password={SECRET} was refused"
    span.attributes.add(key="http.request.header.cookie").value.array_value.values.add(string_value=SECRET)
    span.attributes.add(key="note").value.string_value = json.dumps({"db": {"password": SECRET}})
    span.events.add(name="retry").attributes.add(key="why").value.string_value = f"Bearer {SECRET}"
    request.resource_spans[0].resource.attributes.add(key="deploy.token").value.string_value = SECRET
    server.send_protobuf(request.SerializeToString())
    rows = [*traffic.rows(range(300)), *traffic.rows(range(300, 700), partial=0.6)]
    rows += [
        {"trace": f"ghp_{SECRET}", "output": f"ghp_{SECRET}", "features": {"api_key": SECRET}},
        {"kind": "tool", "name": "vault", "result": {f"ghp_{SECRET}": 1, "secret": SECRET}},
    ]
    assert server.send_events(rows).json()["rejected"] == 0
    return compared(server.caught_up(service="shop"))


def test_secrets_are_never_stored_and_shapes_raise_the_same_alarms(tmp_path):
    with Server(tmp_path / "masked", "--baseline-size", 300) as server:
        masked = send_traffic_with_secrets(server)
    with Server(tmp_path / "shape", "--baseline-size", 300, "--payloads", "shape") as server:
        shaped = send_traffic_with_secrets(server)
        trace = server.http.get(f"/api/traces/{traffic.trace_id(1).hex()}").json()

    assert [alarm["where"] for alarm in masked["alarms"]] == ["fetch_profile"]
    for alarm in (*masked["alarms"], *shaped["alarms"]):
        del alarm["bad"]["lines"], alarm["good"]["lines"]  # they quote a short answer, or its digest
    assert shaped == masked
    assert trace["scorecard"] is None
    assert {"customer": "<number>"} in [
        span["attributes"].get("gen_ai.tool.call.arguments") for span in trace["spans"]
    ]
    kept = {name: everything_stored(tmp_path / name / "wakeline.db") for name in ("masked", "shape")}
    assert "Zq7" not in kept["masked"] + kept["shape"]
    for content in ("@example.com", "the box was open", "escalate"):
        assert content in kept["masked"]
        assert content not in kept["shape"]
    assert stat.S_IMODE((tmp_path / "shape" / "wakeline.db").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "form",
    [
        *(f"{start}{{}}" for start in ("sk_", "rk-", "rk_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_")),
        *(
            f"{start}{{}}"
            for start in ("npm_", "hf_", "gsk_", "whsec_", "dop_v1_", "glpat-", "xapp-1-", "xai-")
        ),
        *(f"{start}{{}}" for start in ("pypi-AgE", "ya29.", "SG.", "hooks.slack.com/services/")),
        *(f"{name}={{}}" for name in ("PASSWD", "Passphrase", "SECRET", "Credentials", "AUTH-KEY")),
        *(f"{start}{'Z7' * 8}" for start in ("AKIA", "ASIA")),
        "AUTHORIZATION: Basic {}",
    ],
)
def test_each_form_of_secret_is_masked_in_a_stored_trace(server, form):
    server.send_events([{"trace": (trace := form.encode().hex()), "note": form.format(SECRET)}], "forms")
    note = server.http.get(f"/api/traces/{trace}").json()["events"][0]["note"]
    assert note.endswith("[masked]")
