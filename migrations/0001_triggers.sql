INSERT INTO "revision" VALUES (1);
--> statement-breakpoint
INSERT INTO "switches" DEFAULT VALUES;
--> statement-breakpoint
CREATE FUNCTION raise_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE "revision" SET "value" = "value" + 1;
  RETURN NULL;
END $$;
--> statement-breakpoint
-- Every table that a call's access is read from. A trigger also catches a change made by hand.
DO $$
DECLARE name text;
BEGIN
  FOREACH name IN ARRAY ARRAY['members', 'memberships', 'connections', 'hosts', 'credentials', 'rules', 'switches'] LOOP
    EXECUTE format(
      'CREATE TRIGGER raise_revision BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %I EXECUTE FUNCTION raise_revision()',
      name
    );
  END LOOP;
END $$;
--> statement-breakpoint
-- An open SSH connection is used without a look at its pin for as long as the revision stands.
CREATE TRIGGER raise_revision BEFORE UPDATE OF "key", "via", "name" OR DELETE OR TRUNCATE ON "host_keys" EXECUTE FUNCTION raise_revision();
--> statement-breakpoint
CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION 'The audit log is insert-only';
END $$;
--> statement-breakpoint
CREATE TRIGGER insert_only BEFORE UPDATE OR TRUNCATE ON "audit" EXECUTE FUNCTION refuse_audit_change();
--> statement-breakpoint
-- Only rows that the latest pruning's row covers may go. Whether that row is genuine is for `reacher audit verify`.
CREATE FUNCTION check_audit_pruning() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE floors jsonb;
BEGIN
  SELECT "detail"::jsonb -> 'floors' INTO floors FROM "audit"
    WHERE "chain" = 'team' AND "kind" = 'chain' AND "action" = 'audit.prune' ORDER BY "seq" DESC LIMIT 1;
  IF EXISTS (SELECT FROM gone WHERE gone."seq" > coalesce((floors -> gone."chain" ->> 'seq')::bigint, 0)) THEN
    RAISE EXCEPTION 'The audit log is insert-only';
  END IF;
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER pruned_only AFTER DELETE ON "audit" REFERENCING OLD TABLE AS gone
  FOR EACH STATEMENT EXECUTE FUNCTION check_audit_pruning();
