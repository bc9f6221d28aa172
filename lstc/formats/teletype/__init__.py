"""The teletype formats ANPA-1312 and IPTC 7901."""
