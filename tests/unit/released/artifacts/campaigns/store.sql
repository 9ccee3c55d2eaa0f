BEGIN TRANSACTION;
CREATE TABLE campaign_analyses (
	campaign_id VARCHAR(120) NOT NULL, 
	number INTEGER NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	owner VARCHAR(32), 
	findings JSON, 
	error TEXT, 
	PRIMARY KEY (campaign_id, number)
);
INSERT INTO "campaign_analyses" VALUES('nightly',1,'completed','788ae415771fc6bf9cca7a01','["acceptance (rejected) began to fail at 1h (2027-01-04T17:42:56Z): 1 run was rejected, and no later run of this version passed. Facts were lost at the stage: retrieved (1). First cause: \"Redis\" for ''s2'' was not retrieved. The context was empty."]',NULL);
CREATE TABLE campaign_runs (
	campaign_id VARCHAR(120) NOT NULL, 
	entry INTEGER NOT NULL, 
	occurrence INTEGER NOT NULL, 
	workload VARCHAR(120) NOT NULL, 
	version VARCHAR(20) NOT NULL, 
	capabilities JSON NOT NULL, 
	planned DOUBLE NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	owner VARCHAR(32), 
	on_cluster BOOLEAN, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	revision INTEGER, 
	verdict VARCHAR(16), 
	headline TEXT, 
	measures JSON, 
	PRIMARY KEY (campaign_id, entry, occurrence), 
	CONSTRAINT campaign_runs_by_status UNIQUE (status, campaign_id, planned, entry, occurrence)
);
INSERT INTO "campaign_runs" VALUES('nightly',0,0,'accepted','8bc584f8ab2b0d340a9b','["acceptance"]',0.0,'completed','788ae415771fc6bf9cca7a01',NULL,1799084576.0305901,1799084578.5573928,3,'accepted','1 of 1 questions passed.','{"facts_asked": 1, "facts_recalled": 1, "lost_at": [], "prepare_ms": 294.8, "seconds": 2.34, "memory_created": 1, "server_version": "1.4.1", "evidence_mode": "deterministic"}');
INSERT INTO "campaign_runs" VALUES('nightly',1,0,'rejected','690f70673bc10e06c277','["acceptance"]',3600.0,'completed','788ae415771fc6bf9cca7a01',NULL,1799084576.5520973,1799084578.9510298,4,'rejected','"Redis" for ''s2'' was not retrieved. The context was empty.','{"facts_asked": 1, "facts_recalled": 0, "lost_at": ["retrieved"], "prepare_ms": 67.2, "seconds": 2.271, "memory_created": 1, "server_version": "1.4.1", "evidence_mode": "deterministic"}');
CREATE TABLE campaign_schedulers (
	id VARCHAR(32) NOT NULL, 
	beats INTEGER NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE campaign_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT campaign_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "campaign_schema_version" VALUES('0002');
CREATE TABLE campaign_sessions (
	campaign_id VARCHAR(120) NOT NULL, 
	number INTEGER NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	manual BOOLEAN NOT NULL, 
	persona VARCHAR(120) NOT NULL, 
	goal VARCHAR(120) NOT NULL, 
	variation TEXT, 
	scope_id VARCHAR(255), 
	opened_at DOUBLE NOT NULL, 
	revision INTEGER NOT NULL, 
	experience JSON, 
	review JSON, 
	PRIMARY KEY (campaign_id, number)
);
CREATE TABLE campaign_turns (
	campaign_id VARCHAR(120) NOT NULL, 
	session INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	owner VARCHAR(32), 
	message TEXT NOT NULL, 
	reply TEXT, 
	error TEXT, 
	PRIMARY KEY (campaign_id, session, number)
);
CREATE TABLE campaigns (
	id VARCHAR(120) NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	revision INTEGER NOT NULL, 
	"plan" JSON NOT NULL, 
	setup JSON NOT NULL, 
	server TEXT, 
	started_at DOUBLE, 
	ended_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "campaigns" VALUES('nightly','completed',5,'{"schema": "powercontext.campaign/v1", "id": "nightly", "window": "2h", "time_scale": 7200.0, "grace": "1h", "plan": [{"workload": "accepted", "at": "0h", "every": "0h", "count": null, "capability": null}, {"workload": "rejected", "at": "1h", "every": "0h", "count": null, "capability": null}], "planner": null, "seeds": null, "guardrails": {"sessions": 8, "turns": 12, "interval": "30m", "derived_seeds": 2}, "judge_sample": 0.25}','{"manifest": "catalog", "output": "artifacts", "data": "artifacts/campaigns/nightly/data-4b7a6c", "database": "sqlite", "powercontext": null, "scripted_agent": false, "sandbox": "auto"}','private',1799084576.0085497,1799084578.9785912);
COMMIT;
