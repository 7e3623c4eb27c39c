import { type ErrorCode, loggable, ReacherError } from '../../core/errors.js';
import type { Outside } from './outside.js';
import type { Done, Task } from './task.js';

/** An error loses its class on the way between threads, so it travels as data. */
export type Answer<Value> =
  | { value: Value }
  | { failure: { code: ErrorCode; message: string; hint?: string; fields?: Record<string, unknown> } }
  | { crash: string };

export interface Question {
  name: keyof Outside;
  args: unknown[];
}

/** The main thread sends a task, and then an answer to each question that the task asks, under the question's number. */
export type ToWorker = { task: Task } | { number: number; answer: Answer<never> };
export type FromWorker = ({ number: number } & Question) | { done: Answer<Done> };

export async function answerOf<Value>(work: () => Promise<Value>): Promise<Answer<Value>> {
  try {
    return { value: await work() };
  } catch (error) {
    if (error instanceof RangeError) {
      return { failure: { code: 'too_large', message: 'The reply is too large or nests too deeply to convert' } };
    }
    if (!(error instanceof ReacherError)) return { crash: loggable(error) };
    const { code, message, hint, fields } = error;
    return { failure: { code, message, hint, fields } };
  }
}

export function opened<Value>(answer: Answer<Value>): Value {
  if ('value' in answer) return answer.value;
  if ('crash' in answer) throw new Error(answer.crash);
  throw new ReacherError(answer.failure.code, answer.failure.message, answer.failure);
}
