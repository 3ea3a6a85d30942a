import psutil

from tests.terraform_code import pool, running

SECRET = 'variable "value" { sensitive = true }\n'
ECHO = 'resource "terraform_data" "echo" {\n  input = { k = var.value }\n  triggers_replace = %s\n}\n'


def test_planted_secrets_reach_neither_slack_nor_the_log_nor_a_database(bot):
    many = "".join(f'resource "terraform_data" "filler_{number}" {{}}\n' for number in range(40))
    copy = 'resource "terraform_data" "copy" { for_each = toset([nonsensitive(var.value)]) }\n'
    leak = running("echo ${nonsensitive(var.value)} $UNMARKED; exit 1", extra="depends_on = [terraform_data.echo]")
    before = SECRET + ECHO % '"a"'
    bot.project(SECRET + ECHO % "var.value" + many + copy + leak, applied=before, env={"TF_VAR_value": "CANARYold1"})
    bot.project(SECRET + "locals { n = tonumber(nonsensitive(var.value)) }", "errored", pass_env=["TF_VAR_value"])
    values = 'locals {\n  x = sensitive(file("x"))\n  y = "ordinary"\n}\n'
    subnets = values + "locals {\n  a = cidrsubnet(local.x, 1, 1)\n  b = cidrsubnet(local.y, 1, 1)\n}"
    bot.project(subnets, "local")
    bot.repo.commit({"local/x": "CANARYfile"})
    bot.project(SECRET, "unreadable")
    bot.repo.commit({"unreadable/terraform.tfvars": "value = CANARYbare"}, "Set the value to CANARYnew2")
    bot.project(pool("a"), "private", repo="http://git:CANARYtoken@127.0.0.1:9/infra.git")
    bot.config["projects"]["web"] |= {"env": {}, "pass_env": ["TF_VAR_value", "UNMARKED"]}
    bot.environment |= {"TF_VAR_value": "CANARYnew2", "UNMARKED": "CANARYpassed"}
    bot.repo.commit({"web/note.txt": ""}, "Set the value to CANARYnew2")
    bot.launch()

    card = bot.ask("/plan web")
    assert "~ triggers_replace = (sensitive)   # forces replacement" in card.content
    receipt = bot.hear(bot.approve(card, until="*Failed.*"), "*Failed.*")
    assert "(sensitive) (sensitive)" in receipt.content
    assert any(reply.files for reply in bot.slack.thread(card.ts))
    assert "Invalid function argument" in bot.ask("/plan errored", "*Failed.*").content
    card = bot.ask("/plan local", "*Failed.*")
    assert "The reason is withheld" in card.content
    assert "invalid CIDR address: ordinary" in " ".join(card.content.split())
    assert "Variables not allowed" in bot.ask("/plan unreadable", "*Failed.*").content
    assert "git could not fetch" in bot.ask("/plan private", "*Failed.*").content
    assert "CANARY" not in bot.everything_said_or_stored()


def test_a_secret_in_a_map_is_said_to_change_and_reaches_nothing(bot):
    code = SECRET + 'resource "terraform_data" "app" { input = { env = { DB = var.value } } }'
    bot.project(code, applied=code, env={"TF_VAR_value": "CANARY-1"})
    bot.config["projects"]["web"] |= {"env": {}, "pass_env": ["TF_VAR_value"]}
    bot.environment["TF_VAR_value"] = "CANARY-2"
    bot.launch()
    card = bot.ask("/plan web")
    assert "~ input.env.DB = (sensitive)" in card.content
    bot.hear(bot.approve(card), "1 changed")
    assert "CANARY" not in bot.everything_said_or_stored()


def test_a_password_that_breaks_a_variable_file_is_not_quoted(bot):
    bot.project(SECRET)
    bot.repo.commit({"web/terraform.tfvars": 'value = "ab%{CANARY}cd"\n'})
    bot.launch()
    assert "write %%{" in bot.ask("/plan web", "*Failed.*").content
    assert "CANARY" not in bot.everything_said_or_stored()


def test_terraform_gets_only_the_allowed_environment(bot, tmp_path):
    bot.project(running(f"env > {tmp_path}/seen"), pass_env=["WANTED", "TF_*"], env={"FIXED": "yes"})
    bot.environment |= {"WANTED": "yes", "UNWANTED": "no", "TF_CLI_ARGS_plan": "-destroy"}
    bot.launch()
    bot.approve(bot.ask("/plan web"))
    seen = (tmp_path / "seen").read_text()
    assert {"WANTED=yes", "FIXED=yes"} <= set(seen.splitlines())
    for unwanted in ("UNWANTED", "SLACK_", "SECONDKEY_", "TF_CLI_ARGS", bot.slack.bot_token, bot.slack.app_token):
        assert unwanted not in seen
    assert bot.slack.bot_token not in bot.log.read_text()


def test_a_worker_started_with_slack_s_tokens_sheds_them(bot):
    bot.project(pool("a"))
    bot.launch()
    bot.ask("/plan web")
    assert not [name for name in psutil.Process(bot.processes["worker"].pid).environ() if name.startswith("SLACK_")]
