-- These tables gain a part every second, and compress so well that the default takes a table of millions of
-- rows for a small one, and writes all of it anew after every few inserts.
ALTER TABLE stored_heartbeats MODIFY SETTING merge_selector_base = 30;

ALTER TABLE stored_job_records MODIFY SETTING merge_selector_base = 20;

ALTER TABLE stored_coverage MODIFY SETTING merge_selector_base = 12;
