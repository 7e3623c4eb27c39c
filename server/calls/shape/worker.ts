import { parentPort, workerData } from 'node:worker_threads';
import { limitThread } from '../budget/thread-limit.js';
import { type Answer, answerOf, type FromWorker, opened, type ToWorker } from './messages.js';
import type { Outside } from './outside.js';
import { runTask } from './task.js';

const watched = limitThread(workerData);
const unanswered = new Map<number, (answer: Answer<never>) => void>();
let questions = 0;

const post = (message: FromWorker): void => parentPort?.postMessage(message);

function asking(name: keyof Outside): (...args: unknown[]) => Promise<never> {
  return (...args) =>
    new Promise<Answer<never>>((resolve) => {
      unanswered.set(++questions, resolve);
      post({ number: questions, name, args });
    }).then(opened);
}

const outside: Outside = {
  scrubHead: asking('scrubHead'),
  scrubJson: asking('scrubJson'),
  holdsSecret: asking('holdsSecret'),
  redacted: asking('redacted'),
  chunk: asking('chunk'),
  keepSource: asking('keepSource'),
  keepIndex: asking('keepIndex'),
  save: asking('save'),
};

parentPort?.on('message', async (message: ToWorker) => {
  if ('task' in message) return post({ done: await answerOf(() => watched(() => runTask(message.task, outside))) });
  unanswered.get(message.number)?.(message.answer);
  unanswered.delete(message.number);
});
