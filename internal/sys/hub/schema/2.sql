-- Package unit: plain names, how a unit ended, and the operation in progress on it.
-- Renaming the columns also stops any older parley that still has the hub open.
DROP INDEX unit_due;
DROP INDEX unit_held;
ALTER TABLE unit RENAME COLUMN tenure TO handle_status;
ALTER TABLE unit RENAME COLUMN oriented TO intro_sent;
ALTER TABLE unit RENAME COLUMN heard TO last_user_prompt;
ALTER TABLE unit RENAME COLUMN unreported TO owes_report;
ALTER TABLE unit RENAME COLUMN due TO wake_at;
ALTER TABLE unit ADD COLUMN inside {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN interrupted BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE unit ADD COLUMN notice {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN pending {text} DEFAULT '';
ALTER TABLE unit ADD COLUMN operator {text} DEFAULT '';
ALTER TABLE unit ADD COLUMN exit_reason {text} DEFAULT '';
ALTER TABLE unit ADD COLUMN exit_status {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN background_tasks {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN limit_resets_at {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN limit_retrying BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE unit ADD COLUMN limit_refusals {int} DEFAULT 0;
ALTER TABLE unit ADD COLUMN repository {text} DEFAULT '';
-- Format 1 cleared a session's pane when it closed the session, and kept nothing else of how one ended.
-- One that still has a worktree may hold work, so it is not taken to be closed.
UPDATE unit SET exit_status = -1, exit_reason = CASE WHEN kind = 'session' AND pane = '' AND worktree = '' THEN 'closed' ELSE 'finished' END
  WHERE state = 'exited';
CREATE UNIQUE INDEX unit_held ON unit (folded) WHERE handle_status = 'held';
CREATE INDEX unit_wake ON unit (wake_at) WHERE wake_at <> 0;
CREATE INDEX unit_pending ON unit (id) WHERE pending <> '';
CREATE INDEX unit_unclosed ON unit (id) WHERE handle_status = 'released' AND parent <> 0 AND exit_reason <> 'closed';

-- Package wake: the ring table becomes four.

-- The orders that wait for a unit's next hook. place is their order.
CREATE TABLE queued_order (unit {int}, place {int}, caller {text}, words {text}, PRIMARY KEY (unit, place)) {keyed};
INSERT INTO queued_order SELECT unit, row_number() OVER (PARTITION BY unit ORDER BY made), caller, words FROM ring WHERE kind = 'queued';

-- What a unit's last hook printed, as JSON, until its model is known to have had it.
CREATE TABLE offer (unit {id}, content {json});
INSERT INTO offer SELECT unit, words FROM ring WHERE kind = 'offer';

-- What keeps a unit from being woken. cause is the reason and the fix, as JSON.
CREATE TABLE obstacle (unit {id}, cause {json}, fingerprint {text}, since {int}, reported_at {int}, notice {int});
INSERT INTO obstacle SELECT unit, words, caller, made, taken, 0 FROM ring WHERE kind = 'obstacle';

-- The last hour's wake-ups. One that has not ended is a lease on its unit.
DELETE FROM ring WHERE kind IN ('queued', 'offer', 'obstacle');
UPDATE ring SET kind = 'mail' WHERE kind = 'bell';
UPDATE ring SET kind = 'clear' WHERE kind = 'reset';
ALTER TABLE ring RENAME COLUMN ringer TO process;
ALTER TABLE ring RENAME TO wakeup;

-- Package decision: requests for approval.

-- id is that of the message which asks, and sender is who sent it. It is waiting until a decision answers it.
CREATE TABLE approval_request (id {id}, sender {int}, waiting BOOLEAN NOT NULL);
INSERT INTO approval_request SELECT id, sender, id NOT IN (SELECT request FROM decision) FROM message WHERE action <> '';
CREATE INDEX approval_waiting ON approval_request (id) WHERE waiting;
DROP INDEX message_approval;

-- Where a decision may be used, and the commit that its request showed. Format 1 recorded no repository, which '?' stands for.
ALTER TABLE decision ADD COLUMN repository {text} DEFAULT '?';
ALTER TABLE decision ADD COLUMN head {text} DEFAULT '';

-- Package mail: a plain name for a mailbox's counts, and the repository that a message was sent from.
ALTER TABLE message ADD COLUMN repository {text} DEFAULT '';
-- addressed is how the sender of a message with a key named its recipients.
ALTER TABLE message ADD COLUMN addressed {text} DEFAULT '';
ALTER TABLE tally RENAME TO mailbox_count;
-- The questions and obstacles that wait for a person, with each person who got them.
CREATE TABLE open_message (message {int}, unit {int}, PRIMARY KEY (message, unit)) {keyed};
INSERT INTO open_message SELECT message, unit FROM delivery CROSS JOIN message
  WHERE message.id = delivery.message AND acked_at = 0 AND unit IN (SELECT id FROM unit WHERE kind IN ('owner', 'shell'))
  AND action = '' AND (request LIKE '{"ask":[%' OR request LIKE '%"notice":"flooded"%');

-- Package usage: each unit's total, the messages that it is made of by a hash of their ids, and how far each transcript has been read.
CREATE TABLE token_count (unit {id}, input_tokens {int}, output_tokens {int}, cached_tokens {int}, nanodollars {int});
CREATE TABLE counted_message (id {id}, unit {int}, input_tokens {int}, output_tokens {int}, cached_tokens {int}, nanodollars {int});
CREATE INDEX counted_message_unit ON counted_message (unit);
CREATE TABLE transcript (path {text}, unit {int}, since {int}, read_to {int}, subagent BOOLEAN NOT NULL, PRIMARY KEY (path)) {keyed};
CREATE INDEX transcript_unit ON transcript (unit);
-- What each unit used in each minute, and the task that its usage is being put down to.
CREATE TABLE token_minute (
  minute {int}, unit {int}, harness {text}, task {int}, input_tokens {int}, output_tokens {int}, cached_tokens {int}, nanodollars {int},
  PRIMARY KEY (minute, unit, harness, task)
) {keyed};
CREATE TABLE token_charge (unit {id}, task {int});

-- Package event.
ALTER TABLE event ADD COLUMN repository {text} DEFAULT '';

-- Package dispatch.

-- What a worker in a pane is held to: its deadline and its schema, as JSON.
-- Format 1 kept these only in the worker's last dispatch.started event.
CREATE TABLE dispatch (unit {id}, record {json});
INSERT INTO dispatch SELECT unit.id, event.data
  FROM (SELECT terminal, max(id) AS id FROM event WHERE op = 'dispatch.started' GROUP BY terminal) latest
  JOIN event ON event.id = latest.id
  JOIN unit ON 'u:' || unit.id = latest.terminal
  WHERE unit.thread <> '';

-- Package task.

-- A plan is one imported file or, with no source, tasks that were added one by one.
CREATE TABLE plan (id {id}, repository {text}, source {text}, context {text});

-- name is the id that users see, and unit is its last holder. spec is what the plan says of it, and work is how far it has got.
CREATE TABLE task (
  id {id}, repository {text}, name {text}, plan {int}, state {text}, since {int}, unit {int},
  needs_cleanup BOOLEAN NOT NULL, spec {json}, work {json}
);
CREATE INDEX task_name ON task (name);
CREATE INDEX task_state ON task (state, id);
CREATE INDEX task_plan ON task (plan, state);
CREATE INDEX task_landed ON task (state, since) WHERE state = 'landed';
CREATE INDEX task_cleanup ON task (id) WHERE needs_cleanup;

CREATE TABLE task_dependency (task {int}, needs {int}, PRIMARY KEY (task, needs)) {keyed};
CREATE INDEX task_dependent ON task_dependency (needs);

CREATE TABLE task_history (task {int}, place {int}, entry {json}, PRIMARY KEY (task, place)) {keyed};

-- Package notify.

-- Which machine tells an audience of an item. lease_end is zero once it has.
CREATE TABLE notification (audience {text}, item {text}, machine {text}, lease_end {int}, PRIMARY KEY (audience, item)) {keyed};

-- Package dialog: what each blocked unit asks, for display. Its id is a hash of this row.
CREATE TABLE dialog (unit {id}, salt {text}, tool {text}, detail {text}, answerable BOOLEAN NOT NULL);
