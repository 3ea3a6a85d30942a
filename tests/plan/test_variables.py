"""A project's `var_files` are needed by more than `plan`."""

import pytest

from bot.sandbox.programs import installed
from commands import plan
from tests.localjob import text_of
from tests.terraform_code import running

BINARIES = {"terraform": "terraform", "opentofu": "tofu"}
EPHEMERAL = 'variable "word" {\n  ephemeral = true\n  default = "the default"\n}\n'
SHAPED = 'variable "shaped" { type = set(object({ a = string, b = optional(number, 1) })) }\n'


def binary(package):
    return str(installed(package) / "bin" / BINARIES[package])


@pytest.mark.parametrize("package", BINARIES)
def test_an_ephemeral_variable_is_applied_with_the_value_that_was_planned(bot, tmp_path, new_job, package):
    code = EPHEMERAL + SHAPED + running(f"echo ${{var.word}} > {tmp_path}/used")
    bot.project(code, binary=binary(package), var_files=["common.tfvars", "prod.json"])
    bot.repo.commit(
        {
            "web/zzz.auto.tfvars": 'word = "loaded first"',
            "web/common.tfvars": 'word = "overridden"\nshaped = [{ a = 1 }]\nundeclared = 1',
            "web/prod.json": '{"word": "the given one"}',
        }
    )
    assert new_job().run(plan.COMMAND, "web").outcome == "done"
    assert (tmp_path / "used").read_text() == "the given one\n"


def test_an_ephemeral_variable_that_has_a_default_is_kept_out_of_errors(bot, new_job):
    bot.project(EPHEMERAL + running("cat prod.tfvars; exit 1"), var_files=["prod.tfvars"])
    bot.repo.commit({"web/prod.tfvars": 'word = "CANARY-ephemeral"'})
    assert 'word = "(sensitive)"' in " ".join(text_of(new_job().run(plan.COMMAND, "web")).split())


@pytest.mark.parametrize("package", BINARIES)
def test_a_variable_can_choose_a_module_s_source_or_the_backend(bot, tmp_path, new_job, package):
    constant = "const = true" if package == "terraform" else ""
    code = f'variable "stage" {{\n  default = "test"\n  {constant}\n}}\nmodule "m" {{ source = "./${{var.stage}}" }}'
    bot.project(code, binary=binary(package), var_files=["prod.tfvars"])
    modules = {f"web/{name}/main.tf": f'resource "terraform_data" "{name}" {{}}' for name in ("test", "prod")}
    stage = "${var.stage}" if package == "opentofu" else "prod"
    backend = f'terraform {{\n  backend "local" {{ path = "{bot.state_file(stage)}" }}\n}}'
    bot.repo.commit(modules | {"web/prod.tfvars": 'stage = "prod"', "web/backend.tf": backend})
    assert new_job().run(plan.COMMAND, "web").outcome == "done"
    assert list(bot.state("prod")) == ["prod"]
