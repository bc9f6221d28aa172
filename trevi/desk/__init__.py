"""The web desk: a client of the servers, for editors, operators and programs that speak HTTP."""
