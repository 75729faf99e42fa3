CREATE TABLE `session_inbox` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `type` text NOT NULL,
          `payload` text NOT NULL,
          `delivery` text NOT NULL,
          `enqueued_seq` integer NOT NULL,
          `time_created` integer NOT NULL,
          CONSTRAINT `fk_session_inbox_session_id_session_v2_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session_v2`(`id`) ON DELETE CASCADE
        );
CREATE TABLE `session_message` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `type` text NOT NULL,
          `seq` integer NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_session_message_session_id_session_v2_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session_v2`(`id`) ON DELETE CASCADE
        );
INSERT INTO "session_message" VALUES('msg_2c9491c7b001qOdSgUhmojBiUZ','ses_d36b6e4a9ffejZq088KY2FwGdC','user',4,1798673341801,1798673341804,'{"time":{"created":1798673341801},"text":"\"Add a greet() function and run the tests\"","files":[]}');
INSERT INTO "session_message" VALUES('msg_2c9491d91001wIlGxxK9EO9saK','ses_d36b6e4a9ffejZq088KY2FwGdC','assistant',7,1798673341852,1798673342020,'{"time":{"created":1798673341852,"streamed":1798673341976,"completed":1798673342018},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_3e4c9d175e9944ffb3fb","name":"shell","executed":false,"state":{"status":"completed","input":{"command":"echo one"},"content":[{"type":"text","text":"one\n"}],"metadata":{"status":"completed","truncated":false,"exit":0}},"time":{"created":1798673341961,"ran":1798673341971,"completed":1798673342001}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","files":[]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9491e4f0019jaUVYCnafP45v','ses_d36b6e4a9ffejZq088KY2FwGdC','assistant',14,1798673342041,1798673342122,'{"time":{"created":1798673342041,"streamed":1798673342091,"completed":1798673342120},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_987b677f190941919c32","name":"shell","executed":false,"state":{"status":"completed","input":{"command":"echo two"},"content":[{"type":"text","text":"two\n"}],"metadata":{"status":"completed","truncated":false,"exit":0}},"time":{"created":1798673342080,"ran":1798673342087,"completed":1798673342105}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","files":[]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9491eb30011EE424tNn1dedd','ses_d36b6e4a9ffejZq088KY2FwGdC','assistant',21,1798673342137,1798673342197,'{"time":{"created":1798673342137,"streamed":1798673342168,"completed":1798673342195},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_eb9d6accf5484be985a1","name":"shell","executed":false,"state":{"status":"completed","input":{"command":"echo ''1 failed: test_greet'' >&2; exit 3"},"content":[{"type":"text","text":"1 failed: test_greet\n"},{"type":"text","text":"Exited with code 3"}],"metadata":{"status":"completed","truncated":false,"exit":3}},"time":{"created":1798673342159,"ran":1798673342165,"completed":1798673342180}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","files":[]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":195000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9491f02001qrxVy57kpyuIf4','ses_d36b6e4a9ffejZq088KY2FwGdC','compaction',28,1798673342210,1798673342233,'{"time":{"created":1798673342210},"status":"completed","reason":"auto","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"summary":"## Objective\n- FAKE SUMMARY","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9491f1a0016kChVBUfhj6JvB','ses_d36b6e4a9ffejZq088KY2FwGdC','assistant',31,1798673342246,1798673346310,'{"time":{"created":1798673342246,"streamed":1798673342271,"completed":1798673346307},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_53855a27bb0f48f49c31","name":"shell","executed":false,"state":{"status":"completed","input":{"command":"sleep 4"},"content":[{"type":"text","text":"(no output)"}],"metadata":{"status":"completed","truncated":false,"exit":0}},"time":{"created":1798673342264,"ran":1798673342268,"completed":1798673346289}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","files":[]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9492f140010HTOU9E3lZ4pe3','ses_d36b6e4a9ffejZq088KY2FwGdC','assistant',38,1798673346331,1798673346393,'{"time":{"created":1798673346331,"streamed":1798673346371,"completed":1798673346390},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"text","text":"Carrying on after the compaction."}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","files":[]},"finish":"stop","rawFinish":"end_turn","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9492f5d001T8eXUisun5KbOS','ses_d36b6e4a9ffejZq088KY2FwGdC','idle',43,1798673346397,1798673346399,'{"time":{"created":1798673346397},"outcome":"succeeded"}');
CREATE TABLE `session_v2` (
          `id` text PRIMARY KEY,
          `project_id` text NOT NULL,
          `workspace_id` text,
          `parent_id` text,
          `fork_session_id` text,
          `fork_boundary` text,
          `slug` text NOT NULL,
          `directory` text NOT NULL,
          `path` text,
          `title` text,
          `version` text NOT NULL,
          `share_url` text,
          `summary_additions` integer,
          `summary_deletions` integer,
          `summary_files` integer,
          `summary_diffs` text,
          `metadata` text,
          `cost` real DEFAULT 0 NOT NULL,
          `tokens_input` integer DEFAULT 0 NOT NULL,
          `tokens_output` integer DEFAULT 0 NOT NULL,
          `tokens_reasoning` integer DEFAULT 0 NOT NULL,
          `tokens_cache_read` integer DEFAULT 0 NOT NULL,
          `tokens_cache_write` integer DEFAULT 0 NOT NULL,
          `revert` text,
          `permission` text,
          `agent` text,
          `model` text,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `time_busy` integer,
          `time_idle` integer,
          `time_viewed` integer,
          `idle_outcome` text,
          `time_compacting` integer,
          `time_archived` integer,
          `time_suspended` integer,
          `resume_attempts` integer DEFAULT 0 NOT NULL,
          CONSTRAINT `fk_session_v2_project_id_project_id_fk` FOREIGN KEY (`project_id`) REFERENCES `project`(`id`) ON DELETE CASCADE
        );
INSERT INTO "session_v2" VALUES('ses_d36b6e4a9ffejZq088KY2FwGdC','global',NULL,NULL,NULL,NULL,'lucky-orchid','/home/user/project','','<state_snapshot>FAKE SUMMARY of the work so far.</state_snapshot>','2.2.5',NULL,NULL,NULL,NULL,NULL,NULL,0.0,201000,350,0,0,0,NULL,NULL,NULL,NULL,1798673341496,1798673346390,1798673341774,1798673346397,NULL,'succeeded',NULL,NULL,NULL,0);
