"""Terraform code that needs no provider."""


def pool(size, extra=""):
    return f'resource "terraform_data" "pool" {{\n  triggers_replace = "{size}"\n  {extra}\n}}\n'


def running(command, name="job", extra=""):
    provisioner = f'provisioner "local-exec" {{\n    command = <<-END\n{command}\nEND\n  }}'
    return f'resource "terraform_data" "{name}" {{\n  {extra}\n  {provisioner}\n}}\n'


def held_until(gate, log):
    """A resource that notes each start in `log`, then waits for the file `gate`."""
    return running(f"echo started >> {log}; while [ ! -e {gate} ]; do sleep 0.05; done")
