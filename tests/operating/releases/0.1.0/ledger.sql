BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'ledger','001_first','2027-01-02 08:55:19.207539+00:00');
CREATE TABLE audit (
            id INTEGER PRIMARY KEY, at REAL NOT NULL, ticket INTEGER, target TEXT NOT NULL, actor TEXT NOT NULL,
            action TEXT NOT NULL, detail TEXT NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit" VALUES(1,1.79888011938675284381e+09,1,'project:web','U0REQ','requested','/plan web','c163457b9164df956f7e543a0d3a2429be492a7ffceb967064dc5ad64b7c1f54');
INSERT INTO "audit" VALUES(2,1.79888011938758635523e+09,1,'project:web','secondkey','previewing','','9ebd245d62aba951b339091a5659412a70a978f5fc03f278da9ee46e4d030a8b');
INSERT INTO "audit" VALUES(3,1.79888012062889552115e+09,1,'project:web','secondkey','previewed','main@4239b31 · 1 to add, 0 to change, 1 to destroy · digest d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190','339b0939b468a7f0e2c6160285e5f17c2e94cf851c6cb91f43a1038cf973f3ea');
INSERT INTO "audit" VALUES(4,1.79888012064296603205e+09,1,'project:web','U0REQ','key','digest d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190','6e6538f58f09d56ba7156837d4ee15ff5e2188778a44159b43fd2f28f13e8f4b');
INSERT INTO "audit" VALUES(5,1.79888012064623093603e+09,1,'project:web','U0APP1','key','digest d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190','3900eeec352a1824f3bffce4d855663e1205f96b5d029fce210317fbb64058ba');
INSERT INTO "audit" VALUES(6,1.79888012064636921877e+09,1,'project:web','U0APP1','approved','U0REQ U0APP1','34f43bd3ad02e2e06a5677c576bec4fd77fb57fd594907a7e1746259c91d7cd7');
INSERT INTO "audit" VALUES(7,1.79888012064653205869e+09,1,'project:web','secondkey','running','','d1e235b9736613e67dd0d4c7733f47c640717f52ad0008dd426b59ce8dc47a2e');
INSERT INTO "audit" VALUES(8,1.79888012086134386059e+09,1,'project:web','secondkey','done','Applied the plan: 1 added, 0 changed, 1 destroyed.','51cf621509180fa59eead6aceb08e9c014d57b622f09934b5ab153a968c1695f');
INSERT INTO "audit" VALUES(9,1.79888012087193846708e+09,2,'project:api','U0REQ','requested','/plan api','0b589ab4f519f8392a17187256ef533cb03f04129d2171e8e5140fc84d04e30e');
INSERT INTO "audit" VALUES(10,1.79888012087215161316e+09,2,'project:api','secondkey','previewing','','ccdf3584b87b223f8450c5e4449591bba4eda799a867170c6073403ff5809896');
INSERT INTO "audit" VALUES(11,1.7988801210849065781e+09,2,'project:api','secondkey','previewed','main@4239b31 · 1 to add, 0 to change, 0 to destroy · digest c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701','d790961c40dea60e0f0ee980c10fe9bd9cf4ca949e4568af1641065fd29328bc');
INSERT INTO "audit" VALUES(12,1.79888012253987979887e+09,2,'project:api','U0APP1','rejected','Not today','b92a361838860d9a5b852fa0eb74ab1d4795e87903a84957464bf12af31f6e6d');
INSERT INTO "audit" VALUES(13,1.79888012257048296926e+09,3,'project:web','U0REQ','requested','/plan web','f5c98877392bf469a623c3585b83374ff397a8445c8051ea9364852bdea49a2f');
INSERT INTO "audit" VALUES(14,1.79888012257068872446e+09,3,'project:web','secondkey','previewing','','855ce01df24626d8273328b5767e94362cf4d5d244a10f19fcfc7355424198a8');
INSERT INTO "audit" VALUES(15,1.79888012278018665315e+09,3,'project:web','secondkey','previewed','main@f0e47d4 · 1 to add, 0 to change, 0 to destroy · digest ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01','bbfdcb02d988e272aea5d4a8a3d711728f29caac226eb450f16e1329f9af35c4');
INSERT INTO "audit" VALUES(16,1.79888012374927139282e+09,3,'project:web','U0REQ','key','digest ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01','22fa3dc1a008fff5c1f79b2fd0de0f91b55f553b55f92a488419e3c520a52441');
INSERT INTO "audit" VALUES(17,1.79888012374941301347e+09,3,'project:web','U0REQ','approved','U0REQ','24dce2a356bada4148ff55ab6dc13b28495dedee3d09b0f5a41a91618cbb43b3');
INSERT INTO "audit" VALUES(18,1798880123.74957,3,'project:web','secondkey','running','','d3ee580039baac7619f46bd20193ae9ba52d38bc8cd4a36990e69756a1c7c228');
INSERT INTO "audit" VALUES(19,1.79888012687832045551e+09,4,'project:api','U0REQ','requested','/plan api','4b7cfa828951ead308d1a32dee3f2758a75d1cd24ca3981c62fc2f05b2c897fe');
INSERT INTO "audit" VALUES(20,1.79888012687857532499e+09,4,'project:api','secondkey','previewing','','3ac39862cbebd3d43a60476fa73a8d514496d6b332967285f5122422305e2fda');
CREATE TABLE audit_head (rows INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit_head" VALUES(20,'3ac39862cbebd3d43a60476fa73a8d514496d6b332967285f5122422305e2fda');
CREATE TABLE errands (
            job TEXT PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets, kind TEXT NOT NULL,
            presses INTEGER, events INTEGER NOT NULL DEFAULT 0);
INSERT INTO "errands" VALUES('72d3e79c76837a27-execute',3,'execute',0,3);
INSERT INTO "errands" VALUES('a0a67cc8c0fe3778-preview',4,'preview',0,0);
CREATE TABLE freezes (target TEXT PRIMARY KEY, reason TEXT NOT NULL, actor TEXT NOT NULL, at REAL NOT NULL);
CREATE TABLE inbox (id INTEGER PRIMARY KEY, delivery TEXT NOT NULL UNIQUE, at REAL NOT NULL, body TEXT);
INSERT INTO "inbox" VALUES(1,'0faac64b9a6e78286bfecf42ea6ae933',1.79888011938234114645e+09,NULL);
INSERT INTO "inbox" VALUES(2,'9e3e1eefb37bd61d7d7abf4140f204f4',1.79888012064191484453e+09,NULL);
INSERT INTO "inbox" VALUES(3,'f25441b17d959a90633f4e8c58dff3fe',1.79888012064350533486e+09,NULL);
INSERT INTO "inbox" VALUES(4,'ffbeade3df53d04c5721ade076b3c45e',1.79888012087020301814e+09,NULL);
INSERT INTO "inbox" VALUES(5,'cfe0d71c941dfe9252d28dc4fb444f19',1.79888012251409792896e+09,NULL);
INSERT INTO "inbox" VALUES(6,'42f6eef48e1650d4ff1352f06397281f',1.79888012253657507896e+09,NULL);
INSERT INTO "inbox" VALUES(7,'354d3f44104db2907f0135e1d93d5ea7',1.79888012256914925574e+09,NULL);
INSERT INTO "inbox" VALUES(8,'898d839e930be5d81b450452ba50f47b',1.79888012374774909022e+09,NULL);
INSERT INTO "inbox" VALUES(9,'2d37ee45d5368df90f6a90ec3d5e8682',1.79888012687647318838e+09,NULL);
CREATE TABLE listings (
            command TEXT NOT NULL, target TEXT NOT NULL, items TEXT NOT NULL DEFAULT '[]', asked_at REAL NOT NULL,
            job TEXT, PRIMARY KEY (command, target));
CREATE TABLE locks (name TEXT PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets);
INSERT INTO "locks" VALUES('project:web',3);
INSERT INTO "locks" VALUES('project:api',4);
CREATE TABLE messages (
            id INTEGER PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets, kind TEXT NOT NULL,
            text TEXT NOT NULL, ts TEXT, wanted INTEGER NOT NULL DEFAULT 1, drawn INTEGER NOT NULL DEFAULT 0,
            urgent INTEGER NOT NULL DEFAULT 1, drawn_at REAL NOT NULL DEFAULT 0);
INSERT INTO "messages" VALUES(1,1,'card','','1798880119.390658',10,10,1,1.79888012086598324777e+09);
INSERT INTO "messages" VALUES(2,1,'keys_wanted','','1798880120.635204',1,1,1,1.79888012063554620745e+09);
INSERT INTO "messages" VALUES(3,1,'progress','','1798880120.651669',3,3,1,1.79888012086859250065e+09);
INSERT INTO "messages" VALUES(4,1,'receipt','','1798880123.755567',1,1,1,1.79888012375596261028e+09);
INSERT INTO "messages" VALUES(5,2,'card','','1798880122.494243',6,6,1,1.79888012254361772538e+09);
INSERT INTO "messages" VALUES(6,2,'keys_wanted','',NULL,1,1,1,1.79888012559645915026e+09);
INSERT INTO "messages" VALUES(7,2,'receipt','','1798880125.599639',1,1,1,1.79888012560008907323e+09);
INSERT INTO "messages" VALUES(8,3,'card','','1798880123.738991',7,7,1,1.7988801237537703514e+09);
INSERT INTO "messages" VALUES(9,3,'keys_wanted','',NULL,1,1,1,1.79888012684090590476e+09);
INSERT INTO "messages" VALUES(10,3,'progress','','1798880126.843812',2,2,1,1.79888012684432148933e+09);
INSERT INTO "messages" VALUES(11,4,'card','','1798880126.880893',2,2,1,1.79888012688227605815e+09);
CREATE TABLE previews (ticket INTEGER PRIMARY KEY REFERENCES tickets, body TEXT NOT NULL);
INSERT INTO "previews" VALUES(1,'{"facts":["main@4239b31","1 to add, 0 to change, 1 to destroy"],"sections":[{"heading":"REPLACE `terraform_data.pool` (destroyed first, then created)","lines":["~ triggers_replace = \"small\" -> \"large\"   # forces replacement"],"tone":"danger"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"Not applied through secondkey before. The latest commit:","lines":["4239b31 Add api (Demo)"]}],"destructive":true,"digest":"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190","locks":["project:web"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"web","id":"92dfd6050444650f","commit":"4239b311b2f5a7d165b7c7e08eb1095103c3eac1","settings":"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c"}}');
INSERT INTO "previews" VALUES(2,'{"facts":["main@4239b31","1 to add, 0 to change, 0 to destroy"],"sections":[{"heading":"CREATE `terraform_data.pool`"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"Not applied through secondkey before. The latest commit:","lines":["4239b31 Add api (Demo)"]}],"destructive":false,"digest":"c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701","locks":["project:api"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"api","id":"723f885094390c1d","commit":"4239b311b2f5a7d165b7c7e08eb1095103c3eac1","settings":"c60d03a835747ed9e3c131b1a1120f3ebe2eae09d92b9f4a5d063ffe616e881a"}}');
INSERT INTO "previews" VALUES(3,'{"facts":["main@f0e47d4","1 to add, 0 to change, 0 to destroy"],"sections":[{"heading":"CREATE `terraform_data.job`"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"1 commit to this project since the last apply, at `4239b31`:","lines":["f0e47d4 Change (Demo)"]}],"destructive":false,"digest":"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01","locks":["project:web"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"web","id":"8fe5029402683419","commit":"f0e47d47912d5952be6623abed4f121d5386fca2","settings":"79232905e59c431f2494e4d9149bd96f134a70f8633a53d6197684b571406c7c"}}');
CREATE TABLE retired (worker TEXT PRIMARY KEY);
CREATE TABLE targets (name TEXT PRIMARY KEY, changed_at REAL NOT NULL, memo TEXT NOT NULL);
INSERT INTO "targets" VALUES('project:web',1.79888012086119604112e+09,'{"commit": "4239b311b2f5a7d165b7c7e08eb1095103c3eac1"}');
CREATE TABLE tickets (
            id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, delivery TEXT UNIQUE,
            target TEXT NOT NULL, command TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL,
            body TEXT NOT NULL);
INSERT INTO "tickets" VALUES(1,'7167d83655bf434d','0faac64b9a6e78286bfecf42ea6ae933','project:web','plan','web','done','{"id":1,"uid":"7167d83655bf434d","request":{"command":"plan","target":"project:web","subject":"web","arguments":{"project":"web","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:web"],"again":"Plan again"},"command":"/plan","text":"web","requester":"U0REQ","channel":"C0OPS","created_at":1798880119.3864691,"state":"done","terms":{"digest":"d93be8bf7d5fae76688a9122f7790f479bf5cb2e86c1f00e94ff8075829c5190","destructive":true,"locks":["project:web"],"controls":["stop"],"worker":"94fb68788c99","as_of":1798880119.3874733,"lapses_at":1798883720.6288426},"keys":[{"user":"U0REQ","at":1798880120.6428747},{"user":"U0APP1","at":1798880120.6461232}],"frozen":"","reminded":false,"behind":null,"started_at":1798880120.6464527,"executed":true,"worker":"94fb68788c99","trouble":"","progress":{"type":"progress","phase":"Applying","done":2,"total":2,"in_flight":[],"controls":null},"held":"","control":"run","presses":0,"pressed_by":"","ended_at":1798880120.8612938,"ended_by":"secondkey","receipt":{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"4239b311b2f5a7d165b7c7e08eb1095103c3eac1"}},"replaces":null}');
INSERT INTO "tickets" VALUES(2,'cbdb14158e78de26','ffbeade3df53d04c5721ade076b3c45e','project:api','plan','api','rejected','{"id":2,"uid":"cbdb14158e78de26","request":{"command":"plan","target":"project:api","subject":"api","arguments":{"project":"api","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:api"],"again":"Plan again"},"command":"/plan","text":"api","requester":"U0REQ","channel":"C0OPS","created_at":1798880120.8717105,"state":"rejected","terms":{"digest":"c9aa00a4ccf4d78b8358c4aaaf494e21a1b60b6a2f6be2332854d600c021e701","destructive":false,"locks":["project:api"],"controls":["stop"],"worker":"94fb68788c99","as_of":1798880120.8720825,"lapses_at":1798883721.0848541},"keys":[],"frozen":"","reminded":false,"behind":null,"started_at":1798880120.8720825,"executed":false,"worker":"94fb68788c99","trouble":"","progress":null,"held":"","control":"run","presses":0,"pressed_by":"","ended_at":1798880122.5398066,"ended_by":"U0APP1","receipt":{"type":"receipt","outcome":"stopped","text":"Not today","sections":[],"offers":[],"memo":{}},"replaces":null}');
INSERT INTO "tickets" VALUES(3,'72d3e79c76837a27','354d3f44104db2907f0135e1d93d5ea7','project:web','plan','web','running','{"id":3,"uid":"72d3e79c76837a27","request":{"command":"plan","target":"project:web","subject":"web","arguments":{"project":"web","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:web"],"again":"Plan again"},"command":"/plan","text":"web","requester":"U0REQ","channel":"C0OPS","created_at":1798880122.5703075,"state":"running","terms":{"digest":"ca2971b37efda30be8866eb32510340a9278d7d04ce70178f10445c1722dad01","destructive":false,"locks":["project:web"],"controls":["stop"],"worker":"94fb68788c99","as_of":1798880122.5706136,"lapses_at":1798883722.7801301},"keys":[{"user":"U0REQ","at":1798880123.749179}],"frozen":"","reminded":false,"behind":null,"started_at":1798880123.749491,"executed":true,"worker":"94fb68788c99","trouble":"","progress":{"type":"progress","phase":"Applying","done":0,"total":1,"in_flight":["creating terraform_data.job"],"controls":null},"held":"","control":"run","presses":0,"pressed_by":"","ended_at":null,"ended_by":"","receipt":null,"replaces":null}');
INSERT INTO "tickets" VALUES(4,'a0a67cc8c0fe3778','2d37ee45d5368df90f6a90ec3d5e8682','project:api','plan','api','previewing','{"id":4,"uid":"a0a67cc8c0fe3778","request":{"command":"plan","target":"project:api","subject":"api","arguments":{"project":"api","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:api"],"again":"Plan again"},"command":"/plan","text":"api","requester":"U0REQ","channel":"C0OPS","created_at":1798880126.878017,"state":"previewing","terms":null,"keys":[],"frozen":"","reminded":false,"behind":null,"started_at":1798880126.8785014,"executed":false,"worker":"","trouble":"","progress":null,"held":"","control":"run","presses":0,"pressed_by":"","ended_at":null,"ended_by":"","receipt":null,"replaces":null}');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX inbox_unread ON inbox (id) WHERE body IS NOT NULL;
CREATE INDEX tickets_state ON tickets (state);
CREATE INDEX tickets_subject ON tickets (command, subject);
CREATE INDEX tickets_target ON tickets (target);
CREATE INDEX messages_ticket ON messages (ticket, kind);
CREATE INDEX messages_due ON messages (id) WHERE drawn < wanted;
COMMIT;
