import type { HttpDriver } from '../core/ports/http.js';
import { createHttpClient, type HttpClient } from '../reach/http/client.js';
import { createHttpDriver } from '../reach/http/driver.js';
import { createSigners } from '../reach/http/signer.js';
import type { Services } from './services.js';

export function setUpHttp({ agents, vault, ownerSecrets, publicUrl }: Services): {
  client: HttpClient;
  driver: HttpDriver;
} {
  const client = createHttpClient({ agents, findSigner: createSigners(vault, ownerSecrets), publicUrl });
  return { client, driver: createHttpDriver(client) };
}
