"""A database, disk, bucket or key is destroyed, or loses the protection against it."""

from collections.abc import Iterator

from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import Hidden, at, is_empty
from bot.wording import code

CODE = "data-loss"

_KINDS = {
    "database": """aws_db_instance aws_rds_cluster aws_dynamodb_table aws_docdb_cluster aws_neptune_cluster
        aws_redshift_cluster aws_elasticache_cluster aws_elasticache_replication_group aws_memorydb_cluster
        aws_opensearch_domain aws_elasticsearch_domain aws_msk_cluster aws_cognito_user_pool google_sql_database
        google_sql_database_instance google_spanner_instance google_spanner_database google_bigtable_instance
        google_bigtable_table google_bigquery_dataset google_bigquery_table google_firestore_database
        google_alloydb_cluster google_redis_instance""",
    "disk": """aws_ebs_volume aws_efs_file_system aws_fsx_lustre_file_system aws_fsx_windows_file_system
        google_compute_disk google_compute_region_disk google_filestore_instance""",
    "bucket": "aws_s3_bucket aws_s3_directory_bucket google_storage_bucket",
    "key": "aws_kms_key aws_kms_external_key google_kms_crypto_key google_kms_crypto_key_version",
}
STORES = {name: kind for kind, types in _KINDS.items() for name in types.split()}

# Each switch, and the value at which it protects.
_PROTECTIONS: dict[tuple[str, ...], object] = {
    ("deletion_protection",): True,
    ("deletion_protection_enabled",): True,
    ("settings", "deletion_protection_enabled"): True,
    ("enable_deletion_protection",): True,
    ("delete_protection",): True,
    ("termination_protection",): True,
    ("termination_protection_enabled",): True,
    ("disable_api_termination",): True,
    ("deletion_policy",): "PREVENT",
    ("delete_protection_state",): "DELETE_PROTECTION_ENABLED",
}
_SWITCHES = {path[0] for path in _PROTECTIONS}


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*STORES), _judge, destructive=True)


def lifted_protection(change: Change) -> str | None:
    """The switch that an update turns off."""
    if change.action is not Action.UPDATE:
        return None
    old, new = change.changed
    for path, protects in _PROTECTIONS.items() if not _SWITCHES.isdisjoint(old) else ():
        was = at(old, *path)
        # A switch that is itself secret cannot be seen to be going the safe way.
        if (was in (protects, "ACTIVE", "ENABLED", "PROTECTED") or isinstance(was, Hidden)) and change.differs(*path):
            return ".".join(path)
    if STORES.get(change.type) == "bucket" and new.get("force_destroy") is True:
        return "force_destroy"
    return None


def _judge(change: Change) -> str | None:
    kind = STORES[change.type]
    if switch := lifted_protection(change):
        return f"{{it}} loses its deletion protection ({code(switch)}), so a later plan can destroy the {kind}."
    if not change.destroys or _keeps_no_data(change):
        return None
    if kind == "key":
        return "Once {it} is destroyed, whatever it encrypted cannot be read again. Re-encrypt that first."
    fresh = " The new one starts without it." if change.action is Action.REPLACE else ""
    snapshot = " No final snapshot will be taken." if change.before.get("skip_final_snapshot") is True else ""
    return f"The data in {{it}} is lost with the {kind}.{fresh}{snapshot} Check that you have a backup that restores."


def _keeps_no_data(change: Change) -> bool:
    """A replica, a view, or something that Terraform only lets go of."""
    copies = ("replicate_source_db", "master_instance_name", "view", "materialized_view")
    before = change.before
    return before.get("deletion_policy") == "ABANDON" or not all(is_empty(before.get(name)) for name in copies)
