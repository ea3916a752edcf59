-- Rows that are replaced or expired remain in a table until a merge. These views leave them out,
-- and everything else reads through them.

CREATE OR REPLACE VIEW current_posts AS SELECT * FROM posts FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_check_ins AS SELECT * FROM check_ins FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_assessments AS SELECT * FROM assessments FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_standings AS SELECT * FROM standings FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_identities AS SELECT * FROM identities FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_evidence AS SELECT * FROM evidence FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_dead_letters AS SELECT * FROM dead_letters FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_ended_sessions AS SELECT * FROM ended_sessions FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_learning_progress AS SELECT * FROM learning_progress FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_case_events AS SELECT * FROM case_events FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_drift AS SELECT * FROM drift FINAL WHERE {unexpired};
CREATE OR REPLACE VIEW current_source_states AS SELECT * FROM source_states FINAL WHERE {unexpired};

-- These rows are never replaced, or the query picks the newest itself, which is quicker.
CREATE OR REPLACE VIEW current_audit AS SELECT * FROM audit WHERE {unexpired};
CREATE OR REPLACE VIEW current_heartbeats AS SELECT * FROM heartbeats WHERE {unexpired};
CREATE OR REPLACE VIEW current_checkpoints AS SELECT * FROM checkpoints WHERE {unexpired};

-- A replaced row does no harm here: it has the same time, and this list only narrows a search.
CREATE OR REPLACE VIEW post_times AS SELECT at FROM posts WHERE {unexpired};
CREATE OR REPLACE VIEW members_ever_at_risk AS SELECT member FROM assessments WHERE level != 'no_risk';

-- These rows stay until they are removed.
CREATE OR REPLACE VIEW current_actions AS SELECT * FROM actions FINAL;
CREATE OR REPLACE VIEW current_decisions AS SELECT * FROM decisions FINAL;
CREATE OR REPLACE VIEW current_case_states AS SELECT * FROM case_states FINAL;
CREATE OR REPLACE VIEW current_responder_addresses AS SELECT * FROM responder_addresses FINAL;
CREATE OR REPLACE VIEW current_consent AS SELECT * FROM consent FINAL;
CREATE OR REPLACE VIEW current_cursors AS SELECT * FROM cursors FINAL;
CREATE OR REPLACE VIEW current_accounts AS SELECT * FROM accounts FINAL;
CREATE OR REPLACE VIEW current_playbook AS SELECT * FROM playbook FINAL;
CREATE OR REPLACE VIEW current_care_notes AS SELECT * FROM care_notes FINAL;
CREATE OR REPLACE VIEW current_corrections AS SELECT * FROM corrections FINAL;
CREATE OR REPLACE VIEW current_api_tokens AS SELECT * FROM api_tokens FINAL;
CREATE OR REPLACE VIEW current_pagers AS SELECT * FROM pagers FINAL;

-- Only a person closes a case, so a live alert and an unfinished page outlast their expiry.
CREATE OR REPLACE VIEW current_alerts AS SELECT * FROM alerts FINAL WHERE NOT history OR {unexpired};
CREATE OR REPLACE VIEW current_pages AS SELECT * FROM pages FINAL WHERE NOT finished OR {unexpired};
