-- Results that were kept whole cannot be read as chunks. None had more than an hour left.
DELETE FROM "kept_results";--> statement-breakpoint
-- Sealed bytes do not compress, so Postgres need not try.
ALTER TABLE "kept_chunks" ALTER COLUMN "sealed" SET STORAGE EXTERNAL;
