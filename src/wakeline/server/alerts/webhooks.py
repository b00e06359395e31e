"""Delivering the outbox to one URL, signed as the Standard Webhooks specification describes."""

import base64
import hashlib
import hmac
import html
import logging
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from urllib.parse import urlencode

import httpx
import msgspec

from wakeline.core.errors import WakelineError
from wakeline.core.version import VERSION
from wakeline.production.results.monitor import Alarm
from wakeline.server.alerts.incidents import Notice
from wakeline.server.ingest.identity import digest
from wakeline.server.store import outbox
from wakeline.server.store.database import Database
from wakeline.server.web.auth import is_loopback
from wakeline.server.web.metrics import Counters

_EVENTS = {"active": "alarm", "resolved": "recovery", "accepted": "accepted"}
_TIMEOUT_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 600
# With the longest pause, about a week.
_MOST_ATTEMPTS = 1000
_log = logging.getLogger(__name__)


def destination_of(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:32]


def check_url(url: str, setting: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, ValueError) as error:
        raise WakelineError(f"{setting} is not a valid URL.") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise WakelineError(f"{setting} must start with http:// or https://, followed by a host.")
    return parsed


def signing_key(secret: str) -> bytes:
    if not secret.startswith("whsec_"):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix("whsec_") + "==")
    except ValueError as error:
        raise WakelineError("A webhook secret that starts with whsec_ must go on in base64.") from error


def messages(
    service: str, notice: Notice, destinations: Sequence[str], dashboard: str | None
) -> list[outbox.Message]:
    """Slack shows the body's `text`, and programs read the rest."""
    subject, identifier = digest(service.encode(), notice.subject.encode()), f"msg_{uuid.uuid4().hex}"
    link = dashboard and f"{dashboard.rstrip('/')}/?{urlencode({'service': service})}"
    body = {
        # Slack reads & < > as mentions and links, and the rest of its markup unless told not to.
        "text": html.escape(_sentence(service, notice.alarm), quote=False)
        + (f"\n<{link}|Dashboard>" if link else ""),
        "mrkdwn": False,
        "schema": "wakeline.alert/1",
        "id": identifier,
        "event": _EVENTS[notice.alarm.state],
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "service": service,
        "subject": subject,
        "url": link,
        "alarm": notice.alarm,
        "incident": notice.incident,
    }
    return [outbox.Message(identifier, place, subject, msgspec.json.encode(body)) for place in destinations]


def _sentence(service: str, alarm: Alarm) -> str:
    cohort = f", cohort {alarm.cohort}" if alarm.cohort else ""
    what = f"{alarm.rule} in {service} ({alarm.where}{cohort})"
    if alarm.state == "active":
        return f"Alarm: {what}. {alarm.message} {alarm.advice}"
    return f"Recovered: {what}." if alarm.state == "resolved" else f"Accepted as the new baseline: {what}."


class Courier:
    """Sends the outbox's messages for one webhook, and retries them."""

    def __init__(self, database: Database, url: str, key: bytes | None, counters: Counters) -> None:
        self._database = database
        self._url = check_url(url, "A webhook")
        self._destination = destination_of(url)
        self._key = key
        self._counters = counters
        # A proxy from the environment cannot reach this machine's loopback.
        self._client = httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=not is_loopback(self._url.host))
        self._delivered: outbox.Message | None = None

    def deliver_next(self) -> bool:
        """Try the next message that is due, and say whether there was one."""
        self._strike_delivered()
        message = outbox.next_due(self._database, self._destination)
        if message is None:
            return False
        failure, asked_pause = self._send(message)
        self._counters.webhooks.labels("failed" if failure else "delivered").inc()
        if failure:
            self._postpone(message, failure, asked_pause)
        else:
            self._delivered = message
            self._strike_delivered()
        return True

    def _strike_delivered(self) -> None:
        """Remembered until it works, or a full disk would send one alert over and over."""
        if self._delivered is not None:
            outbox.record_attempt(self._database, self._delivered, None)
            self._delivered = None

    def _postpone(self, message: outbox.Message, failure: str, asked_pause: int) -> None:
        pause = min(max(2**message.attempts, asked_pause), _LONGEST_PAUSE_SECONDS)
        last = message.attempts + 1 >= _MOST_ATTEMPTS
        outbox.record_attempt(self._database, message, None if last else pause)
        plan = "Giving up on this alert" if last else f"Trying again in {pause} s"
        # The rest of the URL is a secret.
        _log.warning("The webhook at %s failed (%s). %s.", self._url.host, failure, plan)

    def _send(self, message: outbox.Message) -> tuple[str | None, int]:
        """What went wrong, if anything, and the pause that the receiver asks for."""
        headers = self._headers(message)
        try:
            with self._client.stream("POST", self._url, content=message.body, headers=headers) as reply:
                asked = reply.headers.get("retry-after", "")
                failure = None if reply.is_success else f"HTTP {reply.status_code}"
                return failure, int(asked[:9]) if asked.isdecimal() else 0
        except httpx.HTTPError as error:
            return type(error).__name__, 0

    def _headers(self, message: outbox.Message) -> dict[str, str]:
        now = str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "user-agent": f"wakeline/{VERSION}",
            "webhook-id": message.id,
            "webhook-timestamp": now,
        }
        if self._key is not None:
            signature = hmac.digest(self._key, f"{message.id}.{now}.".encode() + message.body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
        return headers
