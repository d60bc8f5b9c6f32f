"""Nothing leaves the machine in clear by default. None of these opens a connection."""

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
