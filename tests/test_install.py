"""Installed outside the checkout. The dependencies are borrowed from this environment, so nothing is downloaded."""

import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from bot.sandbox.repository import Repository
from tests.terraform_code import pool

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_secondkey_run_applies_a_plan_once_installed(bot, tmp_path, source):
    copy = Repository(tmp_path / "source", bot.environment)
    for name in ("bot", "commands"):
        shutil.copytree(ROOT / name, copy.path / name, ignore=shutil.ignore_patterns("__pycache__"))
    copy.commit({name: (ROOT / name).read_text() for name in ("pyproject.toml", "README.md")})
    wanted = f"git+file://{copy.path}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", copy.path], check=True)
        [wanted] = (copy.path / "dist").glob("*.whl")

    venv.create(tmp_path / "venv")
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(tmp_path / "venv")}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    bot.environment.pop("PYTHONPATH", None)
    install = ["-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", wanted]
    subprocess.run([tmp_path / "venv" / "bin" / "python", *install], env=bot.environment, cwd=tmp_path, check=True)
    assert (packages / "bot" / "sandbox" / "slack" / "static" / "index.html").exists()

    (tmp_path / "commands.py").write_text("raise SystemExit('the working directory shadowed secondkey')")
    bot.program = [tmp_path / "venv" / "bin" / "secondkey"]
    bot.project(pool("large"), applied=pool("small"))
    bot.configure(bot.config)
    bot.start("run")
    bot.approve(bot.ask("/plan web"))
    assert bot.state()["pool"][0]["triggers_replace"]["value"] == "large"
    bot.processes["run"].send_signal(signal.SIGTERM)
    assert bot.processes["run"].wait(30) == 0
