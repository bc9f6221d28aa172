from tests.servers.conftest import clock, delivery  # noqa: F401
