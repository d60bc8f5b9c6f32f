import hashlib

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kenward.learning.attributes import MATCHED
from kenward.learning.captures import MAX_CAPTURE_BYTES, CaptureError, Dialect, read_capture
from kenward.learning.matcher import Likeness, compare
from tests.captures import CHROMIUM, FIREFOX, altered

CAPTURE = orjson.loads(CHROMIUM.read_bytes())
BARE = {name: component.get("value") for name, component in CAPTURE["components"].items()}
REAL = read_capture(CHROMIUM.read_bytes())
IMAGE = "data:image/png;base64,AAAA"
HASH = "sha256:" + hashlib.sha256(IMAGE.encode()).hexdigest()
V2 = {
    "userAgent": CAPTURE["userAgent"],
    "language": "en-US",
    "colorDepth": 24,
    "deviceMemory": 8,
    "hardwareConcurrency": 2,
    "screenResolution": [600, 800],
    "timezone": "UTC",
    "platform": "Linux x86_64",
    "doNotTrack": "not available",
    "plugins": [["Chrome PDF Plugin", "", []]],
    "canvas": ["canvas winding:yes", f"canvas fp:{IMAGE}"],
    "webgl": [IMAGE, "webgl vendor:WebKit", "webgl version:WebGL 1.0 (OpenGL ES 2.0 Chromium)"],
    "webglVendorAndRenderer": "Google Inc. (Google)~" + BARE["webGlBasics"]["rendererUnmasked"],
    "touchSupport": [0, False, False],
    "fonts": ["Arial", "Courier", "Helvetica", "Times"],
    "audio": "124.04345808873768",
}


def read(components, **rest):
    return read_capture(orjson.dumps({"components": components, **rest}))


def missing(fingerprint):
    return {row.name for row, value in zip(MATCHED, fingerprint.values, strict=False) if value is None}


def test_every_attribute_is_read_from_a_real_browser():
    assert missing(REAL) == set()
    assert missing(read_capture(FIREFOX.read_bytes())) == {
        "browser brand",
        "graphics card",
        "drawing of shapes",
        "drawing of text",
        "memory",
    }


def test_a_raw_result_equals_what_the_agent_sends():
    values = BARE | {"canvas": {"geometry": IMAGE, "text": IMAGE}}
    timed = {name: {"value": value, "duration": 3} for name, value in values.items()}
    raw = read(timed, userAgent=CAPTURE["userAgent"], visitorId="f00", version="5.0.0")
    assert raw == read_capture(altered(CHROMIUM, canvas={"geometry": HASH, "text": HASH}))


def test_bare_values_and_unknown_components_change_nothing():
    assert read(BARE | {"novelty": [1]}, userAgent=CAPTURE["userAgent"]) == REAL


def test_version_2_reads_alike_as_a_list_a_mapping_and_with_hashed_images():
    listed = read([{"key": key, "value": value} for key, value in V2.items()])
    assert listed.dialect is Dialect.V2
    assert missing(listed) == {"text size", "processor type"}
    assert listed == read(V2) == read(orjson.loads(orjson.dumps(V2).replace(IMAGE.encode(), HASH.encode())))


def test_only_what_both_versions_measure_alike_is_compared_across_them():
    levels = {row.attribute: row.level for row in compare(read(V2), REAL).evidence}
    assert "different" not in levels.values()
    assert levels["graphics card"] == levels["screen size"] == levels["browser engine"] == "same"
    assert levels["fonts"] == levels["audio"] == levels["drawing of text"] == "incomparable"


def test_answering_in_the_other_version_does_not_dodge_the_comparison():
    assert compare(REAL, read(V2)).likeness is Likeness.WITHHELD


@pytest.mark.parametrize(
    ("name", "component", "lost"),
    [
        ("audio", {"error": {"message": "timeout"}}, "audio"),
        ("audio", {"value": -4}, "audio"),
        ("audio", {"duration": 2}, "audio"),
        ("timezone", {"value": "not available"}, "time zone"),
        ("timezone", {"value": "UTC", "error": "failed"}, "time zone"),
        ("canvas", {"value": BARE["canvas"] | {"text": "unstable"}}, "drawing of text"),
        ("canvas", {"value": BARE["canvas"] | {"geometry": "unsupported"}}, "drawing of shapes"),
        ("hardwareConcurrency", {"value": True}, "processor cores"),
        ("screenResolution", {"value": [None, 600]}, "screen size"),
        ("fonts", {"value": "Arial"}, "fonts"),
        ("fonts", {"value": [["Arial"]]}, "fonts"),
        ("webGlBasics", {"value": -1}, "graphics card"),
    ],
)
def test_what_is_not_a_measurement_is_left_out(name, component, lost):
    assert missing(read(CAPTURE["components"] | {name: component}, userAgent=CAPTURE["userAgent"])) == {lost}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_are_read(encoding):
    assert read_capture(CHROMIUM.read_text().encode(encoding)) == REAL


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not JSON"),
        (b'{"components":\n {', "not JSON at line 2"),
        (b'{"components": {"timezone": "\\ud800"}}', "not JSON"),
        (b'{"components": "\xff"}', "not Unicode"),
        (b"[]", "not a capture"),
        (b'{"userAgent": "x"}', "not a capture"),
        (b'{"components": null}', "must be an object"),
        pytest.param(b"[" * 100_000, "not JSON", id="deep"),
        pytest.param(b'{"components": {}}'.ljust(MAX_CAPTURE_BYTES + 1), "too large", id="large"),
    ],
)
def test_what_is_not_a_capture_is_refused_with_the_cause(data, cause):
    with pytest.raises(CaptureError, match=cause):
        read_capture(data)


INNER_KEYS = "value error key text geometry brands platform vendor version rendererUnmasked maxTouchPoints"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(INNER_KEYS.split()), inner),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None)
@given(JSON | st.fixed_dictionaries({"components": JSON, "userAgent": JSON}))
def test_any_json_is_read_or_refused_in_one_line(document):
    try:
        fingerprint = read_capture(orjson.dumps(document))
    except CaptureError as error:
        refusal = str(error)
    else:
        refusal = None
        assert compare(fingerprint, fingerprint).likeness is Likeness.WITHHELD
    assert refusal is None or len(refusal.splitlines()) == 1


@settings(derandomize=True, deadline=None, database=None)
@given(JSON)
def test_any_value_in_any_component_is_read_and_agrees_with_itself(junk):
    for components in BARE, V2:
        for name in components:
            fingerprint = read(components | {name: junk})
            assert compare(fingerprint, fingerprint).likeness is Likeness.MATCH
            assert len(compare(REAL, fingerprint).evidence) == len(MATCHED)
