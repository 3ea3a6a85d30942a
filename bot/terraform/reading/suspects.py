"""The third layer: what nothing marks as secret, but commonly is."""

import re
from functools import lru_cache

_SECRET_WORD = re.compile(
    r"passw(or)?d|passphrase|secret|credential|connection_?string|apikey|authorization|kube_?config"
    r"|(^|_)(pass|pwd|pw|psk|dsn|pat|auth|bearer|cookie|webhook|salt)(_|$)|token(_|\d|$)"
    r"|(api|private|access|shared|signing|license|licence|master|account|client|encryption|app|sas|primary|secondary"
    r"|routing|integration|service|session|hmac|ssh|tls|raw)_?key(_|\d|$)"
)
_ABOUT_A_SECRET = re.compile(
    r"_(arns?|ids?|names?|version|length|enabled|policy|type|ttl|mode|method|count|days|file|path|ref|role|scopes?"
    r"|validity|units|algorithm|format|source|status|endpoint|self_link|strategy|region|prefix|domain|project|location)$"
)
_SCRIPTS = {
    *("user_data", "user_data_base64", "userdata", "custom_data", "metadata_startup_script", "startup_script"),
    *("cloud_init", "cloud_config"),
}
_SETTINGS = {
    *("env", "envs", "env_vars", "env_variables", "environment", "environment_variable", "environment_variables"),
    *("build_environment_variables", "runtime_environment_variables", "variables", "app_settings", "headers"),
    *("http_headers", "request_headers", "custom_header", "custom_headers", "default_arguments", "metadata"),
}
_BY_TYPE = {
    "helm_release": {"values", "set", "set_list", "set_sensitive", "manifest", "resources", "notes"},
    "aws_elastic_beanstalk_environment": {"setting", "all_settings"},
    "aws_ssm_parameter": {"value"},
    "aws_cloudformation_stack": {"parameters"},
    "google_compute_project_metadata_item": {"value"},
    "cloudinit_config": {"content", "rendered"},
    "kubernetes_secret": {"data", "binary_data"},
    "kubernetes_secret_v1": {"data", "binary_data"},
    "kubernetes_manifest": {"data", "string_data"},
    "kubectl_manifest": {"yaml_body", "yaml_body_parsed"},
}
_MODE = re.compile(r"[A-Z_]{2,24}")
LABELS = {"tags", "tags_all", "labels", "effective_labels", "terraform_labels", "resource_labels", "annotations"}

_TOKEN = re.compile(
    r"(?=[-AByghnrsxS])(?:-----BEGIN [A-Z ]*PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|$)|\b(?:"
    r"(?:AKIA|ASIA)[0-9A-Z]{16}\b|AIza[\w-]{35}|ya29\.[\w.-]{20,}"
    r"|(?:xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|[sr]k_(?:live|test)_|sk-|hv[sb]\.|npm_|SG\.)[\w.-]{16,}"
    r"|hooks\.slack\.com/[\w/]+|Bearer [\w.~+/=-]{12,}|Basic [\w+/]{16,}=*))"
)
# The rest is optional so that a near miss is passed over once, and not from each `eyJ` in it.
_WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,}+(?P<rest>\.[\w-]{8,}+\.[\w-]*)?")
_IN_A_URL = re.compile(
    r"(?<=://)[^\s/@:]*:[^\s/]+(?=@)|(?<=https://)[\w-]{20,}(?=@)|\b[\w.-]{1,64}:[^\s@/]{1,256}(?=@tcp\()"
)
# `NAME=…`, `"name": …`, a line of YAML, or `--name …`. The name decides. An ARN's `:secret:name` is none of them.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{2,80})(?:\\?["']?[ \t]{0,8}=[ \t]{0,8}|\\?["']:\s{0,8})"""
    r"""|^[ \t-]{0,40}([\w.-]{2,80}):[ \t]{1,8}|(?<!\S)--([\w-]{2,80})[ \t](?!-)""",
    re.M,
)
_ASSIGNED = re.compile(r"""\\?"(?:[^"\\]|\\[^"])+\\?"|'[^']+'|(?P<bare>[^\s"';,&]+)""")


@lru_cache(maxsize=8192)
def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+", "_", name).lower()


@lru_cache(maxsize=8192)
def names_a_secret(name: str) -> bool:
    snake = _snake(name)
    shouted_key = name.isupper() and snake.endswith("_key")  # STRIPE_KEY, but not a table's `hash_key`
    return bool(shouted_key or _SECRET_WORD.search(snake)) and not _ABOUT_A_SECRET.search(snake)


@lru_cache(maxsize=8192)
def carries_secrets(resource_type: str, name: str, scalar: bool) -> bool:
    """Scripts and bags of settings. A lone `environment = "prod"` is neither."""
    snake = _snake(name)
    if snake in _SCRIPTS or snake in _BY_TYPE.get(resource_type, ()):
        return True
    return snake in _SETTINGS and not scalar and not (snake == "metadata" and resource_type.startswith("kube"))


def is_a_mode(name: str, value: object) -> bool:
    """`authorization = "NONE"` is the very line that an approver must see."""
    return isinstance(value, str) and _snake(name).endswith(("auth", "authorization")) and bool(_MODE.fullmatch(value))


def follows_a_secret_flag(previous: object) -> bool:
    return (
        isinstance(previous, str)
        and previous[:1] == "-"
        and "=" not in previous
        and names_a_secret(previous.strip("-"))
    )


def secret_spans(text: str) -> list[tuple[int, int]]:
    """Where `text` holds something shaped like a credential."""
    if len(text) < 8:
        return []
    spans = [match.span() for match in _TOKEN.finditer(text)]
    if "eyJ" in text:
        spans += [match.span() for match in _WEB_TOKEN.finditer(text) if match["rest"]]
    if "@" in text:
        spans += [match.span() for match in _IN_A_URL.finditer(text)]
    if "=" in text or ":" in text or "--" in text:
        covered = 0  # a bare value holds any that begins inside it
        for match in _ASSIGNMENT.finditer(text):
            name = match[1] or match[2] or match[3]
            secret = names_a_secret(name) or name.lower().endswith(("sig", "signature"))
            if secret and match.end() >= covered and (value := _ASSIGNED.match(text, match.end())):
                spans.append(value.span())
                covered = value.end() - 1 if value["bare"] else covered
    return spans
