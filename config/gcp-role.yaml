# gcloud iam roles create secondkey --project PROJECT --file config/gcp-role.yaml
# Also grant the worker roles/iam.serviceAccountUser on the service account that the nodes run as.
title: secondkey
description: Reach GKE clusters, and copy, grow and delete their node pools
stage: GA
includedPermissions:
  - container.clusters.get # the endpoint and the node pools
  - container.clusters.connect # the DNS endpoint
  - container.clusters.list # the node versions on offer
  - container.clusters.update # create, resize and delete a node pool
  - container.operations.get
  - compute.instanceGroupManagers.get # a pool's live size
  - compute.machineTypes.get
