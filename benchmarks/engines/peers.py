"""Cerbos and OPA on the same rule. They store nothing, so each request brings the label and the session's trust."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import grpc
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from joserfc import jwt
from joserfc.jwk import OKPKey

from scripts.stack.programs import Program, answers, free_port

from .ways import Request, Way
from .workload import IDENTITIES, Question, User, Workload, spelled_out

# Less garbage collection, and no hand-offs between cores, give the least CPU a request.
_TUNED = {"GOGC": "800", "GOMAXPROCS": "1"}
_JSON = {"content-type": "application/json"}
_KEY = OKPKey.generate_key("Ed25519", {"kid": "one", "alg": "EdDSA"})

_DOMINATES = "R.attr.level <= {level} && R.attr.compartments.all(one, one in {compartments})"
_CERBOS_POLICY = {
    "apiVersion": "api.cerbos.dev/v1",
    "resourcePolicy": {
        "version": "default",
        "resource": "report",
        "rules": [
            {
                "roles": [name],
                "actions": may,
                "effect": "EFFECT_ALLOW",
                "condition": {
                    "match": {
                        "expr": _DOMINATES.format(**spelled_out(clearance))
                        + " && (request.aux_data.jwt.trusted || R.attr.level == 0)"
                    }
                },
            }
            for name, (clearance, may) in IDENTITIES.items()
        ],
    },
}
_REGO = """\
package bench

default allow := false

allow if {
	identity := data.identities[input.identity]
	input.action in identity.may
	input.label.level <= identity.level
	every one in input.label.compartments { one in identity.compartments }
	within_ceiling
}

within_ceiling if input.trusted

within_ceiling if input.label.level == 0
"""


@cache
def _token(user: User) -> str:
    claims = {"sub": user.name, "trusted": user.trusted, "exp": int(time.time()) + 3600}
    return jwt.encode({"alg": "EdDSA", "kid": "one"}, claims, _KEY, algorithms=["EdDSA"])


def _for_cerbos(questions: list[Question]) -> dict[str, object]:
    user = questions[0].user
    return {
        "principal": {"id": user.name, "roles": [user.identity]},
        "resources": [
            {"actions": [one.action], "resource": {"kind": "report", "id": one.id, "attr": spelled_out(one.label)}}
            for one in questions
        ],
        "auxData": {"jwt": {"token": _token(user)}},
    }


def _from_cerbos(reply: dict) -> list[bool]:
    return ["EFFECT_ALLOW" in one["actions"].values() for one in reply["results"]]


@contextmanager
def _started(program: Program) -> Iterator[Program]:
    program.start()
    try:
        program.wait_ready()
        yield program
    finally:
        program.stop()


@contextmanager
def cerbos(directory: Path, workload: Workload, tuned: bool) -> Iterator[list[Way]]:
    """It audits every decision to a file, and checks a JWT. Tuned, it caches every session's, and logs no more."""
    server, home = ("Cerbos, tuned", directory / "cerbos-tuned") if tuned else ("Cerbos", directory / "cerbos")
    (home / "policies").mkdir(parents=True)
    (home / "policies/report.json").write_text(json.dumps(_CERBOS_POLICY))
    (home / "keys.json").write_text(json.dumps({"keys": [_KEY.as_dict(private=False)]}))
    http, rpc = free_port(), free_port()
    settings = {
        "server": {"httpListenAddr": f"127.0.0.1:{http}", "grpcListenAddr": f"127.0.0.1:{rpc}"},
        "telemetry": {"disabled": True},
        "storage": {"driver": "disk", "disk": {"directory": str(home / "policies")}},
        "audit": {
            "enabled": True,
            "accessLogsEnabled": not tuned,
            "backend": "file",
            "file": {"path": str(home / "audit.log")},
        },
        "auxData": {
            "jwt": {"keySets": [{"id": "one", "local": {"file": str(home / "keys.json")}}]}
            | ({"cacheSize": 20_000} if tuned else {})
        },
    }
    (home / "settings.yaml").write_text(json.dumps(settings))
    command = ["cerbos", "server", f"--config={home}/settings.yaml", *["--log-level=error"] * tuned]
    ready = partial(answers, f"http://127.0.0.1:{http}/_cerbos/health")
    with _started(Program("cerbos", command, home / "cerbos.log", ready, _TUNED if tuned else {})) as program:
        with grpc.insecure_channel(f"127.0.0.1:{rpc}", [("grpc.enable_http_proxy", 0)]) as channel:
            service = DescriptorPool(ProtoReflectionDescriptorDatabase(channel)).FindServiceByName(
                "cerbos.svc.v1.CerbosService"
            )
            method = service.methods_by_name["CheckResources"]
            request, response = GetMessageClass(method.input_type), GetMessageClass(method.output_type)

        def encoded(questions: list[Question]) -> Request:
            body = ParseDict(_for_cerbos(questions), request()).SerializeToString()
            return Request(f"/{service.full_name}/{method.name}", {}, body)

        def decoded(reply: bytes) -> list[bool]:
            return _from_cerbos(MessageToDict(response.FromString(reply)))

        def as_json(questions: list[Question]) -> Request:
            return Request("/api/check/resources", _JSON, json.dumps(_for_cerbos(questions)).encode())

        yield [
            Way(server, "unary", program, rpc, True, workload.singles, encoded, decoded),
            Way(server, "batch", program, rpc, True, workload.batches, encoded, decoded),
            Way(
                server,
                "http",
                program,
                http,
                False,
                workload.singles,
                as_json,
                lambda reply: _from_cerbos(reply.json()),
            ),
        ]


@contextmanager
def opa(directory: Path, workload: Workload) -> Iterator[list[Way]]:
    """At its fastest: it checks no token, and keeps no log."""
    (home := directory / "opa/policy").mkdir(parents=True)
    identities = {name: spelled_out(clearance) | {"may": may} for name, (clearance, may) in IDENTITIES.items()}
    (home / "data.json").write_text(json.dumps({"identities": identities}))
    (home / "bench.rego").write_text(_REGO)

    def write(questions: list[Question]) -> Request:
        [(user, action, resource_id, label)] = questions
        asked = {"identity": user.identity, "trusted": user.trusted, "action": action, "id": resource_id}
        return Request(
            "/v1/data/bench/allow", _JSON, json.dumps({"input": asked | {"label": spelled_out(label)}}).encode()
        )

    address = f"127.0.0.1:{(port := free_port())}"
    command = ["opa", "run", "--server", f"--addr={address}", "--log-level=error", "--skip-version-check", home]
    ready = partial(answers, f"http://{address}/health")
    with _started(Program("opa", command, home.with_name("opa.log"), ready, _TUNED)) as program:
        yield [
            Way(
                "OPA, tuned",
                "http",
                program,
                port,
                False,
                workload.singles,
                write,
                lambda reply: [reply.json()["result"]],
            )
        ]
