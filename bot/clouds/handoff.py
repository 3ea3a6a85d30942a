"""Handing an account to Terraform's providers, through their environment."""

import json
import os
import shlex
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bot.config import AwsAccount, GcpAccount

_AWS = ("AWS_",)
_GOOGLE = ("GOOGLE_", "GCLOUD_", "CLOUDSDK_", "GCE_METADATA_", "NO_GCE_CHECK")
CHAIN_VARIABLES = tuple(prefix + "*" for prefix in _AWS + _GOOGLE)
"""What each SDK's usual chain reads."""

_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_IDENTITY = (*_KEYS, "AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_PROFILE", "AWS_DEFAULT_PROFILE")


def account_environment(account: AwsAccount | GcpAccount, chain: dict[str, str], private: Path) -> dict[str, str]:
    """The part of the worker's `chain` that belongs to this account's cloud, pointed at the account."""
    if isinstance(account, GcpAccount):
        own = {name: value for name, value in chain.items() if name.startswith(_GOOGLE)}
        return own | {"GOOGLE_PROJECT": account.project}
    own = {name: value for name, value in chain.items() if name.startswith(_AWS)}
    own |= {"AWS_REGION": account.region, "AWS_DEFAULT_REGION": account.region}
    if not (account.role_arn or account.profile):
        return own
    # Keys in the environment would win over any profile, and the plan would run in the wrong account.
    neutral = {name: value for name, value in own.items() if name not in _IDENTITY}
    if not account.role_arn:
        return neutral | {"AWS_PROFILE": str(account.profile)}
    return neutral | {"AWS_PROFILE": "secondkey", "AWS_CONFIG_FILE": str(_role_profile(account, own, private))}


def _role_profile(account: AwsAccount, source: dict[str, str], private: Path) -> Path:
    """A profile that asks this module for keys. Fixed ones would expire in a long apply, with the state unsaved."""
    request, profile = private / "aws-role.json", private / "aws-config"
    request.touch(mode=0o600)
    request.write_text(json.dumps({"account": account.model_dump(), "environment": source}))
    command = shlex.join([sys.executable, "-P", "-m", __name__, str(request)])
    profile.write_text(f"[profile secondkey]\nregion = {account.region}\ncredential_process = {command}\n")
    return profile


def _print_role_keys(request: Path) -> None:
    from bot.clouds.credentials import aws_session

    wanted = json.loads(request.read_text())
    for name in ("AWS_PROFILE", "AWS_CONFIG_FILE"):
        os.environ.pop(name, None)
    os.environ.update(wanted["environment"])
    keys = aws_session(AwsAccount(**wanted["account"])).get_credentials().get_frozen_credentials()
    expiry = datetime.now(UTC) + timedelta(minutes=45)  # they last an hour
    document = {"AccessKeyId": keys.access_key, "SecretAccessKey": keys.secret_key, "SessionToken": keys.token}
    print(json.dumps({"Version": 1, "Expiration": expiry.isoformat(timespec="seconds"), **document}))


if __name__ == "__main__":
    _print_role_keys(Path(sys.argv[1]))
