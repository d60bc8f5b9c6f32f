import posixpath
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kenward.common.errors import BadInput
from kenward.policy.rule.policy_file import parse_policy
from kenward.policy.rule.routes import route
from tests.proxying import AMBIGUOUS, EXAMPLES

TEXT = Path(EXAMPLES / "policy.yaml").read_text()
ROUTES = parse_policy(TEXT).routes
WIDE = parse_policy(TEXT.replace("path: /*,", "path: /**,")).routes


@pytest.mark.parametrize(
    ("method", "uri", "expected"),
    [
        ("GET", "/reports/q%C3%A9%201.html?a=../b", ("read", "report", "qé 1", "")),
        ("HEAD", "/board", ("read", "page", "/board", "secret")),
        ("GET", "/%62oard/a/b/", ("read", "page", "/board/a/b/", "secret")),
        ("POST", "/board/minutes/", ("write", "page", "/board/minutes/", "secret")),
        ("GET", "/", ("read", "page", "/", "public")),
        ("DELETE", "/", "no_route"),
        ("GET", "/other/page", "no_route"),
    ],
)
def test_the_first_route_that_matches_decides(method, uri, expected):
    assert route(ROUTES, method, uri) == expected


@pytest.mark.parametrize("uri", [*AMBIGUOUS, "board", "/%ff", "/%zz", "/a b", "/a#b", "/" + "a" * 5000])
def test_an_ambiguous_path_is_refused(uri):
    assert route(WIDE, "GET", uri) == "ambiguous_path"


@given(
    st.lists(st.sampled_from(["/", "/", "board", "BOARD", ".", "%2e", "%2F", "%25", "2f", ";", "\\", "%62oard", "x"]))
)
def test_whatever_a_lenient_server_takes_for_the_secret_folder_is_never_public(pieces):
    uri = "/" + "".join(pieces)
    segments = unquote(unquote(uri)).lower().replace("\\", "/").split("/")
    lenient = posixpath.normpath("/" + "/".join(one.partition(";")[0] for one in segments).lstrip("/"))
    if (lenient + "/").startswith("/board/"):
        assert getattr(route(WIDE, "GET", uri), "label", "refused") in ("secret", "refused")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("path: /board/**", "path: board", "is not a path"),
        ("path: /board/**", "path: /**/a", "at its end"),
        ("{id}.html", "{name}.html", "`{id}` once"),
        ("{id}.html", "*-*", "one `\\*`"),
        ("action: write, type", "action: post, type", "the actions are read, write"),
        ("page, label: public", "page", "label is missing"),
        ("    type: report\n", "    type: report\n    label: public\n", "label is fixed"),
        ("label: public", "label: open", "not one of this policy"),
        ("https://login", "http://login", "must be an https URL"),
        ("board: director", "board: chair", 'no identity "chair"'),
        ("strong_amr: [mfa]", "sign_in: //elsewhere.example", "a path on the app's origin"),
    ],
)
def test_a_wrong_route_or_issuer_is_named(old, new, message):
    assert old in TEXT
    with pytest.raises(BadInput, match=message):
        parse_policy(TEXT.replace(old, new))
