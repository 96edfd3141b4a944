-- Views over a CSV report, for DuckDB. In the folder of calls.csv:
--
--   bellglass report traces/ -o calls.csv
--   python3 -c 'import duckdb; print(duckdb.sql(open("calls.sql").read() + "FROM tools"))'

-- Nothing is left to DuckDB's guess, which would take a column of tools named 1 and 2 for numbers.
CREATE OR REPLACE VIEW report AS
SELECT * REPLACE (
    "time"::TIMESTAMP AS "time",
    elapsedMs::DOUBLE AS elapsedMs,
    refusedEffects::BIGINT AS refusedEffects,
    seq::BIGINT AS seq
)
FROM read_csv('calls.csv', header = true, all_varchar = true, delim = ',', quote = '"', escape = '"');

-- A row without a seq stands for a trace that could not be read.
CREATE OR REPLACE VIEW calls AS FROM report WHERE seq IS NOT NULL;

-- Look here first: the other views lack some or all of these traces' calls.
CREATE OR REPLACE VIEW doubtful_traces AS
SELECT trace, integrity, count(seq) AS calls, min(reason) FILTER (seq IS NULL) AS reason
FROM report
WHERE integrity <> 'intact'
GROUP BY ALL
ORDER BY trace;

-- How each tool fares. The times are those of calls that the server answered.
CREATE OR REPLACE VIEW tools AS
SELECT server, tool,
    count(*) AS calls,
    count(*) FILTER (outcome = 'ok') AS ok,
    count(*) FILTER (outcome = 'denied') AS denied,
    count(*) FILTER (outcome NOT IN ('ok', 'denied')) AS failed,
    quantile_disc(elapsedMs, 0.5) FILTER (outcome IN ('ok', 'error')) AS median_ms,
    quantile_disc(elapsedMs, 0.95) FILTER (outcome IN ('ok', 'error')) AS p95_ms
FROM calls
GROUP BY ALL
ORDER BY calls DESC, server, tool;

-- Calls that the policy denied, and those in which the server tried what it may not do.
CREATE OR REPLACE VIEW refusals AS
SELECT "time", "user", server, tool, reason, refusedEffects, effects, trace, seq
FROM calls
WHERE outcome = 'denied' OR refusedEffects > 0
ORDER BY "time", trace, seq;

-- Findings by rule and tool, the gravest first. The CSV has none from outside a call.
CREATE OR REPLACE VIEW findings AS
WITH each_finding AS (
    SELECT *, split_part(finding, ' ', 1) AS severity, split_part(finding, ' ', 2) AS rule
    FROM (SELECT *, unnest(string_split(findings, ' | ')) AS finding FROM calls)
)
SELECT severity, rule, server, tool,
    count(*) AS findings,
    count(DISTINCT trace) AS traces,
    max("time") AS last_seen
FROM each_finding
GROUP BY severity, rule, server, tool
ORDER BY list_position(['critical', 'high', 'medium', 'low', 'info'], severity), rule, server, tool;

-- Who used what, by day in UTC. An imported call has no day.
CREATE OR REPLACE VIEW daily_use AS
SELECT "time"::DATE AS day, "user", server, count(*) AS calls, count(DISTINCT trace) AS traces
FROM calls
GROUP BY ALL
ORDER BY ALL;
