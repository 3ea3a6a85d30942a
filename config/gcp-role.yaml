# gcloud iam roles create secondkey --project PROJECT --file config/gcp-role.yaml
# Also grant the worker roles/iam.serviceAccountUser on the service account that the nodes run as.
title: secondkey
description: Reach GKE clusters, copy, grow and delete their node pools, and refresh managed instance groups
stage: GA
includedPermissions:
  - container.clusters.get # the endpoint and the node pools
  - container.clusters.connect # the DNS endpoint
  - container.clusters.list # the node versions on offer
  - container.clusters.update # create, resize and delete a node pool
  - container.operations.get
  - compute.instanceGroupManagers.get # a pool's live size, and a group's VMs
  - compute.machineTypes.get
  # Refreshing managed instance groups
  - compute.instanceGroupManagers.list # finding a group
  - compute.instanceGroupManagers.update # the update policy, the size, and deleting or recreating a VM
  - compute.instanceTemplates.get
  - compute.instanceTemplates.useReadOnly # a patch that names a template: Roll back, and `all`
  - compute.instances.get # what a VM runs, once its template has been deleted
  - compute.autoscalers.get
  - compute.autoscalers.update # room for a batch in an autoscaled group
  - compute.backendServices.list # which load balancers a group is behind
  - compute.backendServices.get
  - compute.regionBackendServices.get
  - compute.zoneOperations.get
  - compute.regionOperations.get
