"""`init`: skipping it where that is safe, and finding a lasting home for local state."""

import hashlib
import json
import os
import re
import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

from bot.config import Project
from bot.model import Problem
from bot.terraform.running.sources import NATIVE, sources_in, text_of
from bot.terraform.running.tool import FLAG, Tool
from bot.wording import code, did_you_mean, names

_LOCK_FILE = ".terraform.lock.hcl"
_OVERRIDE = "zz_secondkey_override.tf.json"
_REMOTE = re.compile(r'^terraform\s*\{(?:(?!^\})[\s\S])*?^\s*(backend\s+"remote"|cloud)\s*\{', re.M)
_LOCKED = re.compile(r'^provider\s+"([^"]+)"\s*\{\s*version\s*=\s*"([^"]+)"', re.M)
_PINNED = re.compile(r"[?&]ref=[0-9a-f]{40}(&|$)")


class Initialiser:
    """Terraform notices by itself a changed backend block, module source or provider. This covers the rest."""

    def __init__(self, tool: Tool, project: Project, kept_state: Path, rehearsal: bool = False) -> None:
        self._tool = tool
        self._project = project
        self._kept_state = kept_state
        self._rehearsal = rehearsal
        self._data = tool.directory / ".terraform"
        self._note = self._data / "secondkey.json"
        self._lock_file = tool.directory / _LOCK_FILE
        self._committed_lock = self._lock_file.read_text() if self._lock_file.exists() else None

    @property
    def keeps_state(self) -> bool:
        return (self._tool.directory / _OVERRIDE).exists()

    def reuse(self) -> bool:
        """Pick up the last `init`, unless a fresh clone could get something else."""
        note = _read(self._note)
        if not note or note["inputs"] != self._inputs():
            return False
        if not set(_LOCKED.findall(note["lock"])) <= set(_LOCKED.findall(self._committed_lock or "")):
            return False  # a fresh clone takes the newest release of a provider that no committed lock file names
        if note["lock"]:
            self._lock_file.write_text(note["lock"])
        if self.moving_downloads():
            self._tool.output("get", update=FLAG)
        return True

    def initialise(self) -> None:
        override = self._tool.directory / _OVERRIDE
        for stale in (self._note, override, self._data / "terraform.tfstate"):
            stale.unlink(missing_ok=True)
        shutil.rmtree(self._data / "modules", ignore_errors=True)  # a moving ref is fetched again
        if not self._rehearsal:
            self._init(self._backend_settings())
        if local := self._lasting_local_backend():
            override.write_text(json.dumps({"terraform": {"backend": {"local": local}}}))
            self._init(None)
            return  # never reused: the override would hide a backend that has been added since
        if _has_resources(self.state_file):
            raise Problem(
                f"This project now has a backend, but its state is still on the worker, in {code(self.state_file)}. "
                "Nothing was changed. Upload that with `terraform state push`, then delete the file."
            )
        note = {"inputs": self._inputs(), "lock": text_of(self._lock_file)}
        self._data.mkdir(exist_ok=True)
        self._note.write_text(json.dumps(note))

    def check_workspace(self) -> None:
        """Unchecked, a mistyped workspace plans against an empty state."""
        wanted = self._project.workspace
        if wanted == "default" or self._rehearsal:
            return
        known = self._tool.output("workspace list").decode().replace("*", " ").split()
        if wanted not in known:
            where = f"the directory {code(self.state_file.parent)}"
            step = where if self.keeps_state else f"it with {code('terraform workspace new ' + wanted)}"
            raise Problem(
                f"There is no workspace {code(wanted)}, only {names(known)}.{did_you_mean(wanted, known)} "
                f"Nothing was changed. Correct the project's `workspace`, or create {step}."
            )

    @property
    def state_file(self) -> Path:
        """Where state is kept when the project's backend would keep it in the checkout."""
        workspace = self._project.workspace
        return self._kept_state / ("" if workspace == "default" else workspace) / "terraform.tfstate"

    def module_directories(self) -> list[Path]:
        """The project's own, and those of the modules that live in its repository."""
        found = (Path(os.path.normpath(self._tool.directory / path)) for path in self._modules("Dir"))
        return list({self._tool.directory, *(path for path in found if not path.is_relative_to(self._data))})

    def moving_downloads(self) -> list[Path]:
        """The modules, nested ones included, whose source can give other code tomorrow."""
        modules = zip(self._modules("Key"), self._modules("Source"), strict=True)
        return [
            self._data / "modules" / key for key, source in modules if not (_is_local(source) or _PINNED.search(source))
        ]

    def check_fit(self) -> None:
        """Refuse by name what would otherwise fail obscurely, or run somewhere else."""
        for name, text in sources_in(self._tool.directory).items():
            if not self._project.local_execution and (block := _remote_block(name, text)):
                raise Problem(
                    f"{code(name)} has a {code(block)} block, which can run plans elsewhere, out "
                    "of secondkey's sight. Nothing was changed. If its workspace's execution mode is local, set "
                    "the project's `local_execution: true`."
                )
        pin = ".opentofu-version" if "tofu" in Path(self._project.binary).name else ".terraform-version"
        wanted = next((text_of(path / pin).strip() for path in self._up_to_the_root() if (path / pin).is_file()), "")
        if re.fullmatch(r"v?\d+\.\d+\.\d+", wanted) and wanted.lstrip("v") != (have := self._tool.version()):
            raise Problem(
                f"{code(pin)} asks for {wanted}, and the worker's {code(self._project.binary)} is {have}. Nothing was "
                "changed. Point the project's `binary` at the right version."
            )

    def _backend_settings(self) -> dict[str, str] | list[str]:
        settings = self._project.backend_config
        return settings if isinstance(settings, dict) else list(settings)

    def _init(self, backend_config: dict[str, str] | list[str] | None) -> None:
        upgrade = FLAG if self._committed_lock is None else None
        cache = self._tool.environment.get("TF_PLUGIN_CACHE_DIR")
        with FileLock(Path(cache) / ".secondkey.lock") if cache else nullcontext():  # one writer at a time
            self._tool.output("init", input=False, reconfigure=FLAG, upgrade=upgrade, backend_config=backend_config)

    def _passing_local_backend(self) -> Path | None:
        """Where the state would be, if that is inside the checkout, which is wiped before each plan."""
        backend = _read(self._data / "terraform.tfstate").get("backend") or {"type": "local"}
        given = {key: value for key, value in (backend.get("config") or {}).items() if value}
        workspace = self._project.workspace
        in_workspace = f"{given.get('workspace_dir', 'terraform.tfstate.d')}/{workspace}/terraform.tfstate"
        place = Path(given.get("path", "terraform.tfstate") if workspace == "default" else in_workspace)
        inside = not place.is_absolute() or place.is_relative_to(self._up_to_the_root()[-1])
        return place if backend["type"] == "local" and inside else None

    def _lasting_local_backend(self) -> dict[str, str] | None:
        if (place := self._passing_local_backend()) is None:
            return None
        if not self._rehearsal and _has_resources(self._tool.directory / place):
            raise Problem(
                f"The state is a file in the repository, {code(place)}, and secondkey cannot commit to it. "
                "Nothing was changed. Move the state to a backend."
            )
        self._kept_state.mkdir(mode=0o700, parents=True, exist_ok=True)
        return {"path": str(self._kept_state / "terraform.tfstate"), "workspace_dir": str(self._kept_state)}

    def _inputs(self) -> str:
        directory, settings = self._tool.directory, self._project.backend_config
        files = [] if isinstance(settings, dict) else [text_of(directory / name) for name in settings]
        inputs = [self._project.model_dump_json(), self._committed_lock, str(self._kept_state), files]
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()

    def _up_to_the_root(self) -> list[Path]:
        """The project's directory, and those above it in the repository."""
        directory = self._tool.directory
        return [directory, *directory.parents[: len(Path(self._project.dir).parts)]]

    def _modules(self, field: str) -> list[str]:
        return [module[field] for module in _read(self._data / "modules" / "modules.json").get("Modules", ())]


def _remote_block(name: str, text: str) -> str | None:
    if name.endswith(NATIVE):
        found = _REMOTE.search(re.sub(r"/\*.*?\*/", "", text, flags=re.S))
        return found[1] if found else None
    match _parsed(text).get("terraform"):
        case {"cloud": _} | [{"cloud": _}, *_]:
            return "cloud"
        case {"backend": {"remote": _}} | [{"backend": [{"remote": _}] | {"remote": _}}, *_]:
            return 'backend "remote"'
    return None


def _is_local(source: str) -> bool:
    return source in ("", ".", "..") or source.startswith(("./", "../"))


def _read(path: Path) -> dict[str, Any]:
    return _parsed(text_of(path))


def _parsed(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError):
        return {}


def _has_resources(state: Path) -> bool:
    found = _read(state)
    return bool(found.get("resources") or found.get("encrypted_data"))
