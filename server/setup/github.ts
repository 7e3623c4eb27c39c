import type { Drivers } from '../core/ports/index.js';
import type { HttpClient } from '../reach/http/client.js';
import { absent } from './absent.js';
import type { Services } from './services.js';

export function setUpGithub(_: Services, _client: HttpClient): Drivers['github'] {
  return absent;
}
