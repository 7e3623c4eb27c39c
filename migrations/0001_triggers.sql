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
