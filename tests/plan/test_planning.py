import fcntl
import stat

import pytest

from bot.sandbox.programs import installed
from bot.sandbox.repository import Repository
from tests.terraform_code import pool

VARIABLES = 'variable "size" {}\nvariable "owner" {}\n'


@pytest.mark.parametrize("package", ["terraform", "opentofu"])
def test_workspace_variables_backend_and_modules_all_reach_the_apply(bot, tmp_path, package):
    binary = str(installed(package) / "bin" / {"opentofu": "tofu"}.get(package, package))
    private = Repository(tmp_path / "private", bot.environment)
    private.commit({"main.tf": 'output "name" { value = "private-one" }'})
    modules = (
        f'module "near" {{ source = "../modules/near" }}\nmodule "far" {{ source = "git::file://{private.path}" }}\n'
    )
    values = '"${terraform.workspace} ${var.size} ${var.owner} ${module.near.name} ${module.far.name}"'
    bot.repo.commit(
        {
            "web/main.tf": VARIABLES + modules + f'resource "terraform_data" "a" {{ input = {values} }}',
            "web/backend.tf": 'terraform {\n  backend "local" {}\n}',
            "web/prod.tfvars": 'size = "large"',
            "modules/near/main.tf": 'output "name" { value = "near" }',
        }
    )
    (tmp_path / "spaces" / "prod").mkdir(parents=True)
    bot.environment["TF_VAR_owner"] = "ops"
    settings = {"workspace": "prod", "var_files": ["prod.tfvars"], "pass_env": ["TF_VAR_*"], "binary": binary}
    backend = {"backend_config": {"workspace_dir": str(tmp_path / "spaces")}}
    bot.launch(projects={"web": {"repo": str(bot.repo.path), "dir": "web", **settings, **backend}})
    card = bot.ask("/plan web")
    assert "needs 1 key" in card.content
    bot.approve(card)
    assert "prod large ops near private-one" in (tmp_path / "spaces" / "prod" / "terraform.tfstate").read_text()

    private.commit({"main.tf": 'output "name" { value = "private-two" }'})  # a moving ref, though init is skipped
    bot.repo.commit({"modules/near/note.txt": ""}, "Touch a module")
    bot.repo.commit({"elsewhere/main.tf": ""}, "Touch another project")
    card = bot.ask("/plan web")
    assert "private-two" in card.content
    assert "1 commit to this project since the last apply" in card.content
    assert "Touch a module" in card.content


def test_a_new_module_is_installed_although_the_last_init_was_kept(bot):
    bot.project(pool("a"))
    bot.launch()
    bot.ask("/plan web")
    bot.repo.commit({"web/more.tf": 'module "m" { source = "../m" }', "m/main.tf": pool("b")})
    assert "module.m.terraform_data.pool" in bot.ask("/plan web").content


def test_state_with_no_backend_outlives_the_checkout_and_is_not_silently_left_behind(bot):
    bot.repo.commit({"main.tf": pool("a")})
    bot.launch(projects={"web": {"repo": str(bot.repo.path)}})
    assert "its state is a file on the worker" in bot.approve(bot.ask("/plan web")).content
    bot.ask("/plan web", "Nothing to do")
    bot.repo.commit({"backend.tf": f'terraform {{\n  backend "local" {{ path = "{bot.state_file()}" }}\n}}'})
    assert "terraform state push" in bot.ask("/plan web", "*Failed.*").content


def test_target_replace_and_destroy_are_checked_against_the_plan(bot):
    code = pool("a") + 'resource "terraform_data" "api" { for_each = toset(["a.io", "b c"]) }'
    bot.project(code, applied=code)
    bot.launch()
    card = bot.ask('/plan Web —replace terraform_data.api[“b c”] replace=terraform_data.api["a.io"]')
    assert card.content.count("replacement was requested") == 2
    card = bot.ask("/plan web destroy target=terraform_data.pool")
    assert "0 to add, 0 to change, 1 to destroy" in card.content
    assert "This plan is targeted" in card.content
    for typed, words in (
        ("replace=terraform_data.poll", "Did you mean `terraform_data.pool`?"),
        ("replace=terraform_data.api", "Name one instance"),
        ("target=module.nope", "`target=module.nope` matches nothing"),
    ):
        assert words in bot.ask(f"/plan web {typed}", "*Failed.*").content
    assert "is not an address" in bot.answer("/plan web target=-destroy")
    assert "I don't understand `-auto-approve`" in bot.answer("/plan web -auto-approve")


def test_another_ref_is_plan_only_and_leaves_the_waiting_card_alone(bot):
    bot.project(pool("main"), refs=["try/*"])
    bot.repo.git("switch", "--create", "try/it")
    bot.repo.commit({"web/main.tf": pool("other")})
    bot.launch()
    waiting = bot.ask("/plan web")
    assert bot.ask("/plan web ref=try/it", "Only `main` can be applied").buttons == []
    assert "not the name of a branch" in bot.answer("/plan web ref=--upload-pack=x")
    bot.approve(waiting)
    assert bot.state()["pool"][0]["triggers_replace"]["value"] == "main"


def test_each_failure_gives_its_cause_and_the_next_step(bot, tmp_path):
    bot.project('resource "terraform_data" "a" { input = var.missing }', "broken")
    bot.project(pool("a"), "typo", workspace="prdo")
    bot.project(pool("b"), "locked", applied=pool("a"))
    bot.project(pool("a"), "branch", branch="trunk")
    bot.project(pool("a"), "gone", repo=str(tmp_path / "nowhere"))
    bot.project(pool("a"), "program", binary="terraform-9")
    bot.project(pool("a"), "empty", dir="docs")
    del bot.config["access"]["channels"]
    bot.launch()
    expected = {
        "broken": ["undeclared input variable", "main.tf line 1", "Mend the error"],
        "typo": ["no workspace `prdo`", "Correct the project's `workspace`"],
        "locked": ["The state is locked", "/secondkey unlock"],
        "branch": ["The repository has no `trunk`", "that it is pushed"],
        "gone": ["git could not fetch", "does not appear to be a git repository", "Check `repo`"],
        "program": ["cannot run `terraform-9`", "Install it"],
        "empty": ["`docs` has no Terraform files", "Check the project's `dir`"],
    }
    with bot.state_file("locked").open("r+") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        for name, phrases in expected.items():
            card = bot.ask(f"/plan {name}", "*Failed.*", channel="C0OPS" if len(name) % 2 else "C0RANDOM")
            assert all(phrase in card.content for phrase in phrases), card.content
            assert card.buttons == ["Plan again"]
    assert not list(bot.data.rglob("tfplan"))


def test_a_warning_that_only_plan_prints_is_on_the_card(bot):
    before = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'
    moved = 'resource "terraform_data" "b" {}\nmoved {\n  from = terraform_data.a\n  to = terraform_data.b\n}\n'
    bot.project(moved, applied=before)
    bot.launch()
    assert "Unresolved resource instance address changes" in bot.ask("/plan web").content


def test_a_saved_plan_is_private(bot):
    bot.project(pool("a"))
    bot.launch()
    bot.ask("/plan web")
    [saved] = bot.data.rglob("tfplan")
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved.parent.iterdir()} == {0o600}
    assert stat.S_IMODE(saved.parent.stat().st_mode) == 0o700
