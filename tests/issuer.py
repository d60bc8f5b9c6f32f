"""A small OpenID provider on loopback. Whoever comes to it is signed in with `claims`."""

import base64
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

AUDIENCE = "reports"


@contextmanager
def serving(handler):
    """Gives its URL."""
    handler.log_message = lambda *_: None
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Issuer:
    def __init__(self):
        self.url, self.claims, self.fetches, self.down = "", {}, 0, False
        self._codes, self.last_tokens = {}, []
        self.rotate()

    def rotate(self):
        self.key = RSAKey.generate_key(2048, {"kid": secrets.token_hex(4), "use": "sig"})

    def token(self, sub, key=None, **claims):
        now, key = int(time.time()), key or self.key
        usual = {"iss": self.url, "aud": AUDIENCE, "sub": sub, "iat": now, "exp": now + 3600, "auth_time": now}
        given = {name: value for name, value in (usual | {"sid": "one"} | claims).items() if value is not None}
        return jwt.encode({"alg": "RS256", "kid": self.key.kid}, given, key)

    def answer(self, path, fields):
        if path == "/jwks":
            self.fetches += 1
            return {"keys": [self.key.as_dict(private=False)]}
        if path == "/authorize":
            code = secrets.token_hex(8)
            self._codes[code] = self.claims | {"sid": code, "nonce": fields.get("nonce")}
            return f"{fields['redirect_uri']}?{urlencode({'code': code, 'state': fields['state']})}"
        if path == "/token":
            token = self.token(**self._codes.pop(fields["code"]), email="user@example.org", email_verified=True)
            self.last_tokens.append(token)
            return {"access_token": "unused", "token_type": "Bearer", "expires_in": 3600, "id_token": token}
        endpoints = {"jwks_uri": "/jwks", "authorization_endpoint": "/authorize", "token_endpoint": "/token"}
        listed = {name: self.url + path for name, path in endpoints.items()}
        return {"issuer": self.url, "id_token_signing_alg_values_supported": ["RS256"], **listed}


@contextmanager
def running_issuer():
    issuer = Issuer()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
            answer = issuer.answer(url.path, dict(parse_qsl(url.query + body.decode())))
            self.send_response(503 if issuer.down else 302 if isinstance(answer, str) else 200)
            self.send_header(
                *(("location", answer) if isinstance(answer, str) else ("content-type", "application/json"))
            )
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET

    with serving(Handler) as issuer.url:
        yield issuer


def unsigned(token):
    header = base64.urlsafe_b64encode(b'{"alg":"none"}').rstrip(b"=").decode()
    return f"{header}.{token.split('.')[1]}."
