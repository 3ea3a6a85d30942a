"""The URLs of Compute Engine's managed instance groups, and of what they lean on."""

from secrets import token_hex
from typing import Any

from flask import Blueprint, Response, g, jsonify, request

from bot.sandbox.google.errors import refuse
from bot.sandbox.google.instance_groups import InstanceGroup
from bot.sandbox.google.managed_group import ROOT, Json, ManagedGroup, merged, path_of
from bot.sandbox.instances import Weather

_PLACE = "/<any(zones,regions):kind>/<place>"
_GROUP = _PLACE + "/instanceGroupManagers/<name>"
_KEPT = "/<path:scope>/<any(instanceTemplates,healthChecks,backendServices,autoscalers):collection>"


class Compute:
    def __init__(self, of_pools: dict[str, InstanceGroup]) -> None:
        self.weather = Weather()
        self.groups: dict[str, ManagedGroup] = {}
        """By path, like the resources."""
        self.resources: dict[str, Json] = {}
        self._of_pools = of_pools
        self._operations: dict[str, Json] = {}

    def add_to(self, api: Blueprint) -> Blueprint:
        routes: list[tuple[str, str, str, Any]] = [
            ("GET", "/aggregated/instanceGroupManagers", "instanceGroupManagers_list", self._all_groups),
            ("POST", _PLACE + "/instanceGroupManagers", "instanceGroupManagers_create", self._create_group),
            ("GET", _GROUP, "instanceGroupManagers_get", self._get_group),
            ("PATCH", _GROUP, "instanceGroupManagers_update", self._patch_group),
            ("POST", _GROUP + "/listManagedInstances", "instanceGroupManagers_list:instances", self._instances),
            ("GET", _GROUP + "/listErrors", "instanceGroupManagers_list:errors", self._errors),
            ("POST", _GROUP + "/resize", "instanceGroupManagers_update:resize", self._resize),
            ("POST", _GROUP + "/deleteInstances", "instanceGroupManagers_update:delete", self._delete_instances),
            ("POST", _GROUP + "/applyUpdatesToInstances", "instanceGroupManagers_update:apply", self._apply_updates),
            ("GET", "/zones/<zone>/instances/<name>", "instances_get", self._get_instance),
            ("GET", "/aggregated/backendServices", "backendServices_list", self._all_services),
            ("POST", "/<path:scope>/backendServices/<name>/getHealth", "backendServices_get", self._health),
            ("PATCH", _PLACE + "/autoscalers", "autoscalers_update", self._patch_autoscaler),
            ("GET", "/<path:scope>/operations/<name>", "operations_get", self._get_operation),
            ("POST", _KEPT, "{collection}_create", self._create),
            ("GET", _KEPT + "/<name>", "{collection}_get", self._get),
            ("DELETE", _KEPT + "/<name>", "{collection}_delete", self._delete),
            ("GET", "/global/<any(images,networks):collection>/<name>", "{collection}_get:any", self._anything),
        ]
        for method, rule, endpoint, view in routes:
            api.add_url_rule(rule, endpoint, self._served(view), methods=[method])
        return api

    def _served(self, view: Any) -> Any:
        def serve(**where: str) -> Response:
            g.where, g.asked = where, request.get_json(force=True, silent=True) or {}
            with self.weather.lock:  # a repeated request id is answered, and not acted on
                return jsonify(self._operations.get(request.args.get("requestId", "")) or view())

        return serve

    def _operation(self, target: Json) -> Json:
        """Done as soon as the change is stored, and before any VM has felt it."""
        name, scope = request.args.get("requestId") or token_hex(8), path_of(target["selfLink"]).rsplit("/", 2)[0]
        self._operations[name] = {
            "name": name,
            "status": "DONE",
            "targetId": target["id"],
            "targetLink": target["selfLink"],
            "selfLink": f"{ROOT}{scope}/operations/{name}",
        }
        return self._operations[name]

    def _get_operation(self) -> Json:
        return self._operations[g.where["name"]]

    def _group(self) -> ManagedGroup:
        path = "projects/{project}/{kind}/{place}/instanceGroupManagers/{name}".format(**g.where)
        return self.groups.get(path) or refuse(404, f"The resource '{path}' was not found")

    def _page(self, items: list[Any]) -> tuple[list[Any], Json]:
        page, token = self.weather.paged(items, request.args.get("pageToken"), int(request.args.get("maxResults", 500)))
        return page, {"nextPageToken": token} if token else {}

    def _aggregated(self, collection: str, items: list[Json], more: Json) -> Json:
        scopes: Json = {}
        for item in items:
            scope = "/".join(path_of(item["selfLink"]).split("/")[2:-2])
            scopes.setdefault(scope, {collection: []})[collection].append(item)
        return {"items": scopes} | more

    def _all_groups(self) -> Json:
        wanted = request.args.get("filter", "").removeprefix("name = ").strip('"')
        page, more = self._page([group for group in self.groups.values() if wanted in ("", group.settings["name"])])
        return self._aggregated("instanceGroupManagers", [group.described() for group in page], more)

    def _create_group(self) -> Json:
        path = f"{path_of(request.path)}/{g.asked['name']}"
        self.groups[path] = ManagedGroup(self.weather, path, g.asked, self.resources)
        return self._operation(self.groups[path].settings)

    def _get_group(self) -> Json:
        of_pool = self._of_pools.get("{place}/{name}".format(**g.where))
        return (of_pool and of_pool()) or self._group().described()

    def _patch_group(self) -> Json:
        self._group().patch(g.asked)
        return self._operation(self._group().settings)

    def _instances(self) -> Json:
        group = self._group()
        paged = group.settings["listManagedInstancesResults"] == "PAGINATED"
        page, more = self._page(group.listed()) if paged else (group.listed(), {})
        return {"managedInstances": page} | more

    def _errors(self) -> Json:
        page, more = self._page(self._group().errors)
        return {"items": page} | more

    def _resize(self) -> Json:
        if (group := self._group()).autoscaled:
            refuse(412, "Resizing of autoscaled managed instance groups is not allowed.")
        group.settings["targetSize"] = int(request.args["size"])
        return self._operation(group.settings)

    def _delete_instances(self) -> Json:
        for item in (group := self._group()).named(g.asked["instances"]):
            item.end()
            group.settings["targetSize"] -= 1
        return self._operation(group.settings)

    def _apply_updates(self) -> Json:
        """All at once: the update policy's limits do not apply."""
        if g.asked.get("minimalAction") != "REPLACE":
            refuse(400, "The stand-in applies updates only by replacing.")
        for item in (group := self._group()).named(g.asked["instances"]):
            group.recreate(item)
        return self._operation(group.settings)

    def _get_instance(self) -> Json:
        for item in (item for group in self.groups.values() for item in group.instances):
            if item.name == g.where["name"]:
                kept = {key: value for key, value in item.source["properties"].items() if key != "disks"}
                return kept | {"name": item.name, "machineType": f"{ROOT}zones/{item.zone}/machineTypes/{item.kind}"}
        return refuse(404, f"The resource '{path_of(request.path)}' was not found")

    def _all_services(self) -> Json:
        services = [item for path, item in self.resources.items() if "/backendServices/" in path]
        return self._aggregated("backendServices", *self._page(services))

    def _health(self) -> Json:
        group = self.groups[path_of(g.asked["group"]).replace("instanceGroups", "instanceGroupManagers")]
        states = [
            {"instance": group.url_of(item), "healthState": "HEALTHY" if item.serving else "UNHEALTHY"}
            for item in group.live
            if item.booted
        ]
        return {"healthStatus": states}

    def _patch_autoscaler(self) -> Json:
        path = f"{path_of(request.path)}/{request.args['autoscaler']}"
        self.resources[path] = merged(self.resources[path], g.asked)
        return self._operation(self.resources[path])

    def _create(self) -> Json:
        path = f"{path_of(request.path)}/{g.asked['name']}"
        if path in self.resources:
            refuse(409, f"The resource '{path}' already exists")
        self.resources[path] = g.asked | {"id": str(int(token_hex(7), 16)), "selfLink": ROOT + path}
        return self._operation(self.resources[path])

    def _get(self) -> Json:
        """By name, or by the id that Terraform prefers."""
        by_id = (item for item in self.resources.values() if item["id"] == g.where["name"])
        path = path_of(request.path)
        return self.resources.get(path) or next(by_id, None) or refuse(404, f"The resource '{path}' was not found")

    def _delete(self) -> Json:
        link = self._get()["selfLink"]
        for group in self.groups.values():
            if any(version["instanceTemplate"] == link for version in group.settings["versions"]):
                refuse(400, f"The instance_template resource '{path_of(link)}' is already being used by '{group.path}'")
        return self._operation(self.resources.pop(path_of(link)))

    def _anything(self) -> Json:
        return {"name": g.where["name"], "selfLink": ROOT + path_of(request.path)}
