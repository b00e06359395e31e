"""Who may ask: a token if there is one, and never a page of another site."""

import hmac
from base64 import b64decode
from ipaddress import ip_address

from starlette.datastructures import URL, Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wakeline.server.refusal import Refusal

_RESPONSE_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


class Auth:
    """Middleware that checks the token, host and origin of every request."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _RESPONSE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            if refusal := self._objection(scope, headers):
                app = refusal.response(headers)
        await app(scope, receive, send_guarded)

    def _objection(self, scope: Scope, headers: Headers) -> Refusal | None:
        # A site can point its own name at 127.0.0.1. It cannot then know a token.
        if self._token is None and not _names_loopback(headers.get("host", "localhost")):
            return Refusal(403, "Without a token, the server answers only to localhost and 127.0.0.1.")
        if _from_another_site(scope["method"], headers):
            return Refusal(403, "A page from another origin may not use this server.")
        if scope["path"] == "/healthz" or has_token(headers.get("authorization", ""), self._token):
            return None
        return Refusal(401, "Send 'Authorization: Bearer TOKEN'. In a browser, the token is the password.")


def _names_loopback(host: str) -> bool:
    try:
        return "@" not in host and is_loopback(URL(f"//{host}").hostname or "")
    except ValueError:
        return False


def _from_another_site(method: str, headers: Headers) -> bool:
    """Exporters send neither header. Browsers send one, and a page cannot forge it."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":
        return False
    if origin is not None:
        return origin.partition("://")[2].lower() != headers.get("host", "").lower()
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return site not in (None, "none") and not followed_link


def has_token(authorization: str, token: str | None) -> bool:
    return token is None or hmac.compare_digest(_offered_token(authorization), token.encode())


def _offered_token(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1", errors="replace")
    try:
        return b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
