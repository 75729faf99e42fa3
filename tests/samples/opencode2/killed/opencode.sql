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
INSERT INTO "session_message" VALUES('msg_2c9493757001CLwu8c5AwZXHje','ses_d36b6c9e7ffedt7vZzvx7x1YE7','user',4,1798673348731,1798673348733,'{"time":{"created":1798673348731},"text":"\"Add a greet() function and run the tests\"","files":[]}');
INSERT INTO "session_message" VALUES('msg_2c94938a3001p5MXpqjXd5LSY3','ses_d36b6c9e7ffedt7vZzvx7x1YE7','assistant',7,1798673348784,1798673348914,'{"time":{"created":1798673348784,"streamed":1798673348913},"agent":"build","model":{"id":"claude-sonnet-4-5","providerID":"fake"},"content":[{"type":"reasoning","text":"This may take a while.","native":{"signature":"ZmFrZS1zaWduYXR1cmU="},"time":{"created":1798673348885,"completed":1798673348891}},{"type":"text","text":"Running the slow tests."},{"type":"tool","id":"toolu_0e1bf4030df14770b5ec","name":"shell","executed":false,"state":{"status":"running","input":{"command":"touch tool-started && sleep 60"},"metadata":{}},"time":{"created":1798673348902,"ran":1798673348909}}],"snapshot":{"start":"4b825dc642cb6eb9a060e54bf8d69288fbee4904"}}');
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
INSERT INTO "session_v2" VALUES('ses_d36b6c9e7ffedt7vZzvx7x1YE7','global',NULL,NULL,NULL,NULL,'jolly-garden','/home/user/project','','<state_snapshot>FAKE SUMMARY of the work so far.</state_snapshot>','2.2.5',NULL,NULL,NULL,NULL,NULL,NULL,0.0,1000,50,0,0,0,NULL,NULL,NULL,NULL,1798673348311,1798673348880,1798673348704,NULL,NULL,NULL,NULL,NULL,1798673348705,0);
