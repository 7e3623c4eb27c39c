import { z } from 'zod';
import { ReacherError } from '../core/errors.js';
import { parsedBy } from '../core/input.js';
import { baseUrl, listOf, originPattern } from './kinds.js';

function parseTokenMap(text: string): Record<string, string> {
  try {
    return z
      .record(
        z.string(),
        z
          .string()
          .trim()
          .regex(/^[a-z_]\w*$/i),
      )
      .parse(JSON.parse(text));
  } catch {
    // The text is not repeated: people paste the token itself where its variable's name belongs.
    throw new ReacherError(
      'invalid_input',
      'expected JSON from host to variable name: {"api.example.com":"EXAMPLE_TOKEN"}',
    );
  }
}

export const apiSettings = {
  PROXY_ALLOWED_DOMAINS: listOf(originPattern),
  FETCH_EXTERNAL_TOKEN_MAP: z.string().transform(parsedBy(parseTokenMap)).default({}),
  GITHUB_TOKEN: z.string().optional(),
  GITHUB_API_URL: baseUrl.default('https://api.github.com'),
};
