terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "~> 7.0" }
  }
}

provider "google" {
  project       = "acme-data"
  poll_interval = "1s"
}

variable "cluster" {
  type = string
}

variable "nodes" {
  type = number
}

resource "google_container_node_pool" "main" {
  name               = "main"
  cluster            = var.cluster
  location           = "us-central1-a"
  initial_node_count = var.nodes

  autoscaling {
    min_node_count = var.nodes
    max_node_count = var.nodes
  }

  node_config {
    machine_type = "e2-standard-4"
  }
}
