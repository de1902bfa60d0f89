-- Every command makes SQLite parse this schema, so it stays small, and the
-- comments stay outside the statements. Zero and '' stand for "none".

-- indexed: the last message that the search table covers.
INSERT INTO parley (format, indexed) VALUES (0, 0);

-- Rows are never deleted: old mail names them. folded is the handle without
-- its letter case. process and runner are proc.IDs.
CREATE TABLE unit (
  id {id}, handle {text}, folded {text}, kind {text}, tenure {text},
  parent {int}, claimant {int}, harness {text}, session {text}, attended BOOLEAN NOT NULL,
  state {text}, since {int}, detail {text}, incarnation {int}, oriented BOOLEAN NOT NULL,
  dir {text}, process {text}, runner {text}, pane {text}, channel {text}
);
CREATE UNIQUE INDEX unit_held ON unit (folded) WHERE tenure = 'held';

-- Every session id that a unit has had.
CREATE TABLE session (harness {text}, id {text}, unit {int}, PRIMARY KEY (harness, id)) {keyed};

-- The body is opening || rest, so that a listing never reads a long one.
-- idem is the sender's --key, and request a report's questions as JSON.
CREATE TABLE message (
  id {id}, sender {int}, via {int}, reply_to {int}, sent_at {int},
  thread {text}, idem {text}, subject {text}, request {text}, opening {text}, rest {text}
);
CREATE INDEX message_thread ON message (thread, id);
CREATE INDEX message_sender ON message (sender, id);
CREATE UNIQUE INDEX message_idem ON message (sender, idem) WHERE idem <> '';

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

-- search (rowid, words): each message's words, in the engine's own index.
{search};
