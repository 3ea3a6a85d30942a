"""A Google Cloud stand-in: the REST calls that the SDK and the Terraform provider make."""
