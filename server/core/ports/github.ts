export const SEARCH_TYPES = ['prs', 'commits', 'issues'] as const;
export const SEARCH_STATES = ['open', 'closed', 'merged'] as const;

export interface Search {
  type: (typeof SEARCH_TYPES)[number];
  /** `owner/name`, or the name alone beside `org`. */
  repo?: string;
  org?: string;
  author?: string;
  state?: (typeof SEARCH_STATES)[number];
  query?: string;
  /** Both bounds are inclusive, and are days or instants in UTC. */
  created_after?: string;
  created_before?: string;
  page: number;
  per_page: number;
}

export type Hit = { url: string; repo: string; author: string | null } & (
  | { number: number; title: string; state: string; draft: boolean; merged: boolean; created_at: string }
  | { sha: string; message: string; date: string }
);

export interface Hits {
  total: number;
  incomplete: boolean;
  items: Hit[];
  /** Says so when GitHub will not show every hit, or the query looks like its syntax. */
  note?: string;
}

export type GithubPlan = { search: Search };

export interface GithubPort {
  search(search: Search): Promise<Hits>;
}

/** Locks that hold across replicas, and end by themselves should their holder die. */
export interface Leases {
  /** False while another holder has the key. */
  take(key: string, holder: string, ms: number): Promise<boolean>;
  release(key: string, holder: string, afterMs: number): Promise<void>;
}
