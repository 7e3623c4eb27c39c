-- Results that were kept whole cannot be read as chunks. None had more than an hour left.
DELETE FROM "kept_results";--> statement-breakpoint
-- Sealed bytes do not compress, so Postgres need not try.
ALTER TABLE "kept_chunks" ALTER COLUMN "sealed" SET STORAGE EXTERNAL;
--> statement-breakpoint
-- Once in a transaction is enough. Each update leaves a row version that the next one must step over, which would make a large apply quadratic.
CREATE OR REPLACE FUNCTION raise_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('reacher.revision_raised', true) IS DISTINCT FROM 'yes' THEN
    UPDATE "revision" SET "value" = "value" + 1;
    PERFORM set_config('reacher.revision_raised', 'yes', true);
  END IF;
  RETURN NULL;
END $$;
