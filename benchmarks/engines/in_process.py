"""The rule alone, beside two engines that run inside a Python program."""

import json
import statistics
import time
from collections.abc import Callable, Sequence

import casbin
import cedarpy

from kenward.policy.rule.decide import decide
from kenward.policy.rule.policy_file import parse_policy
from kenward.policy.rule.terms import Effect, Trust

from ..results import ROUNDS, Result, against
from .ours import POLICY
from .workload import IDENTITIES, LABELS, Question, Workload, spelled_out

Run = Callable[[], list[bool]]

_CEDAR = """\
permit (principal in Identity::"{name}", action in [{actions}], resource is Report)
when {{ resource.level <= {level} && {compartments}.containsAll(resource.compartments)
        && (context.trusted || resource.level == 0) }};
"""
_CASBIN = """\
[request_definition]
r = identity, action, level, compartments, trusted
[policy_definition]
p = identity, action, level, compartments
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = r.identity == p.identity && r.action == p.action && within(r.level, r.compartments, p.level, p.compartments) && (r.trusted || r.level == 0)
"""  # noqa: E501


def ours(questions: Sequence[Question]) -> Run:
    policy = parse_policy(json.dumps(POLICY))
    asked = [
        ({user.identity: None}, Trust.TRUSTED if user.trusted else Trust.UNKNOWN, action, "report", label)
        for user, action, _, label in questions
    ]
    return lambda: [decide(policy, *one).effect is Effect.ALLOW for one in asked]


def _cedar(questions: Sequence[Question]) -> Run:
    """At its best: everything parsed beforehand, an entity for each label and not each resource, and one batch."""
    text = "".join(
        _CEDAR.format(name=name, actions=", ".join(f'Action::"{one}"' for one in may), **spelled_out(clearance))
        for name, (clearance, may) in IDENTITIES.items()
    )
    policies = cedarpy.PolicySet.from_str(
        text.replace("'", '"').replace("[].containsAll(resource.compartments)", "resource.compartments.isEmpty()")
    )
    reports = [{"uid": {"type": "Report", "id": one}, "attrs": spelled_out(one), "parents": []} for one in set(LABELS)]
    entities = cedarpy.Entities.from_json_str(json.dumps(reports))
    asked = [
        {
            "principal": {"type": "Identity", "id": user.identity},
            "action": {"type": "Action", "id": action},
            "resource": {"type": "Report", "id": label},
            "context": json.dumps({"trusted": user.trusted}),
        }
        for user, action, _, label in questions
    ]
    return lambda: [one.allowed for one in cedarpy.is_authorized_batch(asked, policies, entities)]


def _casbin(questions: Sequence[Question]) -> Run:
    enforcer = casbin.Enforcer(casbin.Enforcer.new_model(text=_CASBIN))
    enforcer.add_function(
        "within", lambda level, own, most, held: level <= int(most) and all(one in held for one in own)
    )
    for name, (clearance, may) in IDENTITIES.items():
        for action in may:
            enforcer.add_policy(name, action, str(spelled_out(clearance)["level"]), clearance)
    asked = [
        (user.identity, action, *spelled_out(label).values(), user.trusted) for user, action, _, label in questions
    ]
    return lambda: [enforcer.enforce(*one) for one in asked]


def speed() -> list[Result]:
    workload = Workload()
    questions = [workload.question() for _ in range(5000)]
    runs = {"ours": ours(questions), "cedarpy": _cedar(questions), "pycasbin": _casbin(questions)}
    expected, taken = runs["ours"](), {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            started, answers = time.process_time(), run()
            taken[name].append((time.process_time() - started) / len(questions) * 1e6)
            assert answers == expected, f"{name} answers otherwise"
    cost = {name: statistics.median(rounds) for name, rounds in taken.items()}
    return [
        against("decide_in_process", "µs", cost["ours"], cost["cedarpy"], "cedarpy"),
        against("decide_in_process_casbin", "µs", cost["ours"], cost["pycasbin"], "pycasbin"),
    ]
