import type { FC } from 'hono/jsx';
import { z } from 'zod';
import { Exact, Facts } from './display.js';

const filesSchema = z.array(z.object({ name: z.string(), source: z.string(), size: z.number(), sha256: z.string() }));

/** The files that an action sends, as its approval is bound to them. */
export const SentFiles: FC<{ files: unknown }> = ({ files = [] }) => (
  <>
    {filesSchema.parse(files).map(({ name, source, size, sha256 }) => (
      <Facts
        of={{
          'Sends the file': <Exact text={name} />,
          'Which came from': <Exact text={source} />,
          Size: `${size.toLocaleString('en')} bytes`,
          'SHA-256': <Exact text={sha256} />,
        }}
      />
    ))}
  </>
);
