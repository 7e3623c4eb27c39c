import type { Driver } from './driver.js';

export type BrowserErrorCode = never;
export type BrowserPlan = never;
export type BrowserPort = never;
export type BrowserDriver = Driver<BrowserPlan, BrowserPort>;
