# An Auto Scaling group behind a load balancer.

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

variable "release" {}

resource "aws_launch_template" "backend" {
  name          = "backend"
  image_id      = "ami-0123456789abcdef${var.release}"
  instance_type = "t3.small"
  user_data     = base64encode("#!/bin/sh\nstart-backend --release ${var.release} --key demo-secret-${var.release}\n")
}

resource "aws_autoscaling_group" "backend" {
  name                      = "backend"
  min_size                  = 2
  desired_capacity          = 3
  max_size                  = 6
  availability_zones        = ["us-east-1a", "us-east-1b"]
  target_group_arns         = ["arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/backend/73e2d6bc24d8a067"]
  health_check_type         = "ELB"
  health_check_grace_period = 1
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.backend.id
    version = "$Latest"
  }

  # With "$Latest" above, a new version changes nothing here, so this never starts.
  instance_refresh {
    strategy = "Rolling"
    preferences {
      min_healthy_percentage = 100
      max_healthy_percentage = 200
    }
  }
}
