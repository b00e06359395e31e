import base64
import hmac
import signal
import time

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.server import traffic
from tests.server.running import Server, WebhookReceiver, eventually
from wakeline.production.engine.stream import Engine
from wakeline.production.results.incidents import incidents_of
from wakeline.production.results.monitor import Alarm, Effect
from wakeline.production.settings import MonitorSettings
from wakeline.server.alerts.incidents import IncidentBook

SETTINGS = """
[monitor]
baseline_size = 300
lateness_events = 2000
[serve]
settle_seconds = 0.3
public_url = "https://wakeline.example"
"""
KEY = b"a synthetic signing key!"
FAULTY = [*traffic.rows(range(300)), *traffic.rows(range(300, 600), partial=0.6)]
EFFECT = Effect(measure="partial", unit="share", baseline=0, current=1, interval=(1, 1), traces=1)
ALARM = Alarm(
    id=1, rule="r", where="w", at_trace=1, message="", advice="", signal="s", onset_trace=1, effect=EFFECT
)


def all_delivered(server):
    server.caught_up()
    eventually(lambda: "wakeline_alerts_waiting 0.0" in server.http.get("/metrics").text)


def test_one_signed_alert_for_an_alarm_and_one_for_its_recovery_across_kills(tmp_path, hook):
    env = {"WAKELINE_WEBHOOK_SECRET": f"whsec_{base64.b64encode(KEY).decode()}"}
    service, hook.failing = "<!channel> & co", True
    with Server(tmp_path, "--webhook", hook.url, settings=SETTINGS, env=env) as server:
        # All of these traces are still open, and nothing more comes to close them.
        server.send_events(FAULTY, service)
        eventually(lambda: len(hook.refused) >= 2)
        assert "s3cr3t-path" not in server.log
        server.stop(signal.SIGKILL)
        hook.failing = False
        all_delivered(server.start())
        assert len(hook.delivered) == 1

        server.send_events(traffic.rows(range(600, 1700), partial=0.6), service)
        all_delivered(server)
        server.stop(signal.SIGKILL)
        server.start().send_events(traffic.rows(range(1700, 5000)), service)
        all_delivered(server)

    alarm, recovery = hook.bodies
    assert (alarm["event"], recovery["event"]) == ("alarm", "recovery")
    assert (alarm["service"], alarm["alarm"]["where"]) == (service, "fetch_profile")
    assert alarm["subject"] == recovery["subject"]
    assert alarm["text"].startswith("Alarm: silent_degradation in &lt;!channel&gt; &amp; co (fetch_profile)")
    assert {headers["webhook-id"] for headers, _ in hook.refused} == {alarm["id"]}
    for headers, body in hook.delivered:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert (
            headers["webhook-signature"]
            == "v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
        )


def test_accepting_ends_the_alarm_and_a_dead_webhook_holds_up_no_other(tmp_path, hook):
    with WebhookReceiver() as dead:
        dead.failing = True
        with Server(tmp_path, "--webhook", dead.url, "--webhook", hook.url, settings=SETTINGS) as server:
            server.send_events(FAULTY)
            eventually(lambda: hook.delivered)
            server.http.post("/api/accept").raise_for_status()
            server.send_events(traffic.rows(range(600, 2500), partial=0.6))
            status = server.caught_up()
            eventually(lambda: len(hook.delivered) > 1)
    assert [body["event"] for body in hook.bodies] == ["alarm", "accepted"]
    assert (status["status"], [alarm["state"] for alarm in status["alarms"]]) == ("ok", ["accepted"])


def result_with(changes, closed, traces):
    """One signal that went into alarm and out of it `changes` times."""
    alarms = [
        replace(
            ALARM,
            id=n + 1,
            at_trace=n + 1,
            **({"state": "resolved", "ended_trace": n + 1} if n + 1 < changes else {}),
        )
        for n in range(0, changes, 2)
    ]
    blank = Engine(MonitorSettings()).result()
    return replace(
        blank, alarms=alarms, incidents=incidents_of(alarms), traces=traces, open_traces=traces - closed
    )


def test_a_change_that_does_not_last_is_not_told(monkeypatch):
    book, told = IncidentBook(b"", b"", settle_seconds=5), []
    for now, changes in [(0, 1), (3, 0), (6, 1), (11, 1)]:
        monkeypatch.setattr(time, "monotonic", lambda now=now: now)
        told.append(len(book.update(result_with(changes, 0, 100))))
    assert told == [0, 0, 0, 1]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), max_size=20))
def test_every_alarm_that_is_told_is_ended_whatever_open_traces_suggest(steps):
    standing, real, stored = set(), 0, b""
    for step, (closed, foreseen) in enumerate([*steps, *[(0, 0)] * 4]):
        book, real = IncidentBook(stored, b"", settle_seconds=0), real + closed
        for notice in book.update(result_with(real + foreseen, step * 150, step * 150 + 100)):
            assert (notice.incident.id in standing) == (notice.alarm.state == "resolved")
            standing ^= {notice.incident.id}
            assert len(standing) <= 1
        stored = book.dump()
    assert len(standing) == real % 2
