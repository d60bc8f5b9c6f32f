"""Nothing leaves the machine in clear by default. None of these opens a connection."""

import traceback

import pytest

from kenward.common.engines import create_engine
from kenward.common.errors import BadInput
from kenward.common.kafka.cluster import Cluster
from kenward.common.settings import Settings
from kenward.common.tls import channel_credentials, server_credentials

WAYS = {
    "listening": (lambda host: {"host": host}, server_credentials),
    "calling": (
        lambda host: {"policy_address": f"ipv4:127.0.0.1:1,{host}:1"},
        lambda one: channel_credentials(one, one.policy_address),
    ),
    "Kafka": (lambda host: {"kafka_servers": f"localhost:1,{host}:1"}, Cluster),
    "PostgreSQL": (
        lambda host: {"database_url": f"postgresql://u:p@{host}/d?sslmode=require"},
        lambda one: create_engine(one, 1),
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_plaintext_beyond_loopback_must_be_asked_for(way):
    settings_for, set_up = WAYS[way]
    set_up(Settings(**settings_for("127.0.0.1")))
    set_up(Settings(**settings_for("192.0.2.1"), allow_plaintext=True))
    with pytest.raises(BadInput, match=r"192\.0\.2\.1\) is not on loopback"):
        set_up(Settings(**settings_for("192.0.2.1")))


@pytest.mark.parametrize("password", ["hunter/2", "hunter[2", "hunter?2", "hunter#2", "hunter@2", "12/hunter"])
def test_a_database_password_that_breaks_the_url_is_not_quoted(password):
    with pytest.raises(BadInput, match="percent-encoded") as caught:
        create_engine(Settings(database_url=f"postgresql://u:{password}@127.0.0.1/d"), 1)
    assert "hunter" not in "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.parametrize(("options", "cause"), [("sslmode=sure", "sslmode"), ("sslrootcert=absent.pem", "not a file")])
async def test_a_wrong_tls_option_is_not_taken_for_an_outage(options, cause):
    with pytest.raises(BadInput, match=cause):
        await create_engine(Settings(database_url=f"postgresql://u:p@127.0.0.1:1/d?{options}"), 1).connect()
