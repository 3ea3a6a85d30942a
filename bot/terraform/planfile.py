"""Getting plan JSON from whatever file a person has."""

import io
import sys
from pathlib import Path
from typing import BinaryIO

from bot.model import Problem
from bot.terraform.reading.document import LARGEST, OUT_OF_MEMORY
from bot.wording import code

_ZIP = b"PK\x03\x04"


def plan_json(file: Path) -> bytes:
    """`-` is standard input."""
    piped = str(file) == "-"
    try:
        if not piped and file.stat().st_size > LARGEST:
            raise _too_large()
        with sys.stdin.buffer if piped else file.open("rb") as stream:
            data = stream.read() if not piped and file.is_file() else _read_up_to_the_limit(stream)
    except OSError as error:
        raise Problem(f"Cannot read {file}: {error.strerror}.") from None
    except MemoryError:
        raise Problem(OUT_OF_MEMORY) from None
    return _show(data, None if piped else file) if data.startswith(_ZIP) else data


def _read_up_to_the_limit(stream: BinaryIO) -> bytes:
    held = io.BytesIO()
    while chunk := stream.read(2**20):
        held.write(chunk)
        if held.tell() > LARGEST:
            raise _too_large()
    return held.getvalue()


def _too_large() -> Problem:
    return Problem(f"This file is over {LARGEST // 2**20:,} MB, the most that secondkey reads. Plan a part of it.")


def _show(saved_plan: bytes, file: Path | None) -> bytes:
    """A saved plan can be read only by the program that made it, in the directory that has its providers."""
    import os
    import shutil
    import subprocess
    import tempfile

    programs = [program for program in ("terraform", "tofu") if shutil.which(program)]
    directories = dict.fromkeys([Path.cwd(), *([file.resolve().parent] if file else [])])
    causes = []
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(saved_plan)
        copy.flush()
        for program in programs:
            for directory in directories:
                command = [program, "show", "-json", "-no-color", copy.name]
                environment = os.environ | {"CHECKPOINT_DISABLE": "1"}
                shown = subprocess.run(command, cwd=directory, env=environment, capture_output=True, check=False)
                if shown.returncode == 0:
                    return shown.stdout
                errors = [line for line in shown.stderr.decode(errors="replace").splitlines() if "Error: " in line]
                causes += [f"{program} says {code(line.partition('Error: ')[2])}" for line in errors[:1]]
    cause = causes[0] if causes else "neither `terraform` nor `tofu` on PATH could read it"
    raise Problem(
        f"This is a saved plan, but {cause}. Run `terraform show -json` on it where it was made, and explain that."
    )
