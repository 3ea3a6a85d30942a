"""Real programs from conda-forge, fetched on first need into the user's cache."""

import asyncio
import os
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import site_cache_path, user_cache_path

PINS = {
    "postgresql": "18.6",
    "terragrunt": "1.0.6",
    "terraform": "1.15.5",
    "opentofu": "1.11.5",
    "terraform-provider-aws": "6.46.0",
    "terraform-provider-google": "7.33.0",
    "etcd": "3.4.16",
    "kubernetes-server": "1.34.3",
    "kubernetes-client": "1.34.3",
}
CACHE = user_cache_path("secondkey") / "programs"


def installed(package: str) -> Path:
    """The prefix that holds `package`; its programs are under `bin`."""
    # PostgreSQL refuses to run as root, and no one else can reach root's cache.
    cache = site_cache_path("secondkey") if package == "postgresql" and os.geteuid() == 0 else CACHE
    prefix = cache / f"{package}-{PINS[package]}"
    complete = prefix / ".complete"
    if not complete.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not complete.exists():
                print(f"Fetching {package} {PINS[package]} from conda-forge into {prefix}", file=sys.stderr)
                asyncio.run(_install(f"{package} =={PINS[package]}", prefix))
                complete.touch()
    return prefix


async def _install(spec: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def terraform_settings(file: Path, *providers: str) -> Path:
    """Write a CLI config under which Terraform finds these providers (`aws`, `google`) on disk and asks no registry."""
    mirrors = [installed(f"terraform-provider-{name}") / "plugins" for name in providers] or [file.parent / "none"]
    mirrors[0].mkdir(exist_ok=True)
    methods = "".join(f'  filesystem_mirror {{ path = "{mirror}" }}\n' for mirror in mirrors)
    file.write_text(f"disable_checkpoint = true\nprovider_installation {{\n{methods}}}\n")
    return file


if __name__ == "__main__":
    for name in PINS:
        installed(name)
