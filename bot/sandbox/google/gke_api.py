"""The URLs of the Kubernetes Engine API."""

import json
from typing import Any

from flask import Blueprint, request
from google.cloud.container_v1 import NodePool

from bot.sandbox.google.errors import refuse
from bot.sandbox.google.gke import GkeCluster

Json = dict[str, Any]


def gke_api(clusters: dict[str, GkeCluster]) -> Blueprint:
    """What follows a colon in a view's name only tells apart views that need the same permission."""
    api = Blueprint("container", __name__, url_prefix="/v1/projects/<project>/locations/<location>")
    pools = "/clusters/<cluster>/nodePools"

    def find(project: str, location: str, cluster: str | None = None) -> list[GkeCluster]:
        found = [
            c for c in clusters.values() if (c.project, c.location, c.name) == (project, location, cluster or c.name)
        ]
        return found or refuse(404, f"Not found: projects/{project}/locations/{location}/clusters/{cluster}.")

    @api.get("/serverConfig", endpoint="clusters_list")
    def server_config(**where: str) -> Json:
        return {"validNodeVersions": find(**where)[0].versions}

    @api.get("/operations/<name>", endpoint="operations_get")
    def get_operation(name: str, **where: str) -> Json:
        found = [cluster.operations[name] for cluster in find(**where) if name in cluster.operations]
        return found[0].described() if found else refuse(404, f"Not found: {name}.")

    @api.get("/clusters/<cluster>", endpoint="clusters_get")
    def get_cluster(**where: str) -> Json:
        return find(**where)[0].described()

    @api.put("/clusters/<cluster>", endpoint="clusters_update")
    def update_cluster(**where: str) -> Json:
        update = request.get_json(force=True)["update"]
        if "desiredNodePoolAutoscaling" not in update:
            refuse(400, "The stand-in updates only a pool's autoscaling.")
        cluster = find(**where)[0]
        return cluster.set_autoscaling(update["desiredNodePoolId"], update["desiredNodePoolAutoscaling"]).described()

    @api.get(pools, endpoint="clusters_get:pools")
    def list_pools(**where: str) -> Json:
        return {"nodePools": find(**where)[0].described()["nodePools"]}

    @api.post(pools, endpoint="clusters_update:create")
    def create_pool(**where: str) -> Json:
        # Through the real message, which turns the SDK's numbered enums into names and drops default values.
        pool = NodePool.from_json(json.dumps(request.get_json(force=True)["nodePool"]), ignore_unknown_fields=True)
        asked = NodePool.to_json(pool, use_integers_for_enums=False, always_print_fields_with_no_presence=False)
        return find(**where)[0].create(json.loads(asked)).described()

    @api.get(pools + "/<name>", endpoint="clusters_get:pool")
    def get_pool(name: str, **where: str) -> Json:
        return find(**where)[0].pool(name).described()

    @api.post(pools + "/<name>:setSize", endpoint="clusters_update:resize")
    def resize_pool(name: str, **where: str) -> Json:
        return find(**where)[0].resize(name, request.get_json(force=True).get("nodeCount", 0)).described()

    @api.delete(pools + "/<name>", endpoint="clusters_update:delete")
    def delete_pool(name: str, **where: str) -> Json:
        return find(**where)[0].delete(name).described()

    return api
