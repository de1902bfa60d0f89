-- Every command makes SQLite parse this schema, so it stays small, and the
-- comments stay outside the statements. Zero and '' stand for "none".

-- indexed: the last message that the search table covers.
INSERT INTO parley (format, indexed) VALUES (0, 0);

-- Rows are never deleted: old mail names them. folded is the handle without
-- its letter case, and numbered the one that parley made up, if any.
-- process and runner are proc.IDs.
CREATE TABLE unit (
  id {id}, handle {text}, folded {text}, numbered {text}, kind {text}, tenure {text},
  parent {int}, claimant {int}, harness {text}, session {text}, attended BOOLEAN NOT NULL,
  state {text}, since {int}, detail {text}, incarnation {int}, oriented BOOLEAN NOT NULL,
  dir {text}, process {text}, runner {text}, pane {text}, channel {text},
  hooked BOOLEAN NOT NULL, due {int}, heard {text}, thread {text}, unreported BOOLEAN NOT NULL, worktree {text}
);
CREATE INDEX unit_due ON unit (due) WHERE due <> 0;
CREATE UNIQUE INDEX unit_held ON unit (folded) WHERE tenure = 'held';

-- Every session id that a unit has had.
CREATE TABLE session (harness {text}, id {text}, unit {int}, PRIMARY KEY (harness, id)) {keyed};

-- The body is opening || rest, so that a listing never reads a long one.
-- idem is the sender's --key, request a report's questions as JSON, and action
-- the one that it asks approval for.
CREATE TABLE message (
  id {id}, sender {int}, via {int}, reply_to {int}, sent_at {int},
  thread {text}, idem {text}, subject {text}, request {text}, action {text}, opening {text}, rest {text}
);
CREATE INDEX message_thread ON message (thread, id);
CREATE INDEX message_sender ON message (sender, id);
CREATE UNIQUE INDEX message_idem ON message (sender, idem) WHERE idem <> '';
CREATE INDEX message_approval ON message (id) WHERE action <> '';

CREATE TABLE delivery (
  message {int}, unit {int}, shown_at {int}, acked_at {int}, acked_by {int},
  PRIMARY KEY (message, unit)
) {keyed};
CREATE INDEX delivery_all ON delivery (unit, message);
CREATE INDEX delivery_unread ON delivery (unit, message) WHERE acked_at = 0;

-- A mailbox's counts, for each filter: thread '' and sender 0 mean any.
CREATE TABLE tally (
  unit {int}, thread {text}, sender {int}, total {int}, unread {int},
  PRIMARY KEY (unit, thread, sender)
) {keyed};

-- The last message of a mailbox that a viewer has been shown.
CREATE TABLE shown (viewer {int}, unit {int}, message {int}, PRIMARY KEY (viewer, unit)) {keyed};

-- The last hour's wake-ups. One that has not ended holds the unit's pane.
CREATE TABLE ring (
  unit {int}, token {text}, kind {text}, caller {text}, words {text}, ringer {text},
  made {int}, ended {int}, taken {int}, PRIMARY KEY (unit, token)
) {keyed};

-- day is t in whole days, and terminal is data's terminal_id.
CREATE TABLE event (
  id {id}, t {int}, day {int}, agent {text}, pid {int}, hostname {text}, incarnation {int},
  op {text}, task {text}, terminal {text}, data {text}
);
CREATE INDEX event_op ON event (op, id);
CREATE INDEX event_day ON event (day, id);
CREATE INDEX event_task ON event (task, id) WHERE task <> '';
CREATE INDEX event_terminal ON event (terminal, id) WHERE terminal <> '';

-- Each unit's events, folded.
CREATE TABLE progress (unit {id}, task {text}, phase {text}, waiting {text}, seen {int});

-- request is the message that it answers, and hops its history as JSON.
CREATE TABLE decision (
  id {id}, state {text}, holder {int}, issuer {int}, request {int}, expires_at {int},
  action {text}, target {text}, revision {text}, words {text}, place {text}, hops {text}
);
CREATE UNIQUE INDEX decision_request ON decision (request) WHERE request <> 0;

-- search (rowid, words): each message's words, in the engine's own index.
{search};
