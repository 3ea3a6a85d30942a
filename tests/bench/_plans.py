"""Large plans, made by cloning the instances of a small real one. Run as a program, so that its memory is its own."""

import json
import sys
from pathlib import Path

PLANS = Path(__file__).parent.parent / "plans"
# Which resource to clone, and every how many instances one changes.
SHAPES = {
    "a tenth replaced": ("edge/errored-partial.json", "terraform_data", 10),
    "all replaced": ("edge/errored-partial.json", "terraform_data", 1),
    "all replaced, no two alike": ("edge/errored-partial.json", "terraform_data", 1),
    "AWS, a tenth replaced": ("cases/count-shift-index-dependent.json", "aws_instance", 10),
    "AWS, all updated": ("cases/asg-instance-refresh.json", "aws_launch_template", 1),
    "AWS secrets, all updated": ("cases/secrets.json", "aws_ssm_parameter", 1),
}


def write(path, shape, size):
    source, kind, every = SHAPES[shape]
    document = json.loads((PLANS / source).read_text())
    rows = (
        row for row in document["resource_changes"] if row["type"] == kind and row["change"]["actions"] != ["no-op"]
    )
    model = {key: value for key, value in next(rows).items() if key != "previous_address"}
    assert ("replaced" in shape) == (len(model["change"]["actions"]) == 2)
    text = json.dumps(model)
    changes, planned, prior = [], [], []
    for number in range(size):
        row = json.loads(text.replace("CANARY", f"CANARY{number}").replace("master-", f"master{number}-"))
        row |= {
            "address": f"{kind}.r{number // 100}[{number % 100}]",
            "name": f"r{number // 100}",
            "index": number % 100,
        }
        change = row["change"]
        for side in ("before", "after"):
            change[side] |= {"id": f"id-{number:032}"} if "id" in change[side] else {}
        if "no two alike" in shape:
            change["before"]["triggers_replace"], change["after"]["triggers_replace"] = f"old-{number}", f"new-{number}"
        if number % every:
            row.pop("action_reason", None)
            change.pop("replace_paths", None)
            change |= {"actions": ["no-op"], "after": change["before"], "after_unknown": {}}
        names = {key: row[key] for key in ("address", "mode", "type", "name", "index", "provider_name")}
        changes.append(row)
        planned.append(names | {"values": change["after"], "sensitive_values": change["after_sensitive"]})
        prior.append(names | {"values": change["before"], "sensitive_values": change["before_sensitive"]})
    document |= {
        "errored": False,
        "resource_changes": changes,
        "planned_values": {"root_module": {"resources": planned}},
    }
    document["prior_state"]["values"]["root_module"] = {"resources": prior}
    Path(path).write_text(json.dumps(document, separators=(",", ":")))


if __name__ == "__main__":
    write(sys.argv[1], sys.argv[2], int(sys.argv[3]))
