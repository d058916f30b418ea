"""ClickHouse's HTTP interface in front of chdb 0.11, which is ClickHouse 23.6 and cannot listen.

It carries statements, settings and bytes, and checks no password.

usage: front_23.py PORT
"""

from __future__ import annotations

import os
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

ONE_AT_A_TIME = threading.Lock()


def execute(statement: str, data: bytes, form: str, settings: dict[str, str]) -> tuple[int, bytes]:
    """This chdb starts the engine for each query, and only prints its errors."""
    with ONE_AT_A_TIME, tempfile.NamedTemporaryFile(dir=".") as file:
        if data:
            Path(file.name).write_bytes(data)
            insert, _, form = statement.rpartition(" FORMAT ")
            statement = f"{insert} FROM INFILE '{file.name}' FORMAT {form}"
        prefix = "".join(f"SET {name} = '{value}'; " for name, value in settings.items())
        with tempfile.TemporaryFile(dir=".") as errors:
            os.dup2(errors.fileno(), 2)
            result = Session(f"{Path.cwd()}/data").query(prefix + statement, form)
            os.dup2(1, 2)
            errors.seek(0)
            if printed := errors.read():
                return 500, printed[max(printed.find(b"Code: "), 0) :]
    return 200, result.bytes() if result is not None else b""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body, settings = self.read_body(), dict(parse_qsl(urlsplit(self.path).query))
        form = settings.pop("default_format", "TabSeparated")
        statement, data = (
            (settings.pop("query"), body) if "query" in settings else (body.decode(), b"")
        )
        status, answer = execute(statement, data, form, settings)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
