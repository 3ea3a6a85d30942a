"""What each SDK raises, as a `Problem` that a person can act on."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.model import Problem
from bot.wording import code


class TryAgain(Problem):
    """The cloud is busy, throttling or out of reach. The same call may work later, and may have worked already."""

    passing = True


class Missing(Problem):
    """The cloud answered that there is no such thing."""


class Taken(Problem):
    """The name is in use, or the thing is."""


_AWS_PASSING = {"ThrottlingException", "Throttling", "TooManyRequestsException", "RequestLimitExceeded"}
_AWS_BUSY = {"ResourceContention", "ScalingActivityInProgress", "InstanceRefreshInProgress"}
_AWS_EXPIRED = {"ExpiredToken", "ExpiredTokenException", "RequestExpired", "InvalidClientTokenId"}
_AWS_MISSING = ("ResourceNotFoundException", "ActiveInstanceRefreshNotFound", "InvalidLaunchTemplate")
_RENEW = "Renew the worker's credentials."
_AWS_DENIED = {"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}


@contextmanager
def asking_aws(to: str) -> Iterator[None]:
    """`to` completes "AWS refused to …"."""
    from botocore import exceptions

    try:
        yield
    except exceptions.ClientError as error:
        kind, said = (error.response["Error"].get(part, "") for part in ("Code", "Message"))
        text = f"AWS refused to {to}: {code(f'{kind}: {said}')}."
        if kind in _AWS_PASSING | _AWS_BUSY or error.response["ResponseMetadata"].get("HTTPStatusCode", 0) >= 500:
            raise TryAgain(text) from error
        if kind in _AWS_DENIED:
            raise Problem(f"{text} Give the worker's role the policy in `config/aws-policy.json`.") from error
        if kind in _AWS_EXPIRED:
            raise Problem(f"{text} {_RENEW}") from error
        if kind.startswith(_AWS_MISSING):
            raise Missing(text) from error
        raise (Taken if kind == "ResourceInUseException" else Problem)(text) from error
    except (exceptions.ConnectionError, exceptions.HTTPClientError) as error:
        raise TryAgain(f"AWS did not answer when asked to {to}.") from error
    except exceptions.ParamValidationError as error:
        raise Problem(f"AWS cannot be asked to {to}: {code(error)}.") from error
    except exceptions.BotoCoreError as error:
        raise Problem(
            f"The worker has no working AWS credentials to {to} ({code(type(error).__name__)}). "
            "Check its environment and the account's `profile` and `role_arn`."
        ) from error


@contextmanager
def asking_google(to: str) -> Iterator[None]:
    """`to` completes "Google Cloud refused to …"."""
    import requests
    from google.api_core import exceptions
    from google.auth.exceptions import GoogleAuthError, RefreshError, TransportError

    try:
        yield
    except exceptions.GoogleAPICallError as error:
        said = error.message.partition(": ")[2] or error.message  # the REST transport puts the method and URL first
        text = f"Google Cloud refused to {to}: {code(said)}."
        conflict = "CLUSTER_ALREADY_HAS_OPERATION" in str(error.details) or "incompatible operation" in said
        conflict |= "is not ready" in said or (error.code == 412 and "fingerprint" in said.lower())
        conflict |= error.code == 403 and "rate limit" in said.lower()  # as Compute Engine throttles
        if isinstance(error, exceptions.Unauthorized):
            raise Problem(f"{text} {_RENEW}") from error
        if conflict or isinstance(error, exceptions.TooManyRequests | exceptions.ServerError):
            raise TryAgain(text) from error
        if isinstance(error, exceptions.Forbidden) and "quota" not in said.lower():
            raise Problem(f"{text} Give the worker's service account the role in `config/gcp-role.yaml`.") from error
        raise {404: Missing, 409: Taken}.get(error.code or 0, Problem)(text) from error
    except (requests.RequestException, TimeoutError, exceptions.RetryError, TransportError) as error:
        raise TryAgain(f"Google Cloud did not answer when asked to {to}.") from error
    except GoogleAuthError as error:
        text = f"The worker has no working Google credentials to {to} ({code(type(error).__name__)})."
        remedy = _RENEW if isinstance(error, RefreshError) else "Give it application default credentials."
        raise Problem(f"{text} {remedy}") from error
