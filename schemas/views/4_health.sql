-- Parts that ClickHouse found broken as it started, or that a check has detached since.
CREATE OR REPLACE VIEW damaged_parts AS
SELECT table, name FROM system.detached_parts
WHERE database = currentDatabase() AND (reason = '' OR startsWith(reason, 'broken'));

-- The workers that were heard in the last minute, with their lag over the last five.
CREATE OR REPLACE VIEW running_workers AS
SELECT instance, argMax(lag, stored_at) AS latest, min(lag) AS lowest FROM heartbeats
WHERE component = 'worker' AND stored_at > now() - 300
GROUP BY instance HAVING max(stored_at) > now() - 60;

-- One row. A server that has just started gives the workers two minutes, and a new installation
-- gives the feed its whole limit. A replay is no sign of a live feed.
CREATE OR REPLACE VIEW health AS
WITH
    (
        SELECT if(count() = 0, (120, 10000, 50), argMax(
            (feed_silent_minutes, lag_limit, dead_letter_limit), stored_at
        ))::Tuple(silent_minutes UInt32, lag UInt64, dead_letters UInt32) FROM health_limits
    ) AS limits,
    now() - 60 * limits.silent_minutes AS silent_since,
    (SELECT countIf(NOT history) FROM posts WHERE stored_at > silent_since)
        + (SELECT countIf(NOT history) FROM check_ins WHERE stored_at > silent_since) AS arrivals,
    (SELECT count() FROM dead_letters WHERE stored_at > now() - 900) AS recent_dead_letters,
    (SELECT count() FROM heartbeats WHERE stored_at < silent_since) > 0 AS established,
    (
        SELECT (
            groupUniqArrayIf(component, stored_at > now() - 120),
            groupUniqArrayIf(component, stored_at <= now() - 120)
        )::Tuple(lately Array(String), earlier Array(String))
        FROM heartbeats WHERE stored_at > now() - 240
    ) AS heard,
    (
        SELECT (count(), sum(latest), sum(lowest))::Tuple(n UInt64, lag UInt64, lasting_lag UInt64)
        FROM running_workers
    ) AS working,
    (
        SELECT count() FROM page_deliveries
        WHERE page_state = 'open' AND kind IN ('crisis', 'escalation', 'high_risk')
            AND (state = 'failed' OR (state = 'pending' AND attempts >= 8))
    ) AS failing_pages,
    (
        SELECT count() FROM current_source_states WHERE stored_at > now() - 180
            AND state IN ('failed', 'retrying')
            AND changed_at < now() - if(state = 'failed', 120, 900)
    ) AS failing_sources
SELECT
    assumeNotNull(working.n) AS workers,
    assumeNotNull(working.lag) AS lag,
    assumeNotNull(recent_dead_letters) AS dead_letters,
    assumeNotNull(limits.silent_minutes) AS feed_silent_minutes,
    mapKeys(mapFilter((name, present) -> ifNull(present, true), map(
        'server_down', NOT has(heard.lately, 'server'),
        'worker_down', NOT has(heard.lately, 'worker')
            AND (NOT has(heard.lately, 'server') OR has(heard.earlier, 'server')),
        'feed_silent', arrivals = 0 AND established,
        'source_failing', failing_sources > 0,
        'lag', working.lasting_lag > limits.lag,
        'dead_letters', recent_dead_letters >= limits.dead_letters,
        'pages_failing', failing_pages > 0,
        'grafana_down', NOT has(heard.lately, 'grafana') AND has(heard.earlier, 'no_grafana'),
        'storage_damaged', (SELECT count() FROM damaged_parts) > 0,
        'storm', (SELECT countIf(in_storm) FROM current_case_states) > 0 OR (
            SELECT count() FROM current_pages
            WHERE kind = 'crisis' AND state = 'open' AND raised_at > now() - 600
        ) >= 50
    ))) AS outages;
