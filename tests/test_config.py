import pytest

from bot.configfile import read_config
from bot.model import Problem

BASE = "access: {requesters: [U0A], approvers: S0B}\nprojects:\n  web: {repo: 'git@host:a.git'%s}\n"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    return read_config(tmp_path / "c.yaml", ["plan"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BASE % ", brnch: main", "projects.web.brnch: unknown key. Did you mean `branch`?"),
        (BASE % "" + "access: {}", 'line 4: not valid YAML: found duplicate key "access"'),
        (BASE % ", dir: ../up", "projects.web.dir: '../up' leaves the repository"),
        (BASE % ", account: prod", "projects.web.account: there is no 'prod' under accounts"),
        (BASE % ", pass_env: [SLACK_BOT_TOKEN]", "SLACK_BOT_TOKEN is never passed to Terraform"),
        (BASE % ", access: {destructive_keys: 1}", "destructive_keys: Input should be greater than or equal to 2"),
        (BASE.replace("U0A", "'@ops'") % "", "access.requesters.0: '@ops' is not a user id"),
        (BASE % "" + "lapse_seconds: 7200", "lapse_seconds: Input should be less than or equal to 3600"),
        (BASE % "" + "read_only:", "read_only: has no value"),
        (BASE % "" + "commands: {plna: x}", "commands.plna: there is no such command"),
        (BASE % "" + "commands: {plan: secondkey}", "two commands have the same name"),
        (BASE % "" + "accounts: {a: {provider: aws}}", "accounts.a.region: missing"),
        ("", "holds no settings"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(tmp_path, text, words):
    with pytest.raises(Problem) as raised:
        read(tmp_path, text)
    message = "\n".join((raised.value.text, *raised.value.lines))
    assert words in message
    assert "c.yaml" in message


def test_values_mean_what_was_written(tmp_path):
    project = read(tmp_path, BASE % ", branch: 1.10, workspace: no, env: {A: 010, B: true}").projects["web"]
    assert (project.branch, project.workspace, project.env) == ("1.10", "no", {"A": "010", "B": "true"})


def test_projects_can_share_settings_through_an_anchor(tmp_path):
    config = read(tmp_path, "projects:\n  a: &shared {repo: infra, dir: a}\n  b: {<<: *shared, dir: b}\n")
    assert (config.projects["b"].repo, config.projects["b"].dir) == (str(tmp_path / "infra"), "b")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, (BASE % "").replace("\n", "\r\n"), encoding) == read(tmp_path, BASE % "")
