"""How two templates differ. No cloud marks what is secret in one, so only values known to be harmless are shown."""

import re
from collections.abc import Iterator
from typing import Any

from bot.clouds.pools import differences
from bot.wording import shorten

_HARMLESS = re.compile(
    r"ImageId|InstanceType|KeyName|EbsOptimized|SpotPrice|IamInstanceProfile(\.\w+)?|SecurityGroup(Id)?s"
    r"|(Instance)?Monitoring\.Enabled|(Metadata|Cpu|InstanceMarket)Options\.[\w.]+|CreditSpecification\.\w+"
    r"|Placement\.\w+|BlockDeviceMappings\.[\w.]+|NetworkInterfaces\.\d+\.(Groups|SubnetId|AssociatePublicIpAddress)"
    r"|machineType|minCpuPlatform|canIpForward|tags\.items|serviceAccounts\.\d+\.(email|scopes)"
    r"|disks\.\d+\.(sourceImage|diskSizeGb|diskType|autoDelete|boot)"
    r"|networkInterfaces\.\d+\.(network|subnetwork)|scheduling\.\w+|shieldedInstanceConfig\.\w+"
    r"|guestAccelerators\.\d+\.\w+"
)


def template_differences(old: dict[str, Any], new: dict[str, Any]) -> tuple[str, ...]:
    before, after = dict(_settings(old)), dict(_settings(new))
    changed = [path for path in sorted(before | after) if before.get(path) != after.get(path)]
    shown = {path: (_shown(before.get(path)), _shown(after.get(path))) for path in changed if _HARMLESS.fullmatch(path)}
    hidden = [
        f"{'+' if path not in before else '-' if path not in after else '~'} {shorten(path, 80)}  (value not shown)"
        for path in changed
        if path not in shown
    ]
    return (*differences(shown), *hidden)


def _settings(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        pairs = [{key.lower(): inner for key, inner in item.items()} for item in value]
        if all("key" in pair for pair in pairs):  # tags and metadata, whose order means nothing
            value, path = {pair["key"]: pair.get("value") for pair in pairs}, path.removesuffix(".items")
        else:
            value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            if key == "initializeParams":  # a level that tells the reader nothing
                yield from _settings(inner, path)
            elif key not in ("fingerprint", "kind"):
                yield from _settings(inner, f"{path}.{key}" if path else key)
    elif value not in (None, "", []):
        yield path, sorted(value) if isinstance(value, list) else value


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    return "(none)" if value is None else re.sub(r"^(https://.*?/)?projects/|/global/images(?=/)", "", str(value))
