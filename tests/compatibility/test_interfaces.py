"""Nothing that a release offered to programs is removed or narrowed."""

import msgpack
import pytest

from tests.compatibility import surface
from tests.compatibility.comparing import differences, narrowings
from tests.compatibility.released import RELEASES
from trevi.deploy.settings import Settings


def test_the_first_release_is_among_those_tested():
    assert "6362ea1" in [it.commit for it in RELEASES]


@pytest.mark.parametrize("interface", ["commands", "exports", "messages"])
def test_interface_has_only_grown(release, interface):
    frozen, today = release.read(f"snapshots/{interface}.json"), getattr(surface, interface)()
    assert list(narrowings(frozen, today)) == []


def test_every_released_frame_is_read_and_written_again_whole(release):
    codec = surface.codec
    for name, frames in release.read("snapshots/frames.json").items():
        kind = surface.REQUESTS[name]
        request, reply = bytes.fromhex(frames["request"]), bytes.fromhex(frames["reply"])
        again = {
            request: codec.encode_request(1, codec.decode(request).request({kind.method: kind})),
            reply: codec.encode_reply(1, codec.decode(reply).reply(kind.reply_type())),
        }
        for old, new in again.items():
            assert list(differences(msgpack.unpackb(old), msgpack.unpackb(new), name)) == []


def test_default_settings_have_only_the_keys_that_a_released_client_reads(release):
    frozen = release.read("home/settings.json")
    today = Settings(outputs={"any": {"to_dir": "out"}}).model_dump()
    assert today.keys() <= frozen.keys()
    assert today["outputs"]["any"].keys() <= next(iter(frozen["outputs"].values())).keys()
