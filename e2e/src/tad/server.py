"""Runs ClickHouse from chdb, on the ports and with the users of the working folder's config.xml."""

from chdb import _chdb

_chdb.query(
    "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP; "
    # The server lives as long as this query does.
    "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null",
    "CSV",
    path="data",
)
