# One pod, with `serve` and a worker in containers of their own, so that the worker never has Slack's tokens.
# docs/deployment.md has the ConfigMap and the Secret that go with it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: secondkey} # annotate it for IRSA or Workload Identity
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: secondkey}
spec:
  replicas: 1 # only one `serve` may run
  serviceName: secondkey
  selector:
    matchLabels: {app.kubernetes.io/name: secondkey}
  template:
    metadata:
      labels: {app.kubernetes.io/name: secondkey}
    spec:
      serviceAccountName: secondkey
      terminationGracePeriodSeconds: 3600 # a worker finishes its apply before it exits
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch # or every start would open private files to the group
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: secondkey:0.2.0 # where you pushed it
          args: [serve]
          env: [{name: PORT, value: "3000"}]
          envFrom: [{secretRef: {name: secondkey-slack}}]
          ports: [{name: http, containerPort: 3000}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, failureThreshold: 120}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 30}
          resources: {requests: {cpu: 100m, memory: 192Mi}}
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: &mounts
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/secondkey, readOnly: true}
        - name: worker
          image: secondkey:0.2.0
          args: [worker]
          resources: {requests: {cpu: 500m, memory: 1536Mi}}
          securityContext: *confined
          volumeMounts: *mounts
      volumes:
        - {name: config, configMap: {name: secondkey}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
