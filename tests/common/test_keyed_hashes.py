import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kenward.common.keyed_hashes import keyed_hash, with_keyed_hashes
from kenward.learning.captures import read_capture
from kenward.learning.features import Features, column_names, signs_of
from kenward.learning.manifest import STARTER, read_manifest
from kenward.learning.matcher import compare
from kenward.learning.scoring import Weights
from tests.captures import CHROMIUM, FIREFOX, altered
from tests.learning.machines import EVERYDAY, OTHER_MACHINE
from tests.stored import tables_holding

KEY = b"k" * 32
WEIGHTS = Weights.of(read_manifest(STARTER.read_bytes()))
CARD = "ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 Direct3D11 vs_5_0 ps_5_0, D3D11)"
COMMON = altered(CHROMIUM, fonts=["Calibri", "MS Outlook"], webGlBasics={"rendererUnmasked": "Apple GPU"})
CAPTURES = [
    COMMON,
    altered(FIREFOX),
    altered(CHROMIUM, fonts=["Calibri"], webGlBasics={"rendererUnmasked": CARD}),
    altered(CHROMIUM, audio="unstable", canvas={"geometry": "unstable", "text": "unstable"}),
    *(altered(CHROMIUM, **values) for values in (OTHER_MACHINE, *EVERYDAY.values())),
]


@pytest.mark.parametrize("capture", CAPTURES, ids=range(len(CAPTURES)))
def test_the_matcher_the_signs_and_the_network_make_the_same_of_a_hashed_capture(capture):
    hashed_weights = WEIGHTS.for_hashed_words(lambda word: keyed_hash(KEY, word))
    plain, hashed = read_capture(capture), read_capture(with_keyed_hashes(capture, KEY))
    for other in CAPTURES:
        expected = compare(read_capture(other), plain, WEIGHTS)
        assert compare(read_capture(with_keyed_hashes(other, KEY)), hashed, hashed_weights) == expected
    tokens = Features(column_names(image=False, with_claims=True), image=False)
    assert (tokens.row(hashed), signs_of(hashed)) == (tokens.row(plain), signs_of(plain))


async def test_no_table_holds_a_telling_value_and_the_detector_still_knows_a_common_one(kenward):
    owner = await kenward.log_in(agent=kenward.agent(COMMON), strong=True)
    await owner.must("observe")
    asking = await kenward.log_in(agent=kenward.agent(COMMON))
    [comparison] = (await kenward.last_assessment())["comparisons"]
    assert comparison["score"] == pytest.approx(compare(read_capture(COMMON), read_capture(COMMON), WEIGHTS).score)
    await asking.must("ask")

    values = {name: one.get("value") for name, one in owner.capture["components"].items()}
    telling = "Calibri", "GPU", "gpu", values["canvas"]["text"], str(values["audio"]), str(values["math"]["acosh"])
    assert await tables_holding(kenward.database, *telling, values["webGlExtensions"]["parameters"]) == set()
    assert await kenward.trust(owner) == ("trusted", "enrolled_key")


def test_another_deployment_stores_other_values():
    assert read_capture(with_keyed_hashes(COMMON, KEY)) != read_capture(with_keyed_hashes(COMMON, b"other"))


NAMES = st.sampled_from(["value", "canvas", "text", "fonts", "audio", "webGlBasics", "renderer", "math", ""])
LEAVES = st.none() | st.booleans() | st.floats(allow_nan=False) | st.integers(-5, 2**63) | st.text(max_size=5)


@given(
    st.dictionaries(NAMES, st.recursive(LEAVES, lambda one: st.lists(one) | st.dictionaries(NAMES, one), max_leaves=8))
)
def test_any_components_can_be_hashed_and_read(components):
    hashed = with_keyed_hashes(orjson.dumps({"userAgent": "", "components": components}), KEY)
    assert orjson.loads(hashed)["components"].keys() == components.keys()
    read_capture(hashed)
