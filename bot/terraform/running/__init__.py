"""Running git and Terraform for a configured project."""
