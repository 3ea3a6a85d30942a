terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

variable "cluster" {
  type = string
}

variable "instance_type" {
  type = string
}

resource "aws_eks_node_group" "workers" {
  cluster_name    = var.cluster
  node_group_name = "workers"
  node_role_arn   = "arn:aws:iam::123456789012:role/eks-node"
  subnet_ids      = ["subnet-0a", "subnet-0b"]
  instance_types  = [var.instance_type]

  scaling_config {
    min_size     = 1
    desired_size = 3
    max_size     = 6
  }
}
