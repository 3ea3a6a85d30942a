# Copy this to config/secondkey.yaml, or name your copy in SECONDKEY_CONFIG. docs/config.md has every key.
# Give `serve` and every worker the same file. It holds no secrets: those come from the environment.

# Every preview works, and nothing can be approved. Take this out once the cards look right.
read_only: true

# Ids, not names: U… for a person, S… for a user group, C… for a channel.
access:
  requesters: [U0123456789, S0PLATFORM] # may run commands, and turn a key on their own requests
  approvers: [S0SRE] # may turn a key on anyone's
  channels: [C0OPS] # where commands are taken

projects:
  web:
    repo: git@github.com:example/infra.git
    branch: main # the only branch that can be applied
    dir: web
    # refs: ["feature/*"]           # may be planned without asking anyone, and never applied
    # workspace: prod
    # var_files: [prod.tfvars]
    # backend_config: {bucket: example-state, key: web}
    # account: prod                 # whose credentials Terraform gets
    # env: {TF_VAR_region: us-east-1}
    # pass_env: [TF_VAR_db_password] # copied from the worker's environment
    # binary: tofu
    # drift_check: "0 7 * * 1-5"    # cron, in UTC

  # One project for each directory under envs/: /plan env-prod, /plan env-test.
  # env-*: {repo: "git@github.com:example/infra.git", dir: "envs/*"}

# accounts:
#   prod: {provider: aws, region: us-east-1}  # also: role_arn, profile
#   data: {provider: gcp, project: example-data}

# clusters:
#   prod: {provider: eks, account: prod, name: prod-1}
#   data: {provider: gke, account: data, location: us-central1, name: data-1}
#   metal:
#     provider: kubeconfig
#     kubeconfig: kube/metal.yaml
#     access: {approvers: [S0METAL], destructive_keys: 3} # any target can have its own

# Destructive work takes one more key during these.
# freezes:
#   - {from: "Fri 12:00", until: "Mon 08:00", timezone: Europe/London, reason: The weekend}

# The app installed last silently takes a name that another already has.
# commands: {plan: tf-plan}
