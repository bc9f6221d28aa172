"""The parser server: it journals each story, and leases it to workers until it is delivered."""
