CREATE TABLE "open_calls" (
	"call_id" text PRIMARY KEY NOT NULL,
	"hosts" jsonb NOT NULL,
	"busy_until" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "transcripts" (
	"call_id" text NOT NULL,
	"part" text NOT NULL,
	"sealed" "bytea" NOT NULL,
	"begun_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "transcripts_call_id_part_pk" PRIMARY KEY("call_id","part")
);
--> statement-breakpoint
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
CREATE TABLE "ssh_authority" (
	"generation" integer PRIMARY KEY NOT NULL,
	"sealed" "bytea" NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "note_revisions" (
	"note_id" uuid NOT NULL,
	"revision" integer NOT NULL,
	"author" text NOT NULL,
	"updated_at" timestamp (3) with time zone NOT NULL,
	"sealed" "bytea" NOT NULL,
	CONSTRAINT "note_revisions_note_id_revision_pk" PRIMARY KEY("note_id","revision")
);
--> statement-breakpoint
CREATE TABLE "note_shelves" (
	"key" text PRIMARY KEY NOT NULL,
	"member_id" uuid,
	"version" bigint NOT NULL,
	"held" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "notes" (
	"id" uuid PRIMARY KEY NOT NULL,
	"shelf" text NOT NULL,
	"title_key" text,
	"revision" integer NOT NULL,
	"bytes" integer NOT NULL,
	"kept_bytes" integer NOT NULL,
	"created_at" timestamp (3) with time zone NOT NULL,
	"expires_at" timestamp (3) with time zone,
	CONSTRAINT "notes_by_title" UNIQUE("shelf","title_key")
);
--> statement-breakpoint
CREATE TABLE "sent_forms" (
	"key" text PRIMARY KEY NOT NULL,
	"answer" "bytea",
	"sent_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "approvals" ADD COLUMN "as_rule" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "kept_results" ADD COLUMN "chunk_bytes" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "job_output" ADD COLUMN "read" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "sealed_spool" "bytea";--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "collected" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "holder" uuid;--> statement-breakpoint
ALTER TABLE "jobs" ADD COLUMN "away" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "oauth" ADD COLUMN "last_used_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "connections" ADD COLUMN "via" text;--> statement-breakpoint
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
ALTER TABLE "switches" ADD COLUMN "ask_shared_notes" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "keep_output_days" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "paused_at" timestamp (3) with time zone;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "paused_by" text;--> statement-breakpoint
ALTER TABLE "switches" ADD COLUMN "pause_stops_jobs" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "browser_sign_ins" ADD CONSTRAINT "browser_sign_ins_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "kept_chunks" ADD CONSTRAINT "kept_chunks_kept_id_kept_results_id_fk" FOREIGN KEY ("kept_id") REFERENCES "public"."kept_results"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "note_revisions" ADD CONSTRAINT "note_revisions_note_id_notes_id_fk" FOREIGN KEY ("note_id") REFERENCES "public"."notes"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "note_shelves" ADD CONSTRAINT "note_shelves_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "notes" ADD CONSTRAINT "notes_shelf_note_shelves_key_fk" FOREIGN KEY ("shelf") REFERENCES "public"."note_shelves"("key") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "transcripts_by_expiry" ON "transcripts" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "jobs_running" ON "jobs" USING btree ("seen_at") WHERE "jobs"."ending" is null;--> statement-breakpoint
CREATE INDEX "hosts_by_bastion" ON "hosts" USING btree ("via");--> statement-breakpoint
CREATE INDEX "rules_by_host" ON "rules" USING btree (("target"->>'host'));