# The control plane of a self-managed Kubernetes cluster.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "masters" {}

resource "aws_instance" "master" {
  count         = var.masters
  ami           = "ami-0123456789abcdef0"
  instance_type = "t3.medium"
  tags          = { Role = "master" }
}
