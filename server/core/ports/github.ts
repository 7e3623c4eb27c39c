export type GithubErrorCode = never;
export type GithubPlan = never;
export type GithubPort = never;
