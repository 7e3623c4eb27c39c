CREATE TABLE "approvals" (
	"id" uuid PRIMARY KEY NOT NULL,
	"member_id" uuid NOT NULL,
	"fingerprint" text NOT NULL,
	"call_id" text NOT NULL,
	"client" text NOT NULL,
	"tool" text NOT NULL,
	"target" text NOT NULL,
	"reason" text NOT NULL,
	"admin_approval" boolean NOT NULL,
	"sealed_summary" "bytea" NOT NULL,
	"sealed_request" "bytea" NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"decided_by" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "audit" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"chain" text NOT NULL,
	"seq" bigint NOT NULL,
	"at" timestamp (3) with time zone NOT NULL,
	"kind" text NOT NULL,
	"action" text NOT NULL,
	"call_id" text,
	"member" text,
	"client" text,
	"target" text,
	"tags" text,
	"verdict" text,
	"rule" text,
	"outcome" text,
	"duration_ms" integer,
	"detail" text,
	"words" text,
	"hash" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "audit_unfinished" (
	"id" bigint PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "browser_letters" (
	"id" uuid PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"member_id" uuid NOT NULL,
	"request" "bytea" NOT NULL,
	"reply" "bytea",
	"posted_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"taken_until" timestamp (3) with time zone,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "browser_sessions" (
	"member_id" uuid NOT NULL,
	"name" text NOT NULL,
	"holder" uuid NOT NULL,
	"held_until" timestamp (3) with time zone NOT NULL,
	"origin" text,
	"ended" text,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "browser_sessions_member_id_name_pk" PRIMARY KEY("member_id","name")
);
--> statement-breakpoint
CREATE TABLE "connect_attempts" (
	"member_id" uuid NOT NULL,
	"connection" text NOT NULL,
	"destination" text NOT NULL,
	"state_hash" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "connect_attempts_member_id_connection_pk" PRIMARY KEY("member_id","connection")
);
--> statement-breakpoint
CREATE TABLE "renewal_leases" (
	"credential" text PRIMARY KEY NOT NULL,
	"holder" uuid NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "kept_results" (
	"id" text PRIMARY KEY NOT NULL,
	"member_id" uuid NOT NULL,
	"sealed" "bytea" NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "keys" (
	"name" text PRIMARY KEY NOT NULL,
	"wrapped" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "limits" (
	"name" text NOT NULL,
	"key" text NOT NULL,
	"taken" bigint NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "limits_name_key_pk" PRIMARY KEY("name","key")
);
--> statement-breakpoint
CREATE TABLE "host_keys" (
	"via" text NOT NULL,
	"name" text NOT NULL,
	"key" jsonb NOT NULL,
	"offered" jsonb,
	"pinned_by" text NOT NULL,
	"pinned_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "host_keys_via_name_pk" PRIMARY KEY("via","name")
);
--> statement-breakpoint
CREATE TABLE "job_output" (
	"job_id" text NOT NULL,
	"stream" text NOT NULL,
	"start" bigint NOT NULL,
	"size" integer NOT NULL,
	"sealed" "bytea" NOT NULL,
	CONSTRAINT "job_output_job_id_stream_start_pk" PRIMARY KEY("job_id","stream","start")
);
--> statement-breakpoint
CREATE TABLE "jobs" (
	"id" text PRIMARY KEY NOT NULL,
	"member_id" uuid NOT NULL,
	"call_id" uuid NOT NULL,
	"hostname" text NOT NULL,
	"login" text NOT NULL,
	"shell" text NOT NULL,
	"sealed_command" "bytea" NOT NULL,
	"ending" jsonb,
	"stop_requested" boolean DEFAULT false NOT NULL,
	"started_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"seen_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "note_leases" (
	"key" text PRIMARY KEY NOT NULL,
	"holder" text NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "oauth" (
	"kind" text NOT NULL,
	"hash" text NOT NULL,
	"sealed" "bytea" NOT NULL,
	"grant_hash" text,
	"member_id" uuid,
	"client" text,
	"stranger" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"consumed_at" timestamp (3) with time zone,
	"expires_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "oauth_kind_hash_pk" PRIMARY KEY("kind","hash")
);
--> statement-breakpoint
CREATE TABLE "identities" (
	"issuer" text NOT NULL,
	"subject" text NOT NULL,
	"member_id" uuid NOT NULL,
	"groups" text[] NOT NULL,
	"claimed_at" timestamp (3) with time zone NOT NULL,
	CONSTRAINT "identities_issuer_subject_pk" PRIMARY KEY("issuer","subject"),
	CONSTRAINT "identities_by_member" UNIQUE("member_id","issuer")
);
--> statement-breakpoint
CREATE TABLE "second_factors" (
	"member_id" uuid PRIMARY KEY NOT NULL,
	"sealed" "bytea" NOT NULL,
	"last_step" integer NOT NULL,
	"recovery_hashes" text[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "connections" (
	"name" text PRIMARY KEY NOT NULL,
	"origin" text NOT NULL,
	"path_prefix" text NOT NULL,
	"auth" jsonb NOT NULL,
	"headers" jsonb NOT NULL,
	"private" boolean NOT NULL,
	"preset" text,
	"member_id" uuid
);
--> statement-breakpoint
CREATE TABLE "credentials" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"member_id" uuid,
	"kind" text NOT NULL,
	"name" text NOT NULL,
	"destination" text NOT NULL,
	"sealed" "bytea" NOT NULL,
	"updated_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "credentials_by_member" UNIQUE NULLS NOT DISTINCT("member_id","kind","name")
);
--> statement-breakpoint
CREATE TABLE "groups" (
	"name" text PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "hosts" (
	"name" text PRIMARY KEY NOT NULL,
	"address" text NOT NULL,
	"port" integer NOT NULL,
	"login" text,
	"os" text NOT NULL,
	"tags" text[] NOT NULL
);
--> statement-breakpoint
CREATE TABLE "members" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"email" text NOT NULL,
	"role" text NOT NULL,
	"owner" boolean DEFAULT false NOT NULL,
	"password_hash" text,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"joined_at" timestamp (3) with time zone,
	"disabled_at" timestamp (3) with time zone,
	CONSTRAINT "members_email_unique" UNIQUE("email")
);
--> statement-breakpoint
CREATE TABLE "memberships" (
	"member_id" uuid NOT NULL,
	"group_name" text NOT NULL,
	CONSTRAINT "memberships_member_id_group_name_pk" PRIMARY KEY("member_id","group_name")
);
--> statement-breakpoint
CREATE TABLE "revision" (
	"value" bigint PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "rules" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"effect" text NOT NULL,
	"member_id" uuid,
	"group_name" text,
	"target" jsonb NOT NULL,
	"admin_approval" boolean NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "switches" (
	"id" integer PRIMARY KEY DEFAULT 1 NOT NULL,
	"own_connections" boolean DEFAULT false NOT NULL,
	"require_totp" boolean DEFAULT false NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tokens" (
	"id" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL,
	"member_id" uuid NOT NULL,
	"kind" text NOT NULL,
	"hash" text NOT NULL,
	"name" text NOT NULL,
	"created_by" text NOT NULL,
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"expires_at" timestamp (3) with time zone NOT NULL,
	"last_used_at" timestamp (3) with time zone,
	CONSTRAINT "tokens_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
ALTER TABLE "approvals" ADD CONSTRAINT "approvals_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "browser_letters" ADD CONSTRAINT "browser_letters_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "browser_sessions" ADD CONSTRAINT "browser_sessions_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "connect_attempts" ADD CONSTRAINT "connect_attempts_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "kept_results" ADD CONSTRAINT "kept_results_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "job_output" ADD CONSTRAINT "job_output_job_id_jobs_id_fk" FOREIGN KEY ("job_id") REFERENCES "public"."jobs"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "jobs" ADD CONSTRAINT "jobs_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "oauth" ADD CONSTRAINT "oauth_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "identities" ADD CONSTRAINT "identities_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "second_factors" ADD CONSTRAINT "second_factors_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "connections" ADD CONSTRAINT "connections_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "credentials" ADD CONSTRAINT "credentials_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "rules" ADD CONSTRAINT "rules_group_name_groups_name_fk" FOREIGN KEY ("group_name") REFERENCES "public"."groups"("name") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tokens" ADD CONSTRAINT "tokens_member_id_members_id_fk" FOREIGN KEY ("member_id") REFERENCES "public"."members"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "approvals_by_call" ON "approvals" USING btree ("member_id","fingerprint");--> statement-breakpoint
CREATE UNIQUE INDEX "audit_by_chain" ON "audit" USING btree ("chain","seq");--> statement-breakpoint
CREATE INDEX "audit_by_call" ON "audit" USING btree ("call_id");--> statement-breakpoint
CREATE INDEX "audit_by_time" ON "audit" USING btree ("at","id");--> statement-breakpoint
CREATE INDEX "audit_by_member" ON "audit" USING btree ("member","at","id");--> statement-breakpoint
CREATE INDEX "audit_by_action" ON "audit" USING btree ("action","at","id") WHERE "audit"."kind" <> 'outcome';--> statement-breakpoint
CREATE INDEX "audit_by_kind" ON "audit" USING btree ("kind","at","id") WHERE "audit"."kind" not in ('call', 'outcome');--> statement-breakpoint
CREATE INDEX "audit_by_verdict" ON "audit" USING btree ("verdict","at","id") WHERE "audit"."verdict" <> 'allow';--> statement-breakpoint
CREATE INDEX "audit_by_outcome" ON "audit" USING btree ("outcome","at") WHERE "audit"."outcome" <> 'ok';--> statement-breakpoint
CREATE INDEX "audit_by_word" ON "audit" USING gin (string_to_array("words", ' ')) WITH (gin_pending_list_limit=256) WHERE "audit"."words" is not null;--> statement-breakpoint
CREATE INDEX "browser_letters_by_holder" ON "browser_letters" USING btree ("holder");--> statement-breakpoint
CREATE INDEX "kept_results_by_member" ON "kept_results" USING btree ("member_id");--> statement-breakpoint
CREATE INDEX "jobs_by_member" ON "jobs" USING btree ("member_id");--> statement-breakpoint
CREATE INDEX "oauth_by_grant" ON "oauth" USING btree ("grant_hash");--> statement-breakpoint
CREATE INDEX "oauth_by_member" ON "oauth" USING btree ("member_id");--> statement-breakpoint
CREATE INDEX "oauth_of_strangers" ON "oauth" USING btree ("kind") WHERE "oauth"."stranger" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "members_one_owner" ON "members" USING btree ("owner") WHERE "members"."owner";--> statement-breakpoint
CREATE INDEX "rules_by_audience" ON "rules" USING btree ("member_id","group_name");--> statement-breakpoint
CREATE INDEX "tokens_by_member" ON "tokens" USING btree ("member_id");