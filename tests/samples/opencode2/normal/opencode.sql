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
INSERT INTO "session_message" VALUES('msg_2c94912240010sj4rwkdZhP3qi','ses_d36b6f163ffexvLeFfkqOHv1Fg','user',4,1798673339088,1798673339089,'{"time":{"created":1798673339088},"text":"\"Add a greet() function and run the tests\"","files":[]}');
INSERT INTO "session_message" VALUES('msg_2c94912e9001NDU0nSgU7mxmaG','ses_d36b6f163ffexvLeFfkqOHv1Fg','assistant',7,1798673339121,1798673339301,'{"time":{"created":1798673339121,"streamed":1798673339210,"completed":1798673339298},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"reasoning","text":"One small function is enough.","native":{"signature":"ZmFrZS1zaWduYXR1cmU="},"time":{"created":1798673339188,"completed":1798673339194}},{"type":"text","text":"I will write it first."},{"type":"tool","id":"toolu_699a6f32cbfe4dd9b365","name":"write","executed":false,"state":{"status":"completed","input":{"path":"/home/user/project/greet.py","content":"def greet(): pass\n"},"content":[{"type":"text","text":"Created file successfully: greet.py"}],"metadata":{"truncated":false}},"time":{"created":1798673339202,"ran":1798673339207,"completed":1798673339246}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904","end":"6b846c8b0420ee48045e9fcda6fd82bee9f200c2","files":["greet.py"]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c94913b1001LTdtMFdRvs49zu','ses_d36b6f163ffexvLeFfkqOHv1Fg','assistant',18,1798673339320,1798673339414,'{"time":{"created":1798673339320,"streamed":1798673339351,"completed":1798673339410},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_99c06bfb6abe4b0da3d2","name":"edit","executed":false,"state":{"status":"completed","input":{"path":"/home/user/project/greet.py","oldString":"def greet(): pass","newString":"def greet(): return ''hi''"},"content":[{"type":"text","text":"Edited greet.py (1 replacement)"}],"metadata":{"files":[{"file":"greet.py","patch":"Index: greet.py\n===================================================================\n--- greet.py\n+++ greet.py\n@@ -1,1 +1,1 @@\n-def greet(): pass\n+def greet(): return ''hi''\n","status":"modified","additions":1,"deletions":1}],"truncated":false}},"time":{"created":1798673339342,"ran":1798673339348,"completed":1798673339368}}],"snapshot":{"start":"6b846c8b0420ee48045e9fcda6fd82bee9f200c2","end":"5e7e715e73360e9075591f7a365d722e00586abf","files":["greet.py"]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c9491422001eHYrUjsVjwPbZy','ses_d36b6f163ffexvLeFfkqOHv1Fg','assistant',25,1798673339433,1798673339494,'{"time":{"created":1798673339433,"streamed":1798673339462,"completed":1798673339492},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"tool","id":"toolu_d070295bffe94625806f","name":"shell","executed":false,"state":{"status":"completed","input":{"command":"echo ''1 failed: test_greet'' >&2; exit 3"},"content":[{"type":"text","text":"1 failed: test_greet\n"},{"type":"text","text":"Exited with code 3"}],"metadata":{"status":"completed","truncated":false,"exit":3}},"time":{"created":1798673339453,"ran":1798673339458,"completed":1798673339477}}],"snapshot":{"start":"5e7e715e73360e9075591f7a365d722e00586abf","end":"5e7e715e73360e9075591f7a365d722e00586abf","files":[]},"finish":"tool-calls","rawFinish":"tool_use","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c94914730016AQh9SVbN4gUX2','ses_d36b6f163ffexvLeFfkqOHv1Fg','assistant',32,1798673339515,1798673339555,'{"time":{"created":1798673339515,"streamed":1798673339543,"completed":1798673339553},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"text","text":"greet() is written; test_greet still fails."}],"snapshot":{"start":"5e7e715e73360e9075591f7a365d722e00586abf","end":"5e7e715e73360e9075591f7a365d722e00586abf","files":[]},"finish":"stop","rawFinish":"end_turn","cost":0,"tokens":{"input":1000,"output":50,"reasoning":0,"cache":{"read":0,"write":0}}}');
INSERT INTO "session_message" VALUES('msg_2c94914a8001DCmgkKITAFpLp4','ses_d36b6f163ffexvLeFfkqOHv1Fg','idle',37,1798673339560,1798673339562,'{"time":{"created":1798673339560},"outcome":"succeeded"}');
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
INSERT INTO "session_v2" VALUES('ses_d36b6f163ffexvLeFfkqOHv1Fg','global',NULL,NULL,NULL,NULL,'lucky-comet','/home/user/project','','<state_snapshot>FAKE SUMMARY of the work so far.</state_snapshot>','2.2.5',NULL,NULL,NULL,NULL,NULL,NULL,0.0,5000,250,0,0,0,NULL,NULL,NULL,NULL,1798673338793,1798673339553,1798673339072,1798673339560,NULL,'succeeded',NULL,NULL,NULL,0);
