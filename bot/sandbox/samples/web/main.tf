# A small web service. Each part is a `terraform_data`, so that the demo needs no cloud;
# the provisioners only take time, as real machines would.

variable "machine_type" {}
variable "replicas" {}
variable "cache_ttl" {}

variable "database_password" {
  sensitive = true
}

resource "terraform_data" "workers" {
  triggers_replace = { machine_type = var.machine_type }

  provisioner "local-exec" {
    command = "sleep ${var.boot_seconds}"
  }
}

resource "terraform_data" "cdn" {
  input = { cache_ttl = var.cache_ttl, origin_password = var.database_password }
}

resource "terraform_data" "api" {
  count      = var.replicas
  depends_on = [terraform_data.workers]

  provisioner "local-exec" {
    command = "sleep ${var.boot_seconds}"
  }
}

variable "boot_seconds" {
  default = 3
}
