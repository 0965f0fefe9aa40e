-- Every change is one call of a function, and so one statement. A server that is paused therefore
-- never holds a transaction open, and a pooler may give each call another connection.

CREATE SCHEMA IF NOT EXISTS engram;

-- The one row on which all commits queue, so that their positions follow the order of commit.
CREATE TABLE engram.head (
    is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
    instance text NOT NULL,
    schema_version integer NOT NULL,
    position bigint NOT NULL,
    commit_id text NOT NULL
);

-- The latest commits. A copy whose commit is not among them has fallen far behind, or has seen
-- commits that a restored backup lacks.
CREATE TABLE engram.commits (
    position bigint PRIMARY KEY,
    id text NOT NULL UNIQUE
);

-- The present files, each with the position of its last change. A ledger has a further row for
-- each append, which starts at the byte `start`. A deleted file keeps a row with no content.
CREATE TABLE engram.files (
    path text COLLATE "C" NOT NULL,
    start bigint NOT NULL,
    position bigint NOT NULL,
    modified timestamptz NOT NULL,
    content bytea,
    PRIMARY KEY (path, start)
);
CREATE INDEX files_in_order ON engram.files (position, path, start);

-- `number` is the fence: it rises with each new holder.
CREATE TABLE engram.leases (
    name text COLLATE "C" PRIMARY KEY,
    holder text NOT NULL,
    number bigint NOT NULL,
    expires timestamptz NOT NULL
);

CREATE TABLE engram.notices (
    key text COLLATE "C" PRIMARY KEY,
    value bytea NOT NULL,
    expires timestamptz NOT NULL
);
CREATE INDEX notices_by_expiry ON engram.notices (expires);

CREATE TABLE engram.vectors (
    key bytea PRIMARY KEY,
    vector bytea NOT NULL,
    made timestamptz NOT NULL DEFAULT now()
);

INSERT INTO engram.head (instance, schema_version, position, commit_id)
VALUES (replace(gen_random_uuid()::text, '-', ''), 0, 0, '');
INSERT INTO engram.commits VALUES (0, '');

-- Returns the head, and with it the next rows of files after a cursor. Being STABLE, it reads all
-- of that from one snapshot.
CREATE FUNCTION engram.changes(
    seen_commit text, after_position bigint, after_path text, after_start bigint, most integer
) RETURNS TABLE (
    schema_version integer, head_position bigint, head_commit text, knows_seen boolean,
    row_position bigint, path text, start bigint, modified timestamptz, content bytea
) LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off
  SET jit = off AS $$
BEGIN
    SELECT head.schema_version, head.position, head.commit_id
    INTO schema_version, head_position, head_commit FROM engram.head;
    knows_seen := head_commit = seen_commit;
    IF NOT knows_seen THEN
        knows_seen := seen_commit = '' OR EXISTS (SELECT FROM engram.commits WHERE id = seen_commit);
    END IF;
    RETURN NEXT;
    IF knows_seen AND head_commit <> seen_commit THEN
        RETURN QUERY
        SELECT schema_version, head_position, head_commit, knows_seen,
            files.position, files.path, files.start, files.modified, files.content
        FROM engram.files
        WHERE (files.position, files.path, files.start) > (after_position, after_path, after_start)
        ORDER BY files.position, files.path, files.start
        LIMIT most;
    END IF;
END $$;

-- Saves all of the writes or none. Calling it again with the same id saves nothing twice.
CREATE FUNCTION engram.commit(
    new_id text, seen_commit text,
    paths text[], contents bytea[], are_appends boolean[], times timestamptz[],
    lease_names text[], lease_holders text[], lease_numbers bigint[],
    OUT outcome text, OUT conflicting_path text
) LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    kept_commits CONSTANT bigint := 100000;
    new_position bigint;
    seen_position bigint;
    next_start bigint;
    item record;
BEGIN
    SELECT position + 1 INTO new_position FROM engram.head FOR UPDATE;
    outcome := 'saved';
    IF EXISTS (SELECT FROM engram.commits WHERE id = new_id) THEN
        RETURN;
    END IF;

    -- Whoever takes one of these leases over must wait for this transaction, and then sees it.
    FOR item IN SELECT * FROM unnest(lease_names, lease_holders, lease_numbers)
        AS fence (name, holder, number)
    LOOP
        PERFORM FROM engram.leases
        WHERE (name, holder, number) = (item.name, item.holder, item.number) FOR SHARE;
        IF NOT FOUND THEN
            outcome := 'fenced';
            RETURN;
        END IF;
    END LOOP;

    SELECT position INTO seen_position FROM engram.commits WHERE id = seen_commit;
    FOR item IN SELECT * FROM unnest(paths, are_appends) AS write (path, is_append)
        WHERE NOT is_append
    LOOP
        IF seen_position IS NULL OR seen_position < (
            SELECT position FROM engram.files WHERE path = item.path ORDER BY start DESC LIMIT 1
        ) THEN
            outcome := 'conflict';
            conflicting_path := item.path;
            RETURN;
        END IF;
    END LOOP;

    FOR item IN SELECT * FROM unnest(paths, contents, are_appends, times)
        AS write (path, content, is_append, modified)
    LOOP
        next_start := NULL;
        IF item.is_append THEN
            SELECT start + length(content) INTO next_start FROM engram.files
            WHERE path = item.path ORDER BY start DESC LIMIT 1;
        END IF;
        next_start := coalesce(next_start, 0);
        IF next_start = 0 THEN
            DELETE FROM engram.files WHERE path = item.path;
        END IF;
        INSERT INTO engram.files
        VALUES (item.path, next_start, new_position, item.modified, item.content);
    END LOOP;

    INSERT INTO engram.commits VALUES (new_position, new_id);
    DELETE FROM engram.commits WHERE position = new_position - kept_commits;
    UPDATE engram.head SET position = new_position, commit_id = new_id;
END $$;

-- Returns the fence of the new holder, or NULL if the lease is taken.
--
-- It does not wait for the disk. If a crash forgets the lease, the holder's fence matches no row,
-- and a commit that it did make has carried the lease to the disk with it.
CREATE FUNCTION engram.take_lease(wanted text, new_holder text, seconds double precision)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    fence bigint;
BEGIN
    IF EXISTS (SELECT FROM engram.leases WHERE name = wanted AND expires > clock_timestamp()) THEN
        RETURN NULL;
    END IF;
    SET LOCAL synchronous_commit = off;
    INSERT INTO engram.leases AS lease
    VALUES (wanted, new_holder, 1, clock_timestamp() + make_interval(secs => seconds))
    ON CONFLICT (name) DO UPDATE
    SET holder = excluded.holder, number = lease.number + 1, expires = excluded.expires
    WHERE lease.expires <= clock_timestamp()
    RETURNING number INTO fence;
    RETURN fence;
END $$;

-- Lets a lease last for `seconds` more, or with 0 gives it up. Returns whether it was still held.
CREATE FUNCTION engram.extend_lease(
    held text, present_holder text, fence bigint, seconds double precision
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    SET LOCAL synchronous_commit = off;
    UPDATE engram.leases
    SET expires = clock_timestamp() + make_interval(secs => seconds),
        holder = CASE WHEN seconds > 0 THEN holder ELSE '' END
    WHERE (name, holder, number) = (held, present_holder, fence);
    RETURN FOUND;
END $$;
