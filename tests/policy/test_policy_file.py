import pytest
from hypothesis import given
from hypothesis import strategies as st

from kenward.common.errors import BadInput
from kenward.policy.rule.policy_file import parse_policy
from tests.embedded import POLICY


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("clearance: internal", "clearance: intrenal", '9: identity "clerk" has clearance "intrenal"; the levels are'),
        ("secret:finance,people", "secret:legal", "6: .* the compartments are finance, people"),
        ("  clerk:", "  director:", '8: "director" appears twice in identities'),
        ("fresh:", "Fresh:", '12: the policy has no key "Fresh"; did you mean "fresh"'),
        ("ceilings: {unknown: public, familiar: internal}\n", "", '1: the policy needs the key "ceilings"'),
        ("unknown: public", "unknown: secret", "11: the ceiling for familiar must dominate"),
        ("familiar: internal", "familiar: null", "11: the ceiling for familiar must dominate"),
        ("familiar: internal", "familiar: secret:finance,people", "11: inside braces, put quotes"),
        ("memo: [read, write]}\nceil", "memo: [reed]}\nceil", '10: identity "clerk" permits "reed"; the actions are'),
        ("memo: [read, write]}\nceil", "memo: read}\nceil", "10: .* must be a list"),
        ("write: alter", "write: change", '3: action "write" is "change"; it must be observe or alter'),
        ("secret: 20", "secret: 20s", "12: .* whole number of seconds"),
        ("secret: 20", "top: 20", '12: fresh names "top"'),
        ("[report]\n", "[reports]\n", '13: labels_from_app names "reports"'),
        ("[report]\n", "[report]\nno_write_down: maybe\n", "14: .* it must be true or false"),
        ("[report]\n", "[report]\nverdicts: [bots]\n", '14: a kind of verdict is "bots"; it must be copied_profile'),
        ("[public, internal,", "[public, public, internal,", '1: "public" appears twice'),
        ("[finance, people]", "['a:b']", '2: compartments: "a:b" is not a name'),
        ("  clerk:", "\tclerk:", "8: not valid YAML: .* not tabs"),
    ],
)
def test_an_error_names_the_line_and_the_cause(old, new, message):
    assert old in POLICY
    with pytest.raises(BadInput, match=f"^policy.yaml:{message}"):
        parse_policy(POLICY.replace(old, new), "policy.yaml")


def test_words_that_yaml_would_convert_stay_words():
    policy = parse_policy(POLICY.replace("finance", "no").replace("people", "1.10"))
    assert policy.identities["director"].clearance.text == "secret:1.10,no"


def test_a_fresh_bound_holds_upwards_and_the_stricter_wins():
    policy = parse_policy(POLICY.replace("{secret: 20}", "{secret: 60, internal: 30}"))
    assert policy.fresh_seconds == {1: 30, 2: 30, 3: 30}


def test_a_label_has_one_spelling():
    assert parse_policy(POLICY).lattice.parse(" secret : people, finance,people").text == "secret:finance,people"


def alias_bomb():
    actions = "&a [" + ",".join(["read"] * 1000) + "]"
    types = "&t {t: " + actions + "".join(f", t{n}: *a" for n in range(1000)) + "}"
    return POLICY.replace("{report: [read, write], memo: [read, write]}", types, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("[" * 100_000, "nesting"),
        ("#" * 1_000_001, "over"),
        (alias_bomb(), "expands"),
        ("\0", "not YAML"),
    ],
    ids=range(5),
)
def test_a_file_past_a_limit_is_refused(text, message):
    with pytest.raises(BadInput, match=message):
        parse_policy(text)


@given(st.integers(0, len(POLICY)), st.integers(0, 30), st.text("[]{}:,&*!~-?#'\"\n \ta1<|>%", max_size=6))
def test_a_damaged_file_is_a_policy_or_a_clear_error(start, length, noise):
    try:
        assert parse_policy(POLICY[:start] + noise + POLICY[start + length :], "p").lattice.levels
    except BadInput as error:
        message = str(error)
    else:
        return
    assert message.startswith("p:")


def test_only_an_explicit_empty_list_turns_every_verdict_off():
    assert parse_policy(POLICY + "verdicts:\n").verdicts == parse_policy(POLICY).verdicts != frozenset()
    assert parse_policy(POLICY + "verdicts: []\n").verdicts == frozenset()
