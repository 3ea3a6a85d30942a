# Everything secondkey may do in a cluster. It cannot read a secret, delete a workload's pod or edit a Deployment.
# Put the worker's identity in the group `secondkey`, or add it to the subjects of both bindings.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: secondkey}
rules:
  - apiGroups: [""] # patch: cordon a node; take a pod from its ReplicaSet, and give it back
    resources: [nodes, pods]
    verbs: [list, watch, patch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list, watch]
  - apiGroups: [""] # where a pod can go, and whether two copies of it may overlap
    resources: [namespaces, persistentvolumeclaims, persistentvolumes, resourcequotas, services]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: secondkey}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: secondkey}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: secondkey}]
---
# Before a first eviction, an idle pod here proves that empty nodes can run pods. Keep nothing else in this namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: secondkey-probes
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: secondkey, namespace: secondkey-probes}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: secondkey, namespace: secondkey-probes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: secondkey}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: secondkey}]
