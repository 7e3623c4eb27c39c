export type GithubErrorCode = 'credential_rejected';
export type GithubPlan = never;
export type GithubPort = never;
