"""ClickHouse's HTTP interface in front of chdb, which is the real engine but cannot listen.

It carries statements, settings and bytes, checks the password, and logs each statement.

usage: front.py FOLDER PORT

FOLDER/users holds a file for each user, with its password. USER.profile beside it may hold the
user's default settings, as JSON.
"""

from __future__ import annotations

import json
import os
import re
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

FOLDER, PORT = Path(sys.argv[1]), int(sys.argv[2])
DATA = f"{FOLDER}/data?config-file={FOLDER}/config.xml"
IS_23 = not hasattr(Session, "send_query")
ONE_AT_A_TIME = threading.Lock()

# A replica on the engine's own `tcp_port` is local, so Distributed tables connect to nothing.
# The second shard of the cluster `limping` is a port of ours on which nothing listens.
DEAD_SHARD = socket.socket()
DEAD_SHARD.bind(("127.0.0.1", 0))
CONFIG = f"""<clickhouse>
  <timezone>UTC</timezone>
  <tcp_port>{PORT}</tcp_port>
  <max_server_memory_usage>4000000000</max_server_memory_usage>
  <macros><cluster>one</cluster></macros>
  <remote_servers><one><shard>
    <replica><host>127.0.0.1</host><port>{PORT}</port></replica>
  </shard></one><limping><shard>
    <replica><host>127.0.0.1</host><port>{PORT}</port></replica>
  </shard><shard>
    <replica><host>127.0.0.1</host><port>{DEAD_SHARD.getsockname()[1]}</port></replica>
  </shard></limping></remote_servers>
</clickhouse>"""


def set_all(settings: dict[str, str]) -> str:
    return "SET " + ", ".join(f"{name} = '{value}'" for name, value in settings.items())


def execute(statement: str, data: bytes, form: str, settings: dict[str, str]) -> Iterator[bytes]:
    with closing(Session(DATA)) as session:
        if settings:
            session.query(set_all(settings))
        if data:
            insert, _, form = statement.rpartition(" FORMAT ")
            with tempfile.NamedTemporaryFile(dir=FOLDER) as file:
                file.write(data)
                file.flush()
                session.query(f"{insert} FROM INFILE '{file.name}' FORMAT {form}")
        elif re.match(r"(/\*.*?\*/ )*SELECT", statement):
            with session.send_query(statement, form) as blocks:
                yield from (block.bytes() for block in blocks)
        else:
            yield session.query(statement, form).bytes()


def execute_23(statement: str, data: bytes, form: str, settings: dict[str, str]) -> Iterator[bytes]:
    """This chdb starts the engine for each query, and only prints its errors."""
    with ONE_AT_A_TIME, tempfile.NamedTemporaryFile(dir=FOLDER) as file:
        if data:
            Path(file.name).write_bytes(data)
            insert, _, form = statement.rpartition(" FORMAT ")
            statement = f"{insert} FROM INFILE '{file.name}' FORMAT {form}"
        prefix = f"{set_all(settings)}; " if settings else ""
        with tempfile.TemporaryFile(dir=FOLDER) as errors:
            os.dup2(errors.fileno(), 2)
            result = Session(f"{FOLDER}/data").query(prefix + statement, form)
            os.dup2(1, 2)
            errors.seek(0)
            if printed := errors.read():
                raise RuntimeError(printed.decode(errors="replace"))
    yield result.bytes() if result is not None else b""


def as_the_server_says(error: RuntimeError) -> str:
    """Without the words that chdb puts before the engine's."""
    return re.sub(r"^.*?(?=Code: )", "", f"{error}\n", count=1)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.read_body()
        user = self.headers.get("X-ClickHouse-User", "default")
        account = FOLDER / "users" / Path(user).name
        if not account.is_file() or account.read_text() != self.headers.get("X-ClickHouse-Key", ""):
            self.refuse(403, f"Code: 516. DB::Exception: {user}: Authentication failed.")
            return
        profile = account.with_suffix(".profile")
        settings = json.loads(profile.read_text()) if profile.is_file() else {}
        settings.update(parse_qsl(urlsplit(self.path).query))
        form = settings.pop("default_format", "TabSeparated")
        statement, data = (
            (settings.pop("query"), body) if "query" in settings else (body.decode(), b"")
        )
        sys.stdout.write(json.dumps({"user": user, "path": self.path, "sql": statement}) + "\n")
        sys.stdout.flush()
        self.answer((execute_23 if IS_23 else execute)(statement, data, form, settings))

    def answer(self, blocks: Iterator[bytes]) -> None:
        try:
            first = next(blocks, b"")
        except RuntimeError as error:
            self.refuse(500, as_the_server_says(error))
            return
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            self.send_chunk(first)
            for block in blocks:
                self.send_chunk(block)
        except RuntimeError as error:
            # As ClickHouse 23 does: the status has gone out, so the error ends a normal body.
            self.send_chunk(as_the_server_says(error).encode())
        self.wfile.write(b"0\r\n\r\n")

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.read_exactly(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.read_exactly(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def read_exactly(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionError("the request was cut off")
        return data

    def send_chunk(self, data: bytes) -> None:
        if data:
            self.wfile.writelines([b"%x\r\n" % len(data), data, b"\r\n"])

    def refuse(self, status: int, message: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(message.encode())))
        self.end_headers()
        self.wfile.write(message.encode())

    def log_message(self, *_: object) -> None:
        pass


class Front(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_: object) -> None:
        print(f"a request failed: {sys.exc_info()[1]!r}", flush=True)


def main() -> None:
    if not IS_23:
        (FOLDER / "config.xml").write_text(CONFIG)
    # The engine runs for as long as one session is open.
    engine = nullcontext() if IS_23 else closing(Session(DATA))
    with engine, Front(("127.0.0.1", PORT), Handler) as server:
        server.serve_forever()


if __name__ == "__main__":
    main()
