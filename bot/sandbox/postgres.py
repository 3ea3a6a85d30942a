"""A real PostgreSQL on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from bot.sandbox.offline import reserve_port
from bot.sandbox.programs import installed

_NOBODY = 65534


class Postgres:
    def __enter__(self) -> Self:
        self._directory = Path(tempfile.mkdtemp(prefix="secondkey-postgres-"))
        self._user = _NOBODY if os.geteuid() == 0 else None
        self._programs = installed("postgresql") / "bin"
        if self._user:
            os.chown(self._directory, self._user, self._user)
        self._port = reserve_port()
        self.url = f"postgresql://secondkey@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--username=secondkey", "--auth=trust", "--no-sync", "--locale=C", "--encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._directory / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._directory)

    def start(self) -> None:
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        log = self._directory / "log"
        try:
            self._run("pg_ctl", "start", "--wait", f"--log={log}", f"--options={options}")
        except subprocess.CalledProcessError as error:
            raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}") from error

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self._programs / program), f"--pgdata={self._directory / 'data'}", *arguments]
        subprocess.run(command, user=self._user, cwd=self._directory, check=True, stdout=subprocess.DEVNULL)
