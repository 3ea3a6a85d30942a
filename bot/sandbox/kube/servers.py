"""Starting etcd, the API server, the controller manager and the scheduler: no containers, no root, loopback only."""

import json
import secrets
import subprocess
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import trustme
from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from bot.kube.api import Api, ApiError, from_kubeconfig
from bot.sandbox.offline import reserve_port
from bot.sandbox.programs import installed
from bot.sandbox.stack import wait_until as poll

# The rest would only spend processor time.
_CONTROLLERS = (
    "deployment,replicaset,statefulset,daemonset,job,disruption,garbagecollector,namespace,nodelifecycle,resourcequota,"
    "serviceaccount,endpointslice,persistentvolume-binder,pv-protection,pvc-protection"
)


def wait_until(condition: Callable[[], object], what: str, seconds: float = 90) -> None:
    """An error from the API server counts as "not yet"."""

    def probe() -> object:
        with suppress(ApiError):
            return condition()
        return None

    poll(probe, what, seconds)


def write_kubeconfig(file: Path, cluster: dict[str, str], user: dict[str, object]) -> Path:
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": "sandbox", "user": user}],
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
        "current-context": "sandbox",
    }
    file.write_text(json.dumps(config))
    return file


class _Quiet(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        pass


class Servers:
    """The four programs, which end when `stack` closes. A token that `accepts` likes is in the group `secondkey`."""

    admin: Api

    def __init__(self, stack: ExitStack, directory: Path, accepts: Callable[[str], bool]) -> None:
        self._stack, self._directory = stack, directory
        port, admin_token = reserve_port(), secrets.token_hex()
        self.url, self.token = f"https://127.0.0.1:{port}", secrets.token_hex()

        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        self.ca_pem = authority.cert_pem.bytes().decode()
        authority.cert_pem.write_to_path(directory / "ca.pem")
        certificate.cert_chain_pems[0].write_to_path(directory / "cert.pem")
        certificate.private_key_pem.write_to_path(directory / "key.pem")
        (directory / "tokens").write_text(f"{admin_token},admin,0,system:masters\n{self.token},secondkey,1,secondkey\n")
        cluster = {"server": self.url, "certificate-authority": str(directory / "ca.pem")}
        self.kubeconfig = write_kubeconfig(directory / "secondkey.yaml", cluster, {"token": self.token})
        self.admin_kubeconfig = write_kubeconfig(directory / "admin.yaml", cluster, {"token": admin_token})
        write_kubeconfig(directory / "review.yaml", {"server": self._review_tokens(accepts)}, {})

        clients, peers = (f"http://127.0.0.1:{reserve_port()}" for _ in range(2))
        self._start(
            "etcd",
            f"--data-dir=etcd --listen-client-urls={clients} --advertise-client-urls={clients} --unsafe-no-fsync "
            f"--listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers}",
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} "
            "--endpoint-reconciler-type=none --tls-cert-file=cert.pem --tls-private-key-file=key.pem "
            "--token-auth-file=tokens --authentication-token-webhook-config-file=review.yaml "
            "--authentication-token-webhook-version=v1 --authentication-token-webhook-cache-ttl=0 "
            "--authorization-mode=RBAC --service-account-key-file=key.pem --service-account-signing-key-file=key.pem "
            "--service-account-issuer=sandbox --service-cluster-ip-range=10.0.0.0/16 "
            "--disable-admission-plugins=ServiceAccount",
        )
        self.admin = stack.enter_context(from_kubeconfig("sandbox", self.admin_kubeconfig))
        wait_until(lambda: self.admin.send("GET", "/readyz"), "the API server")
        common = (
            "--kubeconfig=admin.yaml --leader-elect=false --secure-port=0 --kube-api-qps=1000 --kube-api-burst=2000"
        )
        # With so long a grace period, nodes stay as they were last reported and need no heartbeat.
        self.controllers = self._start(
            "kube-controller-manager",
            f"{common} --flex-volume-plugin-dir=flex --node-monitor-grace-period=1000h "
            f"--pvclaimbinder-sync-period=0.5s --controllers={_CONTROLLERS}",
        )
        self._start("kube-scheduler", common)
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        wait_until(lambda: self.admin.send("GET", account), "the controller manager")

    def _start(self, program: str, flags: str) -> subprocess.Popen[bytes]:
        binary = installed("etcd" if program == "etcd" else "kubernetes-server") / "bin" / program
        with (self._directory / f"{program}.log").open("w") as log:
            process = subprocess.Popen([binary, *flags.split()], cwd=self._directory, stdout=log, stderr=log, env={})
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def _review_tokens(self, accepts: Callable[[str], bool]) -> str:
        @Request.application
        def review(request: Request) -> Response:
            asked = request.get_json()
            user = {"username": "secondkey", "groups": ["secondkey"]}
            asked["status"] = {"authenticated": accepts(asked["spec"]["token"]), "user": user}
            return Response(json.dumps(asked), content_type="application/json")

        server = make_server("127.0.0.1", 0, review, threaded=True, request_handler=_Quiet)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self._stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.port}"
