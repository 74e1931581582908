-- Simulated rows for @days days of a machine of @nodes nodes, from the second @start: in 30 days,
-- a million 64-node jobs and 5 million events. Each statement writes in order of time, as workers do.

INSERT INTO stored_jobs (cluster, scheduler, job_id, run_id, run, occurrence, user, account, queue, name,
    submit, start, end, last_seen, state, exit_code, signal, nodes, node_count, cpus, version)
WITH intDiv(@nodes, 64) AS slots, intDiv(slots * 2592, 1000) AS turn,
    @start + intDiv(number, slots) * turn + number % slots * 2 AS began, cityHash64(number) % 100 AS luck,
    began + turn - 63 + cityHash64(number, 1) % 60 AS ended
SELECT 'default', 'slurm', toString(1000000 + number), lower(hex(cityHash64(number, 2))), 1, 1,
    concat('user', toString(cityHash64(number, 3) % 500)), concat('project', toString(number % 40)), 'batch', concat('job', toString(number % 997)),
    toDateTime(began - 300), toDateTime(began), toDateTime(ended), toDateTime(ended),
    multiIf(luck < 72, 'completed', luck < 92, 'failed', luck < 96, 'timeout', 'cancelled'), luck BETWEEN 72 AND 91, 0,
    arrayMap(i -> concat('cn', toString(10000 + number % slots * 64 + i)), range(64)), 64, 4096, 1
FROM numbers(intDiv(1000000 * @days, 30)) SETTINGS max_block_size = 16384;

INSERT INTO stored_coverage (cluster, hour, node, first_seen, last_seen, log_minutes, kernel_minutes)
WITH @start + intDiv(number, @nodes) * 3600 AS began
SELECT 'default', toDateTime(began), concat('cn', toString(10000 + number % @nodes)), toDateTime(began + 60), toDateTime(began + 3300),
    bitAnd(cityHash64(number), 0x0fffffffffffffff), 2
FROM numbers(@nodes * (24 * @days + 1));

-- Scattered singly over all nodes: 3 million corrected errors, 500,000 crashes, 48,000 disk errors and 2,000 lost GPUs.
INSERT INTO stored_ras_events (cluster, ts, node, type, severity, blame, rule, device, count, message, line)
WITH number % 1775 AS kind, multiIf(
    kind < 1500, ('memory.ce', 'warning', 'node', 'edac-corrected', 'DIMM3', 'EDAC MC0: 1 CE memory read error on DIMM3 page '),
    kind < 1750, ('app.crash', 'info', 'job', 'segfault', '', 'solver[4100]: segfault at '),
    kind < 1774, ('disk.io', 'error', 'node', 'disk-io', 'sda', 'blk_update_request: I/O error, dev sda, sector '),
    ('gpu.bus', 'fatal', 'node', 'xid-off-bus', '0000:9b:00', 'NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus, pid ')) AS e
SELECT 'default', fromUnixTimestamp64Micro(toInt64(@start * 1000000 + number * intDiv(2592000000000, 3550000))),
    concat('cn', toString(10000 + cityHash64(number, 5) % @nodes)), e.1, e.2, e.3, e.4, e.5, 1, concat(e.6, toString(number)), number
FROM numbers(intDiv(3550000 * @days, 30));

-- 12,100 storms of 100 lines on one GPU.
INSERT INTO stored_ras_events (cluster, ts, node, type, severity, blame, rule, device, count, message, line)
WITH intDiv(number, 100) AS storm
SELECT 'default', fromUnixTimestamp64Micro(toInt64(@start * 1000000 + storm * intDiv(2592000000000, 12100) + number % 100 * 50000)),
    concat('cn', toString(10000 + cityHash64(storm, 7) % @nodes)), 'gpu.app', 'error', 'job', 'xid-application', '0000:3b:00', 1,
    concat('NVRM: Xid (PCI:0000:3b:00): 13, Graphics SM Warp Exception ', toString(number)), 10000000 + number
FROM numbers(intDiv(1210000 * @days, 30));

-- 60 outages of 20 minutes, each seen by 2,000 clients.
INSERT INTO stored_ras_events (cluster, ts, node, type, severity, blame, rule, device, attrs, count, recovery, message, line)
WITH intDiv(number, 4000) AS outage, number % 2 = 1 AS back
SELECT 'default', toDateTime(@start + 20000 + outage * 43200 + back * 1200 + cityHash64(number) % 30),
    concat('cn', toString(10000 + (outage * 2000 + intDiv(number % 4000, 2)) % @nodes)), 'lustre.conn', if(back, 'info', 'warning'), 'shared',
    'lustre-connection', 'work-OST0003', map('server', '10.0.0.3@o2ib'), NOT back, back,
    if(back, 'Lustre: work-OST0003: Connection restored', 'Lustre: work-OST0003: Connection to work-OST0003 was lost'), 20000000 + number
FROM numbers(8000 * @days)
