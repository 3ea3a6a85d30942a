"""A kept working directory must plan what a fresh clone would, and keys must cover what was fetched."""

import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from bot.jobs import wire
from bot.jobs.orders import carry_out
from bot.model import Problem
from bot.sandbox.programs import installed
from bot.sandbox.repository import Repository
from commands import plan
from tests.localjob import text_of
from tests.terraform_code import pool, running

NAME = 'output "name" { value = "%s" }\n'
CALL = 'module "m" {\n  source = "%s"\n  %s\n}\noutput "name" { value = module.m.name }\n'


@pytest.fixture
def library(bot, tmp_path):
    library = Repository(tmp_path / "library", bot.environment)
    library.commit({"main.tf": NAME % "first"})
    return library


def look(new_job):
    """What a plan shows, and whether it ran `init`."""
    job = new_job()
    return text_of(job.preview(plan.COMMAND, "web")), "Initialising" in [report.phase for report in job.reports]


def test_a_moving_module_inside_a_pinned_one_is_fetched_again(bot, tmp_path, new_job, library):
    outer = Repository(tmp_path / "outer", bot.environment)
    commit = outer.commit({"main.tf": CALL % (f"git::file://{library.path}?ref=main", "")})
    bot.project(CALL % (f"git::file://{outer.path}?ref={commit}", ""))
    assert '"first"' in look(new_job)[0]
    library.commit({"main.tf": NAME % "second"})
    shown, initialised = look(new_job)
    assert '"second"' in shown
    assert not initialised


def test_a_module_pinned_to_another_commit_is_fetched(bot, new_job, library):
    bot.project(CALL % (f"git::file://{library.path}?ref={library.commit({})}", ""))
    assert '"first"' in look(new_job)[0]
    commit = library.commit({"main.tf": NAME % "second"})
    bot.repo.commit({"web/main.tf": CALL % (f"git::file://{library.path}?ref={commit}", "")})
    assert '"second"' in look(new_job)[0]


def test_a_registry_module_s_range_takes_a_new_release(bot, new_job, library):
    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            listing = self.path.endswith("/versions")
            self.send_response(200 if listing else 204)
            self.send_header("X-Terraform-Get", f"git::file://{library.path}?ref={self.path.split('/')[-2]}")
            self.end_headers()
            if listing:
                versions = [{"version": tag} for tag in library.git("tag").split()]
                self.wfile.write(json.dumps({"modules": [{"versions": versions}]}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        with Path(bot.environment["TF_CLI_CONFIG_FILE"]).open("a") as settings:
            settings.write(f'host "{host}" {{\n  services = {{ "modules.v1" = "http://{host}/" }}\n}}\n')
        library.git("tag", "1.0.0")
        bot.project(CALL % (f"{host}/acme/name/any", 'version = "~> 1.0"'))
        assert '"first"' in look(new_job)[0]
        library.commit({"main.tf": NAME % "second"})
        library.git("tag", "1.1.0")
        shown, initialised = look(new_job)
        server.shutdown()
    assert '"second"' in shown
    assert not initialised


def test_a_provider_takes_its_newest_release_until_the_lock_file_names_it(bot, tmp_path, new_job):
    [build] = (installed("terraform-provider-google") / "plugins").glob("*terraform*/hashicorp/google/*/*")

    def release(version):
        place = tmp_path / "mirror" / "mirror.test" / "acme" / "google" / version
        place.mkdir(parents=True)
        (place / build.name).symlink_to(build)

    def lock_after_planning():
        initialised = look(new_job)[1]
        return next(tmp_path.glob("projects/web/branch/checkout/web/.terraform.lock.hcl")).read_text(), initialised

    mirror = f'provider_installation {{\n  filesystem_mirror {{ path = "{tmp_path / "mirror"}" }}\n}}\n'
    Path(bot.environment["TF_CLI_CONFIG_FILE"]).write_text(mirror)
    bot.project('terraform {\n  required_providers {\n    google = { source = "mirror.test/acme/google" }\n  }\n}')
    for older, newer in (("1.0.0", "1.1.0"), ("2.0.0", "2.1.0")):  # with no lock file, then one that leaves it out
        release(older)
        assert older in lock_after_planning()[0]
        release(newer)
        lock, _ = lock_after_planning()
        assert newer in lock
        bot.repo.commit({"web/.terraform.lock.hcl": "# Made before this provider was added.\n"})
    bot.repo.commit({"web/.terraform.lock.hcl": lock})
    look(new_job)
    release("3.0.0")
    assert lock_after_planning() == (lock, False)


def through_terragrunt(bot, source, more=""):
    state = f'config = {{ path = "{bot.state_file()}" }}\n  generate = {{ path = "b.tf", if_exists = "overwrite" }}'
    unit = f'terraform {{ source = "{source}" }}\nremote_state {{\n  backend = "local"\n  {state}\n}}\n{more}'
    bot.repo.commit({"web/terragrunt.hcl": unit})
    bot.config["projects"]["web"] = {"repo": str(bot.repo.path), "dir": "web", "binary": "terragrunt"}
    bot.environment["PATH"] += os.pathsep + str(installed("terragrunt") / "bin")


def test_a_terragrunt_source_is_fetched_again_wherever_it_is_kept(bot, tmp_path, new_job, library):
    through_terragrunt(bot, f"git::file://{library.path}//.?ref=main", f'download_dir = "{tmp_path}/downloads"')
    assert '"first"' in look(new_job)[0]
    library.commit({"main.tf": NAME % "second"})
    assert '"second"' in look(new_job)[0]

    errored = next(tmp_path.glob("downloads/*/*/main.tf")).with_name("errored.tfstate")
    errored.write_text("{}")
    with pytest.raises(Problem, match=f"state push {errored}"):
        look(new_job)
    assert errored.exists()


@pytest.mark.parametrize("program", ["terraform", "terragrunt"])
def test_keys_do_not_cover_a_module_s_script_that_changed_after_them(bot, tmp_path, new_job, library, program):
    code = NAME % "first" + pool("a") + running("sh ${path.module}/setup.sh")
    library.commit({"main.tf": code, "setup.sh": f"echo approved > {tmp_path}/ran"})
    source = f"git::file://{library.path}//.?ref=main"
    through_terragrunt(bot, source) if program == "terragrunt" else bot.project(CALL % (source, ""))
    job = new_job()
    card = job.preview(plan.COMMAND, "web")
    order = wire.Execute(job.request, {}, card, False, time.time() + 600)
    bot.repo.commit({"README.md": "The branch moves, so the plan is made again."})

    library.commit({"setup.sh": f"echo unseen > {tmp_path}/ran"})
    assert isinstance(carry_out(order, {"plan": plan.COMMAND}, new_job(), "worker"), wire.Previewed)
    assert not (tmp_path / "ran").exists()

    library.commit({"setup.sh": f"echo approved > {tmp_path}/ran", "README.md": "", "main.tf": "# Note\n" + code})
    assert carry_out(order, {"plan": plan.COMMAND}, new_job(), "worker").outcome == "done"
    assert (tmp_path / "ran").read_text() == "approved\n"
