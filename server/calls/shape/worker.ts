import { parentPort } from 'node:worker_threads';
import { type ErrorCode, ReacherError } from '../../core/errors.js';
import { type Input, type Output, type StepName, steps } from './steps.js';

/** An error loses its class on the way between threads, so an expected one travels as data. */
export type Answer<Name extends StepName> =
  { output: Output<Name> } | { failure: { code: ErrorCode; message: string; hint?: string } };

async function answer<Name extends StepName>(name: Name, input: Input<Name>): Promise<Answer<Name>> {
  try {
    return { output: await steps[name](input) };
  } catch (error) {
    if (error instanceof RangeError) {
      return { failure: { code: 'too_large', message: 'The reply is too large or nests too deeply to convert' } };
    }
    if (!(error instanceof ReacherError)) throw error;
    return { failure: { code: error.code, message: error.message, hint: error.hint } };
  }
}

parentPort?.on('message', async ({ name, input }) => parentPort?.postMessage(await answer(name, input)));
