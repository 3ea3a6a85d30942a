"""Reading a Kubernetes cluster, and moving pods off its nodes."""
