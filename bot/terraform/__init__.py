"""Running Terraform or OpenTofu, and reading what it plans."""
