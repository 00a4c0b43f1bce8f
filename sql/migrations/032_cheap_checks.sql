-- For IN with three values or more, SQLite builds a table each time that a statement runs, which
-- cost more than the write that it guarded. These checks mean what they did, so no row is touched.
PRAGMA writable_schema = ON;

UPDATE sqlite_master SET sql = replace(sql,
    'state IN (''waiting'', ''reserved'', ''spending'')',
    'state = ''spending'' OR state = ''waiting'' OR state = ''reserved''')
WHERE name = 'holds';

UPDATE sqlite_master SET sql = replace(sql,
    'state IN (''queued'', ''running'', ''waiting'')',
    'state = ''queued'' OR state = ''running'' OR state = ''waiting''')
WHERE name = 'live';

UPDATE sqlite_master SET sql = replace(sql,
    'period IN (''never'', ''daily'', ''monthly'')',
    'period = ''never'' OR period = ''daily'' OR period = ''monthly''')
WHERE name = 'accounts';

UPDATE sqlite_master SET sql = replace(sql,
    'outcome IN (''completed'', ''failed'', ''cancelled'', ''budget_exceeded'')',
    'outcome = ''completed'' OR outcome = ''failed'' OR outcome = ''cancelled'''
    || ' OR outcome = ''budget_exceeded''')
WHERE name = 'runs';

PRAGMA writable_schema = RESET;
