"""Create-before-destroy under a name that must be unique."""

from collections.abc import Iterator

from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import UNKNOWN
from bot.wording import code

CODE = "name-collision"

# Only types whose API refuses a second object of the same name. Many others allow one, or hand back the first.
_UNIQUE = {
    "aws_eks_node_group": "node_group_name",
    "aws_eks_fargate_profile": "fargate_profile_name",
    "aws_s3_bucket": "bucket",
    "aws_db_instance": "identifier",
    "aws_rds_cluster": "cluster_identifier",
    "aws_lambda_function": "function_name",
    "aws_key_pair": "key_name",
    "aws_elasticache_cluster": "cluster_id",
    "aws_elasticache_replication_group": "replication_group_id",
    "google_service_account": "account_id",
    **dict.fromkeys(
        """aws_autoscaling_group aws_launch_configuration aws_launch_template aws_eks_cluster aws_security_group
        aws_lb aws_alb aws_lb_target_group aws_alb_target_group aws_iam_role aws_iam_policy aws_iam_instance_profile
        aws_dynamodb_table aws_ecr_repository aws_db_parameter_group aws_db_subnet_group aws_secretsmanager_secret
        aws_cloudwatch_log_group google_container_cluster google_container_node_pool google_compute_instance
        google_compute_instance_template google_compute_region_instance_template google_compute_disk
        google_compute_instance_group_manager google_compute_region_instance_group_manager google_compute_firewall
        google_compute_network google_compute_subnetwork google_compute_address google_compute_ssl_certificate
        google_compute_managed_ssl_certificate google_compute_health_check google_storage_bucket
        google_sql_database_instance""".split(),  # noqa: SIM905
        "name",
    ),
}
_SCOPES = {"project", "region", "zone", "location", "cluster", "cluster_name"}


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*_UNIQUE), _judge)


def _judge(change: Change) -> str | None:
    if change.action is not Action.REPLACE or not change.creates_first:
        return None
    argument = _UNIQUE[change.type]
    name = change.after.get(argument)
    scopes = {"region", "vpc_id"} if change.type == "aws_security_group" else _SCOPES
    global_name = change.type in ("aws_s3_bucket", "google_storage_bucket")
    if not name or name is UNKNOWN or change.differs(argument) or (change.is_forced_by(scopes) and not global_name):
        return None
    return (
        f"The apply will fail: the new {{it}} is created while the old one still has its {code(argument)}. "
        f"Change {code(argument)} in the same commit, or generate it from a prefix."
    )
