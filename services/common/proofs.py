"""Key proofs: DPoP (RFC 9449), with one more claim, `bh`, that covers the request's body."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from joserfc import jws
from joserfc.errors import JoseError
from joserfc.jwk import ECKey
from joserfc.util import urlsafe_b64encode
from pydantic import BaseModel, Field, ValidationError

from .errors import Cause, Refusal

MOUNT = "/kenward"
_LONGEST_PROOF = 2048


@dataclass(frozen=True, slots=True)
class Proof:
    browser_id: str
    id: str  # the same for a replay, and for nothing else
    nonce: str


class _PublicKey(BaseModel):
    kty: Literal["EC"]
    crv: Literal["P-256"]
    x: str = Field(pattern=r"^[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]$")
    y: str = Field(pattern=r"^[A-Za-z0-9_-]{42}[AEIMQUYcgkosw048]$")
    d: None = None


class _Header(BaseModel):
    typ: Literal["dpop+jwt"]
    alg: Literal["ES256"]
    jwk: _PublicKey


class _Claims(BaseModel, strict=True):
    jti: str = Field(min_length=1)
    htm: Literal["POST"]
    htu: str
    iat: float  # never compared: browsers' clocks are often wrong, so the nonce or the pass dates a proof
    bh: str
    nonce: str = ""
    ath: str = ""


def digest(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).decode()


def verify_proof(text: str, body: bytes, call: str, origins: Collection[str], access_token: str = "") -> Proof:
    """Checks all but the nonce and reuse, which are for whoever spends the proof."""
    if not 0 < len(text) <= _LONGEST_PROOF:
        raise _invalid(f"send one DPoP header, of at most {_LONGEST_PROOF} bytes")
    try:
        signed = jws.extract_compact(text.encode())
        header = _Header.model_validate(signed.protected)
        claims = _Claims.model_validate_json(signed.payload)
        key, browser_id = _import_key(header.jwk.x, header.jwk.y)
        genuine = jws.validate_compact(signed, key, ["ES256"])
    except ValidationError as error:
        first = error.errors()[0]
        raise _invalid(f"{'.'.join(map(str, first['loc'])) or 'claims'}: {first['msg']}") from None
    except (JoseError, ValueError, TypeError):
        raise _invalid("not a JWT signed with ES256") from None
    if not genuine:
        raise _invalid("the signature is not its key's")
    if not any(claims.htu == f"{origin}{MOUNT}/{call}" for origin in origins):
        raise _invalid("it was made for another URL")
    if claims.bh != digest(body):
        raise _invalid("it was made for another body")
    if access_token and claims.ath != digest(access_token.encode()):
        raise _invalid("it was made for another pass")
    return Proof(browser_id, digest(f"{browser_id} {claims.jti}".encode()), claims.nonce)


@lru_cache(maxsize=16_384)
def _import_key(x: str, y: str) -> tuple[ECKey, str]:
    key = ECKey.import_key({"kty": "EC", "crv": "P-256", "x": x, "y": y})
    return key, key.thumbprint()


def _invalid(why: str) -> Refusal:
    return Refusal(Cause.PROOF_INVALID, f"invalid key proof: {why}")
