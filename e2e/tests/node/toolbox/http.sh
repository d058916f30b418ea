#!/bin/bash
# Serves one HTTP connection: the health check itself, and anything else through the stand-in.
set -eu
read -r request
if [[ $request == "GET /api/health "* ]]; then
    while read -r header && [ "${#header}" -gt 1 ]; do :; done
    printf 'HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n'
else
    { echo "$request"; cat; } | socat - "TCP:$STAND_IN:8030"
fi
