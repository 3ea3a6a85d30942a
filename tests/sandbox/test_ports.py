"""Sandboxes that run side by side keep off each other's ports."""

import socket
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from urllib.parse import urlsplit

import pytest

from bot.sandbox.offline import reserve_port
from bot.sandbox.postgres import Postgres

RESERVE_AND_STAY = """
import sys
from bot.sandbox.offline import reserve_port
print(*(reserve_port() for _ in range(300)), flush=True)
sys.stdin.read()
"""


def test_a_reserved_port_is_not_one_that_the_system_gives_to_other_sockets():
    first, last = map(int, Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split())
    assert not first <= reserve_port() <= last


def test_two_sandboxes_never_reserve_the_same_port():
    command = [sys.executable, "-c", RESERVE_AND_STAY]
    with Popen(command, stdin=PIPE, stdout=PIPE) as one, Popen(command, stdin=PIPE, stdout=PIPE) as other:
        assert len({*one.stdout.readline().split(), *other.stdout.readline().split()}) == 600


def test_a_database_that_cannot_start_says_why():
    with Postgres() as postgres:
        postgres.crash()
        squatter = socket.create_server(("127.0.0.1", urlsplit(postgres.url).port))
        with squatter, pytest.raises(RuntimeError, match="Address already in use"):
            postgres.start()
