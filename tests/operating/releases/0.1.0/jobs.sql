BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('e9209baa-490c-4d12-a693-f12d96ff2aa4','1',1798880119000,1798880119000,'secondkey');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
INSERT INTO "operation_outputs" VALUES('7167d83655bf434d-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[{\"heading\":\"REPLACE `terraform_data.pool` (destroyed first, then created)\",\"lines\":[\"~ triggers_replace = \\\"small\\\" -> \\\"large\\\"   # forces replacement\"],\"tone\":\"danger\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"worker\":\"94fb68788c99\"}"',NULL,NULL,1798880120392,1798880120571,'portable_json','secondkey',1798880120000);
INSERT INTO "operation_outputs" VALUES('7167d83655bf434d-execute',1,'work','"{\"type\":\"receipt\",\"outcome\":\"done\",\"text\":\"Applied the plan: 1 added, 0 changed, 1 destroyed.\",\"sections\":[],\"offers\":[],\"memo\":{\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\"}}"',NULL,NULL,1798880120698,1798880120767,'portable_json','secondkey',1798880120000);
INSERT INTO "operation_outputs" VALUES('7167d83655bf434d-discard',1,'work','"null"',NULL,NULL,1798880120897,1798880120900,'portable_json','secondkey',1798880120000);
INSERT INTO "operation_outputs" VALUES('cbdb14158e78de26-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.pool`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"723f885094390c1d\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"c60d03a835747ed9e3c131b1a1120f3ebe2eae09d92b9f4a5d063ffe616e881a\"}},\"worker\":\"94fb68788c99\"}"',NULL,NULL,1798880120910,1798880121074,'portable_json','secondkey',1798880121000);
INSERT INTO "operation_outputs" VALUES('cbdb14158e78de26-discard',1,'work','"null"',NULL,NULL,1798880122634,1798880122638,'portable_json','secondkey',1798880122000);
INSERT INTO "operation_outputs" VALUES('72d3e79c76837a27-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@f0e47d4\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.job`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `4239b31`:\",\"lines\":[\"f0e47d4 Change (Demo)\"]}],\"destructive\":false,\"digest\":\"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"8fe5029402683419\",\"commit\":\"f0e47d47912d5952be6623abed4f121d5386fca2\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"worker\":\"94fb68788c99\"}"',NULL,NULL,1798880122644,1798880122765,'portable_json','secondkey',1798880122000);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('EF87102DA3AC1B085DF76D3A21CF92C8','worker-94fb68788c99',NULL,NULL,NULL,NULL,1,0,0.1,1798880119000,1798880119277,'secondkey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('342CB0E23DFABE4A50E84FC49E88C7C2','pool-default',NULL,32,NULL,NULL,1,0,0.1,1798880119000,1798880119280,'secondkey',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "streams" VALUES('7167d83655bf434d-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-preview','events','"{\"type\":\"progress\",\"phase\":\"Planning\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 1 to destroy, replacing `terraform_data.pool`. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',3,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-execute','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-execute','events','"{\"type\":\"progress\",\"phase\":\"Applying\",\"done\":2,\"total\":2,\"in_flight\":[],\"controls\":null}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-execute','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-discard','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('7167d83655bf434d-discard','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-preview','events','"{\"type\":\"progress\",\"phase\":\"Planning\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 0 to destroy. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',3,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-discard','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('cbdb14158e78de26-discard','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 0 to destroy. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-preview','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-execute','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-execute','events','"{\"type\":\"progress\",\"phase\":\"Applying\",\"done\":0,\"total\":1,\"in_flight\":[\"creating terraform_data.job\"],\"controls\":null}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('72d3e79c76837a27-execute','events','"{\"type\":\"alive\",\"worker\":\"94fb68788c99\"}"',2,1,'portable_json');
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events" VALUES('7167d83655bf434d-execute','secondkey.begun','"{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}}"','portable_json');
INSERT INTO "workflow_events" VALUES('7167d83655bf434d-execute','apply.begun','true','portable_json');
INSERT INTO "workflow_events" VALUES('7167d83655bf434d-execute','apply.receipt','{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"4239b311b2f5a7d165b7c7e08eb1095103c3eac1"}}','portable_json');
INSERT INTO "workflow_events" VALUES('72d3e79c76837a27-execute','secondkey.begun','"{\"facts\":[\"main@f0e47d4\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `4239b31`:\",\"lines\":[\"f0e47d4 Change (Demo)\"]}],\"destructive\":false,\"digest\":\"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"8fe5029402683419\",\"commit\":\"f0e47d47912d5952be6623abed4f121d5386fca2\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}}"','portable_json');
INSERT INTO "workflow_events" VALUES('72d3e79c76837a27-execute','apply.begun','true','portable_json');
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events_history" VALUES('7167d83655bf434d-execute',1,'secondkey.begun','"{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}}"','portable_json');
INSERT INTO "workflow_events_history" VALUES('7167d83655bf434d-execute',1,'apply.begun','true','portable_json');
INSERT INTO "workflow_events_history" VALUES('7167d83655bf434d-execute',1,'apply.receipt','{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"4239b311b2f5a7d165b7c7e08eb1095103c3eac1"}}','portable_json');
INSERT INTO "workflow_events_history" VALUES('72d3e79c76837a27-execute',1,'secondkey.begun','"{\"facts\":[\"main@f0e47d4\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `4239b31`:\",\"lines\":[\"f0e47d4 Change (Demo)\"]}],\"destructive\":false,\"digest\":\"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"8fe5029402683419\",\"commit\":\"f0e47d47912d5952be6623abed4f121d5386fca2\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}}"','portable_json');
INSERT INTO "workflow_events_history" VALUES('72d3e79c76837a27-execute',1,'apply.begun','true','portable_json');
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('7167d83655bf434d-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798880119000);
INSERT INTO "workflow_input" VALUES('7167d83655bf434d-execute','{"namedArgs":{},"positionalArgs":["{\"type\":\"execute\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{},\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"target_changed\":false,\"lapses_at\":1798883720.6288426}"]}',1798880120000);
INSERT INTO "workflow_input" VALUES('7167d83655bf434d-discard','{"namedArgs":{},"positionalArgs":["{\"type\":\"discard\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}}}"]}',1798880120000);
INSERT INTO "workflow_input" VALUES('cbdb14158e78de26-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798880120000);
INSERT INTO "workflow_input" VALUES('cbdb14158e78de26-discard','{"namedArgs":{},"positionalArgs":["{\"type\":\"discard\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"723f885094390c1d\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"c60d03a835747ed9e3c131b1a1120f3ebe2eae09d92b9f4a5d063ffe616e881a\"}}}"]}',1798880122000);
INSERT INTO "workflow_input" VALUES('72d3e79c76837a27-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\"}}"]}',1798880122000);
INSERT INTO "workflow_input" VALUES('72d3e79c76837a27-execute','{"namedArgs":{},"positionalArgs":["{\"type\":\"execute\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\"},\"preview\":{\"facts\":[\"main@f0e47d4\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `4239b31`:\",\"lines\":[\"f0e47d4 Change (Demo)\"]}],\"destructive\":false,\"digest\":\"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"8fe5029402683419\",\"commit\":\"f0e47d47912d5952be6623abed4f121d5386fca2\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"target_changed\":false,\"lapses_at\":1798883722.7801301}"]}',1798880123000);
INSERT INTO "workflow_input" VALUES('a0a67cc8c0fe3778-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798880126000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('7167d83655bf434d-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[{\"heading\":\"REPLACE `terraform_data.pool` (destroyed first, then created)\",\"lines\":[\"~ triggers_replace = \\\"small\\\" -> \\\"large\\\"   # forces replacement\"],\"tone\":\"danger\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":true,\"digest\":\"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"92dfd6050444650f\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"worker\":\"94fb68788c99\"}"',NULL,1798880120000);
INSERT INTO "workflow_output" VALUES('7167d83655bf434d-execute','"{\"type\":\"receipt\",\"outcome\":\"done\",\"text\":\"Applied the plan: 1 added, 0 changed, 1 destroyed.\",\"sections\":[],\"offers\":[],\"memo\":{\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\"}}"',NULL,1798880120000);
INSERT INTO "workflow_output" VALUES('7167d83655bf434d-discard','"null"',NULL,1798880120000);
INSERT INTO "workflow_output" VALUES('cbdb14158e78de26-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@4239b31\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.pool`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. The latest commit:\",\"lines\":[\"4239b31 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"723f885094390c1d\",\"commit\":\"4239b311b2f5a7d165b7c7e08eb1095103c3eac1\",\"settings\":\"c60d03a835747ed9e3c131b1a1120f3ebe2eae09d92b9f4a5d063ffe616e881a\"}},\"worker\":\"94fb68788c99\"}"',NULL,1798880121000);
INSERT INTO "workflow_output" VALUES('cbdb14158e78de26-discard','"null"',NULL,1798880122000);
INSERT INTO "workflow_output" VALUES('72d3e79c76837a27-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@f0e47d4\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.job`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `4239b31`:\",\"lines\":[\"f0e47d4 Change (Demo)\"]}],\"destructive\":false,\"digest\":\"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"8fe5029402683419\",\"commit\":\"f0e47d47912d5952be6623abed4f121d5386fca2\",\"settings\":\"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c\"}},\"worker\":\"94fb68788c99\"}"',NULL,1798880122000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('7167d83655bf434d-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880119000,1798880120000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798880120000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880120000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','20ecedcd-455b-4fba-9586-4da22cf188cc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7167d83655bf434d-execute','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880120000,1798880120000,'1',NULL,NULL,NULL,1,'worker-94fb68788c99',NULL,NULL,NULL,1798880120000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880120000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','4875c0d1-d9da-437d-ab63-7a27edf0a84a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('7167d83655bf434d-discard','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880120000,1798880120000,'1',NULL,NULL,NULL,1,'worker-94fb68788c99',NULL,NULL,NULL,1798880120000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880120000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','6150cd13-13e4-468e-97cf-73dfb04ec2c0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cbdb14158e78de26-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880120000,1798880121000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798880120000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880121000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','47340650-6eca-4249-b05e-f23a7df5ffc3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('cbdb14158e78de26-discard','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880122000,1798880122000,'1',NULL,NULL,NULL,1,'worker-94fb68788c99',NULL,NULL,NULL,1798880122000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880122000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','da2a4f9c-7f27-4e92-8710-aeb638beeda3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('72d3e79c76837a27-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880122000,1798880122000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798880122000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798880122000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','400872b4-e5a9-4305-848a-ad5e7c69490f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('72d3e79c76837a27-execute','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'94fb68788c99',1798880123000,1798880123000,'1',NULL,NULL,NULL,1,'worker-94fb68788c99',NULL,NULL,NULL,1798880123000,NULL,0,NULL,NULL,'5dbab390-b07a-44dc-937f-69e0d3ac8d4d',NULL,'portable_json',NULL,0,0,NULL,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','bf85fe98-890e-4921-85df-f38d4c598656',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('a0a67cc8c0fe3778-preview','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798880126000,1798880126000,'1',NULL,NULL,NULL,0,'pool-default',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','d5ee1b4c-5588-42cd-9178-5e34fa228c50',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
