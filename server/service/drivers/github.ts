import type { Drivers } from '../../core/ports/index.js';
import { createGithubDriver } from '../../reach/github/driver.js';
import type { HttpClient } from '../../reach/http/client.js';
import type { Services } from '../services.js';

export function setUpGithub({ config, publicUrl }: Services, client: HttpClient): Drivers['github'] {
  return createGithubDriver({ apiUrl: config.GITHUB_API_URL, client, publicUrl });
}
