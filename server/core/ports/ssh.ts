import type { Driver } from './driver.js';

export type SshErrorCode = never;
export type SshPlan = never;
export type SshPort = never;
export type SshDriver = Driver<SshPlan, SshPort>;
