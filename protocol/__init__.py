"""How the parts of TREVI talk: typed msgpack messages over ZeroMQ. See docs/protocol.md."""
