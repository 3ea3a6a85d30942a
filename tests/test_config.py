import pytest

from bot.configfile import read_config
from bot.model import Problem

BASE = "access: {requesters: [U0A], approvers: S0B}\nprojects:\n  web: {repo: 'git@host:a.git'%s}\n"
ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} {{x: *a{n}, y: *a{n}}}\n" for n in range(18))


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "c.yaml").write_bytes(text.encode(encoding))
    return read_config(tmp_path / "c.yaml", ["plan"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BASE % ", brnch: main", "projects.web.brnch: unknown key. Did you mean `branch`?"),
        (BASE % "" + "access: {}", "line 4: access: duplicate key, first given on line 1"),
        (BASE % ", dir: ../up", "projects.web.dir: '../up' leaves the repository"),
        (BASE % ", account: prod", "projects.web.account: there is no 'prod' under accounts"),
        (BASE % ", pass_env: [SLACK_BOT_TOKEN]", "SLACK_BOT_TOKEN is never passed to Terraform"),
        (BASE % ", access: {destructive_keys: 1}", "destructive_keys: must be greater than or equal to 2"),
        (BASE.replace("U0A", "'@ops'") % "", "access.requesters.0: '@ops' is not a user id"),
        (BASE % "" + "lapse_seconds: 7200", "lapse_seconds: must be less than or equal to 3600"),
        (BASE % "" + "read_only:", "read_only: has no value"),
        (BASE % "" + "commands: {plna: x}", "commands.plna: there is no such command"),
        (BASE % "" + "commands: {plan: secondkey}", "two commands have the same name"),
        (BASE % "" + "accounts: {a: {provider: aws}}", "accounts.a.region: missing"),
        (BASE % "" + "clusters: {a: {provider: kubeconfig, kubeconfig: k, context: }}", "a.context: has no value"),
        (BASE % "" + "accounts: {a: {provider: aws, region: r, role_arn: ''}}", "a.role_arn: has no value"),
        (BASE % ", workspace: null", "projects.web.workspace: has no value"),
        (BASE % ", dir: “web”", "projects.web.dir: its quotes are curly"),
        (BASE % ", env: {A: !ENV B}", "projects.web.env.A: tags such as !ENV are not read"),
        (BASE % ", <<: guarded", "projects.web.<<: it takes the alias of a map"),
        (BASE % ", branch: {{ branch }}", "projects.web.branch: a key must be a plain word"),
        (BASE % ", gcp: k", "projects.web.gcp: unknown key. Check its indentation, or use `access`"),
        (BASE % ", access: {approver: U0A}", "web.access.approver: unknown key. Did you mean `approvers`?"),
        (BASE % "" + "freezes: [{form: '1:00'}]", "freezes.0.form: unknown key. Did you mean `from`?"),
        (BASE % "" + "clusters: {a: {name: a}}", "clusters.a.provider: set it to `eks`, `gke` or `kubeconfig`"),
        (BASE % "" + "  api: git@host:a.git", "projects.api: must be a map"),
        (BASE % "" + "  api:\n    repo: r\n    refs: a/*, b/*", "projects.api.refs: a list needs brackets"),
        (BASE % "" + "read_only: maybe", "read_only: must be `true` or `false`"),
        (BASE.replace("  web", "\tweb") % "", "Use spaces, not tabs"),
        ("projects: {a: {repo: ~nobody-here/infra}}", "projects.a.repo: ~nobody-here has no home directory"),
        ("a: &a [*a]", "an alias inside its own anchor"),
        pytest.param(ALIASES, "over 100,000 values", id="aliases"),
        pytest.param("#" * 2**21, "over the limit of 1 MB", id="size"),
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
    project = read(tmp_path, BASE % ", branch: 1.10, workspace: no, env: {A: 010, B: true, C: null, D: }").projects[
        "web"
    ]
    assert (project.branch, project.workspace, project.env) == (
        "1.10",
        "no",
        {"A": "010", "B": "true", "C": "null", "D": ""},
    )


def test_projects_can_share_settings_through_an_anchor(tmp_path):
    config = read(tmp_path, "projects:\n  a: &shared {repo: infra, dir: a}\n  b: {<<: *shared, dir: b}\n")
    assert (config.projects["b"].repo, config.projects["b"].dir) == (str(tmp_path / "infra"), "b")


def test_freezes_can_share_settings_too_and_the_first_alias_wins(tmp_path):
    first = "&a {from: 18:00, until: 08:00, timezone: UTC, every_change: on}"
    config = read(tmp_path, f"freezes:\n- {first}\n- {{<<: [*a, {{until: 10:00}}], from: 20:00}}\n")
    assert (config.freezes[1].start, config.freezes[1].until, config.freezes[1].every_change) == (
        "20:00",
        "08:00",
        True,
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, (BASE % "").replace("\n", "\r\n"), encoding) == read(tmp_path, BASE % "")
