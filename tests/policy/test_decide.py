"""`decide` against a reference model, on random policies that go through the real file reader."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from kenward.policy.rule.decide import decide
from kenward.policy.rule.policy_file import parse_policy
from kenward.policy.rule.terms import TRUST_BY_NAME, Effect, Trust
from tests.embedded import POLICY

LEVELS, COMPARTMENTS = ["low", "mid", "high"], ["a", "b"]
ACTIONS, TYPES, IDENTITIES = {"read": "observe", "write": "alter"}, ["x", "y"], ["p", "q", "r"]

LABELS = [(level, frozenset(some)) for level in range(3) for some in ("", "a", "b", "ab")]
labels = st.sampled_from(LABELS)


def dominates(high, low):
    return high is not None and high[0] >= low[0] and high[1] >= low[1]


def reference(model, grants, trust, action, kind, label):
    effects = {"DENY"}
    for name, override in grants.items():
        identity = model["identities"].get(name)
        if identity and label and action in identity["permissions"].get(kind, []):
            clearance = override or identity["clearance"]
            writes_down = model["no_write_down"] and ACTIONS[action] == "alter" and label != clearance
            if dominates(clearance, label) and not writes_down:
                effects.add("ALLOW" if trust == "trusted" or dominates(model["ceilings"][trust], label) else "STEP_UP")
    return next(effect for effect in ("ALLOW", "STEP_UP", "DENY") if effect in effects)


def spelled(label):
    return label and LEVELS[label[0]] + (":" + ",".join(sorted(label[1])) if label[1] else "")


@st.composite
def models(draw):
    actions = st.sampled_from([["read", "write"], ["read"], ["write"], []])
    identity = st.fixed_dictionaries({"clearance": labels, "permissions": st.fixed_dictionaries({"x": actions})})
    familiar = draw(labels | st.none())
    unknown = draw(st.sampled_from([None, *(label for label in LABELS if dominates(familiar, label))]))
    return {
        "identities": {name: draw(identity) for name in IDENTITIES[:2]},
        "ceilings": {"unknown": unknown, "familiar": familiar},
        "no_write_down": draw(st.booleans()),
    }


def policy_of(model):
    identities = {name: one | {"clearance": spelled(one["clearance"])} for name, one in model["identities"].items()}
    ceilings = {trust: spelled(label) for trust, label in model["ceilings"].items()}
    head = {"levels": LEVELS, "compartments": COMPARTMENTS, "actions": ACTIONS}
    return parse_policy(json.dumps(head | model | {"identities": identities, "ceilings": ceilings}))


def effects(model, grants):
    """For every request, the effect at each trust, lowest first."""
    policy, held = policy_of(model), {name: spelled(override) for name, override in grants.items()}
    for action in [*ACTIONS, "unheard-of"]:
        for kind in TYPES:
            for label in [*LABELS, None]:
                outcomes = {
                    name: decide(policy, held, trust, action, kind, spelled(label))
                    for name, trust in TRUST_BY_NAME.items()
                }
                yield (action, kind, label), {name: outcome.effect.name for name, outcome in outcomes.items()}


all_grants = st.dictionaries(st.sampled_from(IDENTITIES), st.none() | labels)


@settings(max_examples=300)
@given(models(), all_grants)
def test_decide_equals_the_reference_model(model, grants):
    for request, by_trust in effects(model, grants):
        assert by_trust == {trust: reference(model, grants, trust, *request) for trust in by_trust}, request


@settings(max_examples=300)
@given(models(), all_grants)
def test_trust_only_narrows_and_never_lifts_a_denial(model, grants):
    possible = {("DENY",) * 3, ("ALLOW",) * 3, ("STEP_UP", "ALLOW", "ALLOW"), ("STEP_UP", "STEP_UP", "ALLOW")}
    for request, by_trust in effects(model, grants):
        assert (by_trust["unknown"], by_trust["familiar"], by_trust["trusted"]) in possible, request


@given(st.text(), st.sampled_from(["", "secret:", "secret:legal", "Secret", "secret:finance,"]))
def test_a_label_that_the_policy_does_not_know_is_denied(noise, near_miss):
    policy = parse_policy(POLICY)
    for label in (near_miss, noise + "?"):
        outcome = decide(policy, {"director": None}, Trust.TRUSTED, "read", "report", label)
        assert outcome[:2] == (Effect.DENY, ("unknown_label" if label else "no_label",))


def test_two_identities_are_never_mixed():
    policy = parse_policy(POLICY.replace("report: [read, write], memo", "report: [read], memo", 1))
    outcome = decide(policy, {"director": None, "clerk": None}, Trust.TRUSTED, "write", "report", "secret")
    assert outcome[:2] == (Effect.DENY, ("not_permitted", "clearance_too_low"))


def test_a_session_label_never_stands_in_for_a_lower_clearance():
    outcome = decide(parse_policy(POLICY), {"clerk": None}, Trust.TRUSTED, "read", "report", "secret", "secret")
    assert outcome[:2] == (Effect.DENY, ("unknown_clearance",))
