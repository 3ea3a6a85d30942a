"""From an account in the config to credentials, by way of each SDK's usual chain."""

import os
from functools import cache
from typing import Any

from bot.config import AwsAccount


@cache
def _descriptions() -> Any:
    """Each session would parse every service's description again, at a tenth of a second each."""
    from botocore.loaders import create_loader

    return create_loader(os.environ.get("AWS_DATA_PATH"))


def aws_session(account: AwsAccount) -> Any:
    """A boto3 session whose assumed role, if it has one, renews itself."""
    import boto3
    import botocore.session
    from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
    from botocore.exceptions import NoCredentialsError

    def wrapped(session: Any) -> Any:
        result = boto3.Session(botocore_session=session, region_name=account.region)
        session.register_component("data_loader", _descriptions())
        return result

    source = botocore.session.Session(profile=account.profile)
    source.set_config_variable("region", account.region)
    if not account.role_arn:
        return wrapped(source)
    if (own := source.get_credentials()) is None:
        raise NoCredentialsError
    role = AssumeRoleCredentialFetcher(source.create_client, own, account.role_arn, {"RoleSessionName": "secondkey"})
    assumed = botocore.session.Session()
    assumed._credentials = DeferredRefreshableCredentials(role.fetch_credentials, "assume-role")  # no public setter
    return wrapped(assumed)


def google_credentials() -> Any:
    """Application default credentials, unless the token that Terraform's Google provider would prefer is set."""
    import google.auth
    from google.oauth2.credentials import Credentials

    if token := os.environ.get("GOOGLE_OAUTH_ACCESS_TOKEN"):
        return Credentials(token)  # type: ignore[no-untyped-call]
    # Without the email scope, a cluster's RBAC sees a service account as a number.
    scopes = [f"https://www.googleapis.com/auth/{scope}" for scope in ("cloud-platform", "userinfo.email")]
    return google.auth.default(scopes)[0]
