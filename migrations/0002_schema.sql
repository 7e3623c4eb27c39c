CREATE TABLE "browser_sign_ins" (
	"member_id" uuid NOT NULL,
	"session" text NOT NULL,
	"place" text NOT NULL,
	"sealed" "bytea" NOT NULL,
	"used_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "browser_sign_ins_member_id_session_place_pk" PRIMARY KEY("member_id","session","place")
);
--> statement-breakpoint
CREATE TABLE "kept_chunks" (
	"kept_id" text NOT NULL,
	"position" integer NOT NULL,
	"sealed" "bytea" NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "kept_chunks_kept_id_position_pk" PRIMARY KEY("kept_id","position")
);
--> statement-breakpoint
ALTER TABLE "approvals" ADD COLUMN "as_rule" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "kept_results" ADD COLUMN "chunk_bytes" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "sealed_spool" "bytea";--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "collected" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "holder" uuid;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "away" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "description" text;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "openapi" text;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "graphql" text;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "reads" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "writes" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "hosts" ADD COLUMN "via" text;--> statement-breakpoint
ALTER TABLE "hosts" ADD COLUMN "description" text;--> statement-breakpoint
ALTER TABLE "hosts" ADD COLUMN "legacy_algorithms" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "ends_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "made_by" text;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "answers_only" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "rules" ADD COLUMN "approval_id" uuid;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "paused_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "paused_by" text;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "pause_stops_jobs" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "browser_sign_ins" ADD CONSTRAINT "browser_sign_ins_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "kept_chunks" ADD CONSTRAINT "kept_chunks_kept_id_kept_results_id_fk" FOREIGN KEY ("kept_id") REFERENCES "public"."kept_results"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "jobs_running" ON "jobs" USING btree ("seen_at") WHERE "jobs"."ending" is null;--> statement-breakpoint
CREATE INDEX "rules_by_target" ON "rules" USING hash ("target");--> statement-breakpoint
CREATE INDEX "rules_by_host" ON "rules" USING btree (("target"->>'host'));