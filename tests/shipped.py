"""What the files in config/ grant."""

import json
from pathlib import Path

from ruamel.yaml import YAML

SHIPPED = Path(__file__).parents[1] / "config"


def shipped_permissions():
    statements = json.loads((SHIPPED / "aws-policy.json").read_text())["Statement"]
    google = YAML(typ="safe").load(SHIPPED / "gcp-role.yaml")["includedPermissions"]
    return {*google, *(action for statement in statements for action in statement["Action"])}
