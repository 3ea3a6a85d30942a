BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('9fa52dbf-ff0a-4946-b30c-bf620ebd49be','1',1798892589000,1798892589000,'secondkey');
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
INSERT INTO "operation_outputs" VALUES('3447e059d91c3a27-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[{\"heading\":\"REPLACE `terraform_data.pool` (destroyed first, then created)\",\"lines\":[\"~ triggers_replace = \\\"small\\\" -> \\\"large\\\"   # forces replacement\"],\"tone\":\"danger\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"worker\":\"6cd6f2878891\"}"',NULL,NULL,1798892590902,1798892591047,'portable_json','secondkey',1798892591000);
INSERT INTO "operation_outputs" VALUES('3447e059d91c3a27-execute',1,'work','"{\"type\":\"receipt\",\"outcome\":\"done\",\"text\":\"Applied the plan: 1 added, 0 changed, 1 destroyed.\",\"sections\":[],\"offers\":[],\"memo\":{\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\"}}"',NULL,NULL,1798892591197,1798892591253,'portable_json','secondkey',1798892591000);
INSERT INTO "operation_outputs" VALUES('3447e059d91c3a27-discard',1,'work','"null"',NULL,NULL,1798892591300,1798892591303,'portable_json','secondkey',1798892591000);
INSERT INTO "operation_outputs" VALUES('1479d165075a97ca-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.pool`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"a5cb5b6 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"2e6789c8ecac163b\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"9303e88a153df9278001cfe1db8089d93544f5954b353c8c2d3c4efc147e58c9\"}},\"worker\":\"6cd6f2878891\"}"',NULL,NULL,1798892591312,1798892591449,'portable_json','secondkey',1798892591000);
INSERT INTO "operation_outputs" VALUES('1479d165075a97ca-discard',1,'work','"null"',NULL,NULL,1798892593214,1798892593220,'portable_json','secondkey',1798892593000);
INSERT INTO "operation_outputs" VALUES('6c124d7b08e40f3a-preview',1,'work','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@741b47f\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.job`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `a5cb5b6`:\",\"lines\":[\"741b47f Change (Demo)\"]}],\"destructive\":false,\"digest\":\"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"3417116c009d5ac0\",\"commit\":\"741b47f4d7139c92b4b25699591f3cd258a042b6\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"worker\":\"6cd6f2878891\"}"',NULL,NULL,1798892593162,1798892593276,'portable_json','secondkey',1798892593000);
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
INSERT INTO "queues" VALUES('BBDD8F0DDAE1200EBFB3F2CD3D339813','worker-6cd6f2878891',NULL,NULL,NULL,NULL,1,0,0.1,1798892589000,1798892589796,'secondkey',NULL,NULL,NULL,NULL);
INSERT INTO "queues" VALUES('6D97EBBEFF907C6A4F149FB108B1AF34','pool-default',NULL,32,NULL,NULL,1,0,0.1,1798892589000,1798892589801,'secondkey',NULL,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "streams" VALUES('3447e059d91c3a27-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 1 to destroy, replacing `terraform_data.pool`. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null,\"news\":true}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-execute','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-execute','events','"{\"type\":\"progress\",\"phase\":\"Applying\",\"done\":2,\"total\":2,\"in_flight\":[],\"controls\":null,\"news\":false}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-execute','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-discard','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('3447e059d91c3a27-discard','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('1479d165075a97ca-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('1479d165075a97ca-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 0 to destroy. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null,\"news\":true}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('1479d165075a97ca-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('6c124d7b08e40f3a-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('1479d165075a97ca-discard','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('1479d165075a97ca-discard','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('6c124d7b08e40f3a-preview','events','"{\"type\":\"progress\",\"phase\":\"1 to add, 0 to change, 0 to destroy. Reading the details\",\"done\":0,\"total\":0,\"in_flight\":[],\"controls\":null,\"news\":true}"',1,1,'portable_json');
INSERT INTO "streams" VALUES('6c124d7b08e40f3a-preview','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',2,1,'portable_json');
INSERT INTO "streams" VALUES('6c124d7b08e40f3a-execute','events','"{\"type\":\"alive\",\"worker\":\"6cd6f2878891\"}"',0,1,'portable_json');
INSERT INTO "streams" VALUES('6c124d7b08e40f3a-execute','events','"{\"type\":\"progress\",\"phase\":\"Applying\",\"done\":0,\"total\":1,\"in_flight\":[\"creating terraform_data.job\"],\"controls\":null,\"news\":false}"',1,1,'portable_json');
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events" VALUES('3447e059d91c3a27-execute','secondkey.begun','"{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}}"','portable_json');
INSERT INTO "workflow_events" VALUES('3447e059d91c3a27-execute','apply.begun','true','portable_json');
INSERT INTO "workflow_events" VALUES('3447e059d91c3a27-execute','apply.receipt','{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"a5cb5b609fe18b1d5b51415ffd0108040dc5402e"}}','portable_json');
INSERT INTO "workflow_events" VALUES('6c124d7b08e40f3a-execute','secondkey.begun','"{\"facts\":[\"main@741b47f\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `a5cb5b6`:\",\"lines\":[\"741b47f Change (Demo)\"]}],\"destructive\":false,\"digest\":\"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"3417116c009d5ac0\",\"commit\":\"741b47f4d7139c92b4b25699591f3cd258a042b6\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}}"','portable_json');
INSERT INTO "workflow_events" VALUES('6c124d7b08e40f3a-execute','apply.begun','true','portable_json');
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
INSERT INTO "workflow_events_history" VALUES('3447e059d91c3a27-execute',1,'secondkey.begun','"{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}}"','portable_json');
INSERT INTO "workflow_events_history" VALUES('3447e059d91c3a27-execute',1,'apply.begun','true','portable_json');
INSERT INTO "workflow_events_history" VALUES('3447e059d91c3a27-execute',1,'apply.receipt','{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"a5cb5b609fe18b1d5b51415ffd0108040dc5402e"}}','portable_json');
INSERT INTO "workflow_events_history" VALUES('6c124d7b08e40f3a-execute',1,'secondkey.begun','"{\"facts\":[\"main@741b47f\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `a5cb5b6`:\",\"lines\":[\"741b47f Change (Demo)\"]}],\"destructive\":false,\"digest\":\"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"3417116c009d5ac0\",\"commit\":\"741b47f4d7139c92b4b25699591f3cd258a042b6\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}}"','portable_json');
INSERT INTO "workflow_events_history" VALUES('6c124d7b08e40f3a-execute',1,'apply.begun','true','portable_json');
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('3447e059d91c3a27-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798892589000);
INSERT INTO "workflow_input" VALUES('3447e059d91c3a27-execute','{"namedArgs":{},"positionalArgs":["{\"type\":\"execute\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{},\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"target_changed\":false,\"lapses_at\":1798896191.0923522}"]}',1798892591000);
INSERT INTO "workflow_input" VALUES('3447e059d91c3a27-discard','{"namedArgs":{},"positionalArgs":["{\"type\":\"discard\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}}}"]}',1798892591000);
INSERT INTO "workflow_input" VALUES('1479d165075a97ca-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798892591000);
INSERT INTO "workflow_input" VALUES('1479d165075a97ca-discard','{"namedArgs":{},"positionalArgs":["{\"type\":\"discard\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"a5cb5b6 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"2e6789c8ecac163b\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"9303e88a153df9278001cfe1db8089d93544f5954b353c8c2d3c4efc147e58c9\"}}}"]}',1798892593000);
INSERT INTO "workflow_input" VALUES('6c124d7b08e40f3a-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\"}}"]}',1798892593000);
INSERT INTO "workflow_input" VALUES('6c124d7b08e40f3a-execute','{"namedArgs":{},"positionalArgs":["{\"type\":\"execute\",\"request\":{\"command\":\"plan\",\"target\":\"project:web\",\"subject\":\"web\",\"arguments\":{\"project\":\"web\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:web\"],\"again\":\"Plan again\"},\"memo\":{\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\"},\"preview\":{\"facts\":[\"main@741b47f\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `a5cb5b6`:\",\"lines\":[\"741b47f Change (Demo)\"]}],\"destructive\":false,\"digest\":\"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"3417116c009d5ac0\",\"commit\":\"741b47f4d7139c92b4b25699591f3cd258a042b6\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"target_changed\":false,\"lapses_at\":1798896193.29247}"]}',1798892594000);
INSERT INTO "workflow_input" VALUES('bf3e4ba03997a503-preview','{"namedArgs":{},"positionalArgs":["{\"type\":\"preview\",\"request\":{\"command\":\"plan\",\"target\":\"project:api\",\"subject\":\"api\",\"arguments\":{\"project\":\"api\",\"ref\":null,\"target\":[],\"replace\":[],\"destroy\":false,\"bridge\":true,\"trusted\":true},\"locks\":[\"project:api\"],\"again\":\"Plan again\"},\"memo\":{}}"]}',1798892597000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('3447e059d91c3a27-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 1 to destroy\"],\"sections\":[{\"heading\":\"REPLACE `terraform_data.pool` (destroyed first, then created)\",\"lines\":[\"~ triggers_replace = \\\"small\\\" -> \\\"large\\\"   # forces replacement\"],\"tone\":\"danger\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"c84d706 Change web (Demo)\"]}],\"destructive\":true,\"digest\":\"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"6ec7075d38f15eba\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"worker\":\"6cd6f2878891\"}"',NULL,1798892591000);
INSERT INTO "workflow_output" VALUES('3447e059d91c3a27-execute','"{\"type\":\"receipt\",\"outcome\":\"done\",\"text\":\"Applied the plan: 1 added, 0 changed, 1 destroyed.\",\"sections\":[],\"offers\":[],\"memo\":{\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\"}}"',NULL,1798892591000);
INSERT INTO "workflow_output" VALUES('3447e059d91c3a27-discard','"null"',NULL,1798892591000);
INSERT INTO "workflow_output" VALUES('1479d165075a97ca-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@a5cb5b6\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.pool`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"Not applied through secondkey before. Its latest commit:\",\"lines\":[\"a5cb5b6 Add api (Demo)\"]}],\"destructive\":false,\"digest\":\"6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6\",\"locks\":[\"project:api\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"api\",\"id\":\"2e6789c8ecac163b\",\"commit\":\"a5cb5b609fe18b1d5b51415ffd0108040dc5402e\",\"settings\":\"9303e88a153df9278001cfe1db8089d93544f5954b353c8c2d3c4efc147e58c9\"}},\"worker\":\"6cd6f2878891\"}"',NULL,1798892591000);
INSERT INTO "workflow_output" VALUES('1479d165075a97ca-discard','"null"',NULL,1798892593000);
INSERT INTO "workflow_output" VALUES('6c124d7b08e40f3a-preview','"{\"type\":\"previewed\",\"preview\":{\"facts\":[\"main@741b47f\",\"1 to add, 0 to change, 0 to destroy\"],\"sections\":[{\"heading\":\"CREATE `terraform_data.job`\"}],\"steps\":[],\"point_of_no_return\":\"\",\"footnotes\":[{\"heading\":\"1 commit to this project since the last apply, at `a5cb5b6`:\",\"lines\":[\"741b47f Change (Demo)\"]}],\"destructive\":false,\"digest\":\"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f\",\"locks\":[\"project:web\"],\"blocked\":\"\",\"nothing_to_do\":false,\"verdict\":\"\",\"controls\":[\"stop\"],\"offers\":[],\"payload\":{\"project\":\"web\",\"id\":\"3417116c009d5ac0\",\"commit\":\"741b47f4d7139c92b4b25699591f3cd258a042b6\",\"settings\":\"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db\"}},\"worker\":\"6cd6f2878891\"}"',NULL,1798892593000);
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
INSERT INTO "workflow_status" VALUES('3447e059d91c3a27-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892589000,1798892591000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798892590000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892591000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','18bfd9d3-1fd1-4df3-a79a-f9f726ea2c6a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3447e059d91c3a27-execute','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892591000,1798892591000,'1',NULL,NULL,NULL,1,'worker-6cd6f2878891',NULL,NULL,NULL,1798892591000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892591000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','09cee3d4-356c-4c4b-93b5-21269c354a10',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3447e059d91c3a27-discard','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892591000,1798892591000,'1',NULL,NULL,NULL,1,'worker-6cd6f2878891',NULL,NULL,NULL,1798892591000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892591000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','9e771026-00be-48d8-a917-0a3d975fdc75',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1479d165075a97ca-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892591000,1798892591000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798892591000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892591000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','e0a9489c-ba54-4ae3-a421-c7ccc07fc266',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1479d165075a97ca-discard','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892593000,1798892593000,'1',NULL,NULL,NULL,1,'worker-6cd6f2878891',NULL,NULL,NULL,1798892593000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892593000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','70d95215-26ab-499f-9ec0-dc7f53007971',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6c124d7b08e40f3a-preview','SUCCESS','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892593000,1798892593000,'1',NULL,NULL,NULL,1,'pool-default',NULL,NULL,NULL,1798892593000,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,1798892593000,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','cd1abb7e-6668-4bb4-9590-6ecfbd4a9902',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('6c124d7b08e40f3a-execute','PENDING','job',NULL,NULL,NULL,NULL,NULL,NULL,'6cd6f2878891',1798892594000,1798892594000,'1',NULL,NULL,NULL,1,'worker-6cd6f2878891',NULL,NULL,NULL,1798892594000,NULL,0,NULL,NULL,'8b4aed07-885e-4c73-ab44-ad0de70d5dfc',NULL,'portable_json',NULL,0,0,NULL,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','3d1d8edb-5f5c-436e-ad49-ecd3bd7538c3',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('bf3e4ba03997a503-preview','ENQUEUED','job',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798892597000,1798892597000,'1',NULL,NULL,NULL,0,'pool-default',NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'{"control": "run", "presses": 0}',NULL,NULL,0,'secondkey','bf8fb104-3dfc-4363-a0fc-9c18cdafc807',NULL,NULL,NULL,NULL,NULL);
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
