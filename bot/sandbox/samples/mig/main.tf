# A managed instance group, with a template for each release.

terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "~> 7.0" }
  }
}

provider "google" {
  project = "acme-data"
  zone    = "us-central1-a"
}

variable "release" {}

resource "google_compute_instance_template" "app" {
  for_each     = { v1 = "e2-small", v2 = "e2-medium" }
  name         = "app-${each.key}"
  machine_type = each.value
  metadata     = { startup-script = "start-app --release ${each.key} --key demo-secret-${each.key}" }

  disk {
    source_image = "projects/acme-data/global/images/app-${each.key}"
  }

  network_interface {
    network = "default"
  }
}

resource "google_compute_instance_group_manager" "app" {
  name               = "app"
  base_instance_name = "app"
  target_size        = 3

  version {
    instance_template = google_compute_instance_template.app[var.release].self_link
  }

  auto_healing_policies {
    health_check      = "https://www.googleapis.com/compute/v1/projects/acme-data/global/healthChecks/app"
    initial_delay_sec = 2
  }
}
