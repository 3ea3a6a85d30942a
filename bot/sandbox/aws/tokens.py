"""What EKS does with a bearer token: check the signed STS request inside it."""

import hashlib
import hmac
from base64 import urlsafe_b64decode
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from bot.sandbox.offline import OFFLINE

TOKEN_SECONDS = 900  # whatever X-Amz-Expires says
_PREFIX = "k8s-aws-v1."


def is_valid(token: str, cluster: str, seconds: float) -> bool:
    if not token.startswith(_PREFIX):
        return False
    url = urlsplit(urlsafe_b64decode(token.removeprefix(_PREFIX) + "==").decode())
    query = dict(parse_qsl(url.query))
    signature, signed_at = query.pop("X-Amz-Signature"), query["X-Amz-Date"]
    scope = query["X-Amz-Credential"].partition("/")[2]
    canonical = [
        *("GET", url.path or "/", urlencode(sorted(query.items()), quote_via=quote)),
        *(f"host:{url.netloc}", f"x-k8s-aws-id:{cluster}", "", "host;x-k8s-aws-id", hashlib.sha256().hexdigest()),
    ]
    statement = ["AWS4-HMAC-SHA256", signed_at, scope, hashlib.sha256("\n".join(canonical).encode()).hexdigest()]
    key = f"AWS4{OFFLINE['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in [*scope.split("/"), "\n".join(statement)]:
        key = hmac.digest(key, part.encode(), "sha256")
    age = datetime.now(UTC) - datetime.fromisoformat(signed_at)
    return query["Action"] == "GetCallerIdentity" and key.hex() == signature and age.total_seconds() < seconds
