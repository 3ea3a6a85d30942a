BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'ledger','001_first','2027-01-02 12:23:09.746234+00:00');
CREATE TABLE audit (
            id INTEGER PRIMARY KEY, at REAL NOT NULL, ticket INTEGER, target TEXT NOT NULL, actor TEXT NOT NULL,
            action TEXT NOT NULL, detail TEXT NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit" VALUES(1,1.79889258992077827456e+09,1,'project:web','U0REQ','requested','/plan web','41eab20bdb9bfd9384ba0c5c7b30962ccdb738fbead924ec20411448ff1f79f0');
INSERT INTO "audit" VALUES(2,1.79889258992146563531e+09,1,'project:web','secondkey','previewing','','7dc0f905d39e080bb3fb1945e5419045c17d90efe493649be40d1ae2babd9c0c');
INSERT INTO "audit" VALUES(3,1.79889259109240221977e+09,1,'project:web','secondkey','previewed','main@a5cb5b6 · 1 to add, 0 to change, 1 to destroy · digest a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331','c6dc91a0e647b35933a722edeee15614cbe37bb2e734990da9a31828f874b779');
INSERT INTO "audit" VALUES(4,1.79889259111377453805e+09,1,'project:web','U0REQ','key','digest a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331','fcebfa6b30af20db491330d77c6e1110418d2f1cd5d5473ec4bd3a3c9c75741e');
INSERT INTO "audit" VALUES(5,1.79889259111475610731e+09,1,'project:web','U0APP1','key','digest a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331','050ba8b502768c5ee9754e1e41dd1fd2412d9e364c5d9ee4926b355f52089b6b');
INSERT INTO "audit" VALUES(6,1.79889259111486434937e+09,1,'project:web','U0APP1','approved','U0REQ U0APP1','ac28fc9d9168b25b9a416bf78e1b53303638e154832fb3c4e665194bebc8b0df');
INSERT INTO "audit" VALUES(7,1.79889259111502289767e+09,1,'project:web','secondkey','running','','116fd890c50185a69ded97c2a0731ce6e241f42d97d07ac9049f71acab239486');
INSERT INTO "audit" VALUES(8,1.79889259127220654485e+09,1,'project:web','secondkey','done','Applied the plan: 1 added, 0 changed, 1 destroyed.','21e0a87ff6327e916271b7f81d99f4e6f1be981d976205322252446092f0a064');
INSERT INTO "audit" VALUES(9,1.79889259127811789512e+09,2,'project:api','U0REQ','requested','/plan api','fa7faf91ba391e5b705c7ede01bde6115f808e17f71a754e0d04b6a047fcbf49');
INSERT INTO "audit" VALUES(10,1.79889259127830147743e+09,2,'project:api','secondkey','previewing','','3cc358a4bba44dfcceaa63218157072e0ff8412c21dd2b36ca52f1457da6f388');
INSERT INTO "audit" VALUES(11,1.79889259145454311374e+09,2,'project:api','secondkey','previewed','main@a5cb5b6 · 1 to add, 0 to change, 0 to destroy · digest 6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6','bb58a85d138cb5020e7398926063061dfc34cb514b3938831b630b0b2c130133');
INSERT INTO "audit" VALUES(12,1.79889259308787512778e+09,2,'project:api','U0APP1','rejected','Not today','e6da9b7a8cec931a9e3db939805ebe413c0e62d3afafd8cae07e23e4410b3b07');
INSERT INTO "audit" VALUES(13,1.79889259311833047869e+09,3,'project:web','U0REQ','requested','/plan web','3d15ea75192dab568851879da904e4625d346a0fbb9fdb265e13ab0dc03b8ced');
INSERT INTO "audit" VALUES(14,1.79889259311855316154e+09,3,'project:web','secondkey','previewing','','380635453fe6143f9a8bb822f6836ddc4bff5aa3cbcca1078a2ce9a446146ac9');
INSERT INTO "audit" VALUES(15,1.79889259329253578187e+09,3,'project:web','secondkey','previewed','main@741b47f · 1 to add, 0 to change, 0 to destroy · digest e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f','f18c4353366e9e219d40b906d244f3ef25fd8356c2610ce640609ff8e1761d46');
INSERT INTO "audit" VALUES(16,1798892594.22511,3,'project:web','U0REQ','key','digest e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f','b6b74eec9c5fdb729ca4f23b8cb5847ccb981316e147b1103f397693629c8ff6');
INSERT INTO "audit" VALUES(17,1.79889259422524690626e+09,3,'project:web','U0REQ','approved','U0REQ','59f8da19ccbd243a6a865bfe03ca17ecacd09220d30baadf9671f17be8ee7e31');
INSERT INTO "audit" VALUES(18,1.79889259422539472582e+09,3,'project:web','secondkey','running','','43d9d294fdc9fb333a975dad913d5d4dc948185d33e2c48519c1b34898347284');
INSERT INTO "audit" VALUES(19,1.79889259732735514642e+09,4,'project:api','U0REQ','requested','/plan api','14c6e54e8615362e38127675804e10b5db9d18374377ac659e97b6646f7a08a1');
INSERT INTO "audit" VALUES(20,1.79889259732757377623e+09,4,'project:api','secondkey','previewing','','0c8cdb7dd1d04cb209b61ebace7c1e2ec2f9c070e70eb2c571dc23ca7cb08eb7');
CREATE TABLE audit_head (rows INTEGER NOT NULL, hash TEXT NOT NULL);
INSERT INTO "audit_head" VALUES(20,'0c8cdb7dd1d04cb209b61ebace7c1e2ec2f9c070e70eb2c571dc23ca7cb08eb7');
CREATE TABLE errands (
            job TEXT PRIMARY KEY, ticket INTEGER NOT NULL REFERENCES tickets, kind TEXT NOT NULL,
            presses INTEGER, events INTEGER NOT NULL DEFAULT 0);
INSERT INTO "errands" VALUES('6c124d7b08e40f3a-execute',3,'execute',0,2);
INSERT INTO "errands" VALUES('bf3e4ba03997a503-preview',4,'preview',0,0);
CREATE TABLE freezes (target TEXT PRIMARY KEY, reason TEXT NOT NULL, actor TEXT NOT NULL, at REAL NOT NULL);
CREATE TABLE inbox (id INTEGER PRIMARY KEY, delivery TEXT NOT NULL UNIQUE, at REAL NOT NULL, body TEXT);
INSERT INTO "inbox" VALUES(1,'f342639ae401ef4a7aadd4540966599b',1.79889258991791582114e+09,NULL);
INSERT INTO "inbox" VALUES(2,'440191e4894b909105ead7b0ae5b16e6',1.79889259111212396627e+09,NULL);
INSERT INTO "inbox" VALUES(3,'d6f2eab74358e5f50166c49e28f5a878',1.79889259111317086222e+09,NULL);
INSERT INTO "inbox" VALUES(4,'9c3aed246ae01acdfdb685b5a8494cc4',1.79889259127715539932e+09,NULL);
INSERT INTO "inbox" VALUES(5,'95df321d3ea78d2606efe20df80f3a13',1.79889259306417679789e+09,NULL);
INSERT INTO "inbox" VALUES(6,'585ea7943596555e8e9e44fd300e30a4',1.79889259308632516861e+09,NULL);
INSERT INTO "inbox" VALUES(7,'2e31364d3262c572bd0bb94e2069c683',1.7988925931171677112e+09,NULL);
INSERT INTO "inbox" VALUES(8,'413268d4d0cbf47e5fb84b542df8071a',1.79889259422414088244e+09,NULL);
INSERT INTO "inbox" VALUES(9,'513cdc4cb85d8f03f2e3843be3341872',1.79889259732604622843e+09,NULL);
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
INSERT INTO "messages" VALUES(1,1,'card','','1798892589.942265',10,10,1,1.79889259127468204499e+09);
INSERT INTO "messages" VALUES(2,1,'keys_wanted','','1798892591.096981',1,1,1,1.79889259109728765484e+09);
INSERT INTO "messages" VALUES(3,1,'progress','','1798892591.119678',3,3,1,1.79889259127613973616e+09);
INSERT INTO "messages" VALUES(4,1,'receipt','','1798892594.222357',1,1,1,1.79889259422311520572e+09);
INSERT INTO "messages" VALUES(5,2,'card','','1798892593.044788',6,6,1,1.79889259309047126766e+09);
INSERT INTO "messages" VALUES(6,2,'keys_wanted','',NULL,1,1,1,1.79889259614661192895e+09);
INSERT INTO "messages" VALUES(7,2,'receipt','','1798892596.148787',1,1,1,1.79889259614921188362e+09);
INSERT INTO "messages" VALUES(8,3,'card','','1798892594.199582',8,8,1,1.79889259424577546125e+09);
INSERT INTO "messages" VALUES(9,3,'keys_wanted','',NULL,1,1,1,1.79889259730136322973e+09);
INSERT INTO "messages" VALUES(10,3,'progress','','1798892597.303863',2,2,1,1.7988925973045666218e+09);
INSERT INTO "messages" VALUES(11,4,'card','','1798892597.329323',3,3,0,1798892597.33092);
CREATE TABLE previews (ticket INTEGER PRIMARY KEY REFERENCES tickets, body TEXT NOT NULL);
INSERT INTO "previews" VALUES(1,'{"facts":["main@a5cb5b6","1 to add, 0 to change, 1 to destroy"],"sections":[{"heading":"REPLACE `terraform_data.pool` (destroyed first, then created)","lines":["~ triggers_replace = \"small\" -> \"large\"   # forces replacement"],"tone":"danger"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"Not applied through secondkey before. Its latest commit:","lines":["c84d706 Change web (Demo)"]}],"destructive":true,"digest":"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331","locks":["project:web"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"web","id":"6ec7075d38f15eba","commit":"a5cb5b609fe18b1d5b51415ffd0108040dc5402e","settings":"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db"}}');
INSERT INTO "previews" VALUES(2,'{"facts":["main@a5cb5b6","1 to add, 0 to change, 0 to destroy"],"sections":[{"heading":"CREATE `terraform_data.pool`"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"Not applied through secondkey before. Its latest commit:","lines":["a5cb5b6 Add api (Demo)"]}],"destructive":false,"digest":"6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6","locks":["project:api"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"api","id":"2e6789c8ecac163b","commit":"a5cb5b609fe18b1d5b51415ffd0108040dc5402e","settings":"9303e88a153df9278001cfe1db8089d93544f5954b353c8c2d3c4efc147e58c9"}}');
INSERT INTO "previews" VALUES(3,'{"facts":["main@741b47f","1 to add, 0 to change, 0 to destroy"],"sections":[{"heading":"CREATE `terraform_data.job`"}],"steps":[],"point_of_no_return":"","footnotes":[{"heading":"1 commit to this project since the last apply, at `a5cb5b6`:","lines":["741b47f Change (Demo)"]}],"destructive":false,"digest":"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f","locks":["project:web"],"blocked":"","nothing_to_do":false,"verdict":"","controls":["stop"],"offers":[],"payload":{"project":"web","id":"3417116c009d5ac0","commit":"741b47f4d7139c92b4b25699591f3cd258a042b6","settings":"de108ead7c9ed3957e603dff3390d1c74f550e12a70e4d513e9af2df5ffda8db"}}');
CREATE TABLE retired (worker TEXT PRIMARY KEY);
CREATE TABLE targets (name TEXT PRIMARY KEY, changed_at REAL NOT NULL, memo TEXT NOT NULL);
INSERT INTO "targets" VALUES('project:web',1.79889259127207779887e+09,'{"commit": "a5cb5b609fe18b1d5b51415ffd0108040dc5402e"}');
CREATE TABLE tickets (
            id INTEGER PRIMARY KEY, uid TEXT NOT NULL UNIQUE, delivery TEXT UNIQUE,
            target TEXT NOT NULL, command TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL,
            body TEXT NOT NULL);
INSERT INTO "tickets" VALUES(1,'3447e059d91c3a27','f342639ae401ef4a7aadd4540966599b','project:web','plan','web','done','{"id":1,"uid":"3447e059d91c3a27","request":{"command":"plan","target":"project:web","subject":"web","arguments":{"project":"web","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:web"],"again":"Plan again"},"command":"/plan","text":"web","requester":"U0REQ","channel":"C0OPS","created_at":1798892589.9205763,"state":"done","terms":{"digest":"a12eba85611b0cb4eb346f154105a6dabf35657f195e2c8b1f244e19e808d331","destructive":true,"locks":["project:web"],"controls":["stop"],"worker":"6cd6f2878891","as_of":1798892589.9213629,"lapses_at":1798896191.0923522},"keys":[{"user":"U0REQ","at":1798892591.113699},{"user":"U0APP1","at":1798892591.1146975}],"frozen":"","reminded":false,"behind":null,"started_at":1798892591.1149638,"executed":true,"worker":"6cd6f2878891","trouble":"","progress":{"type":"progress","phase":"Applying","done":2,"total":2,"in_flight":[],"controls":null,"news":false},"held":"","control":"run","presses":0,"pressed_by":"","ended_at":1798892591.2721608,"ended_by":"secondkey","receipt":{"type":"receipt","outcome":"done","text":"Applied the plan: 1 added, 0 changed, 1 destroyed.","sections":[],"offers":[],"memo":{"commit":"a5cb5b609fe18b1d5b51415ffd0108040dc5402e"}},"replaces":null}');
INSERT INTO "tickets" VALUES(2,'1479d165075a97ca','9c3aed246ae01acdfdb685b5a8494cc4','project:api','plan','api','rejected','{"id":2,"uid":"1479d165075a97ca","request":{"command":"plan","target":"project:api","subject":"api","arguments":{"project":"api","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:api"],"again":"Plan again"},"command":"/plan","text":"api","requester":"U0REQ","channel":"C0OPS","created_at":1798892591.2779443,"state":"rejected","terms":{"digest":"6e87911fa875e6955ed1556c2251875ca47edf9b294f191d2d32aa943ea5cfe6","destructive":false,"locks":["project:api"],"controls":["stop"],"worker":"6cd6f2878891","as_of":1798892591.2782345,"lapses_at":1798896191.4544837},"keys":[],"frozen":"","reminded":false,"behind":null,"started_at":1798892591.2782345,"executed":false,"worker":"6cd6f2878891","trouble":"","progress":null,"held":"","control":"run","presses":0,"pressed_by":"","ended_at":1798892593.087772,"ended_by":"U0APP1","receipt":{"type":"receipt","outcome":"stopped","text":"Not today","sections":[],"offers":[],"memo":{}},"replaces":null}');
INSERT INTO "tickets" VALUES(3,'6c124d7b08e40f3a','2e31364d3262c572bd0bb94e2069c683','project:web','plan','web','running','{"id":3,"uid":"6c124d7b08e40f3a","request":{"command":"plan","target":"project:web","subject":"web","arguments":{"project":"web","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:web"],"again":"Plan again"},"command":"/plan","text":"web","requester":"U0REQ","channel":"C0OPS","created_at":1798892593.1181452,"state":"running","terms":{"digest":"e5280e9dce1bcc79a66424045b70a9afd51b2b11ad6281f6f7d6d24197170d4f","destructive":false,"locks":["project:web"],"controls":["stop"],"worker":"6cd6f2878891","as_of":1798892593.118477,"lapses_at":1798896193.29247},"keys":[{"user":"U0REQ","at":1798892594.2250373}],"frozen":"","reminded":false,"behind":null,"started_at":1798892594.2253234,"executed":true,"worker":"6cd6f2878891","trouble":"","progress":{"type":"progress","phase":"Applying","done":0,"total":1,"in_flight":["creating terraform_data.job"],"controls":null,"news":false},"held":"","control":"run","presses":0,"pressed_by":"","ended_at":null,"ended_by":"","receipt":null,"replaces":null}');
INSERT INTO "tickets" VALUES(4,'bf3e4ba03997a503','513cdc4cb85d8f03f2e3843be3341872','project:api','plan','api','previewing','{"id":4,"uid":"bf3e4ba03997a503","request":{"command":"plan","target":"project:api","subject":"api","arguments":{"project":"api","ref":null,"target":[],"replace":[],"destroy":false,"bridge":true,"trusted":true},"locks":["project:api"],"again":"Plan again"},"command":"/plan","text":"api","requester":"U0REQ","channel":"C0OPS","created_at":1798892597.3271635,"state":"previewing","terms":null,"keys":[],"frozen":"","reminded":false,"behind":null,"started_at":1798892597.3274965,"executed":false,"worker":"","trouble":"","progress":null,"held":"","control":"run","presses":0,"pressed_by":"","ended_at":null,"ended_by":"","receipt":null,"replaces":null}');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX inbox_unread ON inbox (id) WHERE body IS NOT NULL;
CREATE INDEX tickets_state ON tickets (state);
CREATE INDEX tickets_subject ON tickets (command, subject);
CREATE INDEX tickets_target ON tickets (target);
CREATE INDEX messages_ticket ON messages (ticket, kind);
CREATE INDEX messages_due ON messages (id) WHERE drawn < wanted;
COMMIT;
