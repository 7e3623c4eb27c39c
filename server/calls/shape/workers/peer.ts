import { type ErrorCode, loggable, ReacherError } from '../../../core/errors.js';

/** An error loses its class on the way between processes, so it travels as data. */
type Answer =
  | { value: never }
  | { failure: { code: ErrorCode; message: string; hint?: string; fields?: Record<string, unknown> } }
  | { crash: string };

/** A question, or the answer to the question of that number. */
export type Message = { number: number } & ({ name: string; args: never[] } | { answer: Answer });

type Functions<Of> = Record<keyof Of, (...args: never[]) => Promise<unknown>>;

/** One end of a channel over which each side calls the other's functions. */
export interface Peer<Theirs extends Functions<Theirs>> {
  ask<Name extends keyof Theirs & string>(
    name: Name,
    ...args: Parameters<Theirs[Name]>
  ): Promise<Awaited<ReturnType<Theirs[Name]>>>;
  receive(message: Message): void;
  /** Fails every question that is open, and every later one. */
  end(): void;
}

export function createPeer<Theirs extends Functions<Theirs>>(
  send: (message: object) => void,
  ours: object,
): Peer<Theirs> {
  const open = new Map<number, (answer: Answer) => void>();
  const gone = { crash: 'The worker has ended' };
  let [questions, hasEnded] = [0, false];
  return {
    async ask(name, ...args) {
      const answer = await new Promise<Answer>((resolve) => {
        if (hasEnded) return resolve(gone);
        open.set(++questions, resolve);
        send({ number: questions, name, args });
      });
      if ('value' in answer) return answer.value;
      if ('crash' in answer) throw new Error(answer.crash);
      throw new ReacherError(answer.failure.code, answer.failure.message, answer.failure);
    },
    async receive({ number, ...message }) {
      if ('answer' in message) {
        open.get(number)?.(message.answer);
        open.delete(number);
      } else {
        const answer = await answerOf(() => Reflect.get(ours, message.name)(...message.args));
        if (!hasEnded) send({ number, answer });
      }
    },
    end() {
      hasEnded = true;
      for (const settle of open.values()) settle(gone);
    },
  };
}

async function answerOf(work: () => Promise<never>): Promise<Answer> {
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
