/** The console's page on which a member adds a credential, or presses Connect. */
export function credentialPage(publicUrl: string, connection: string): string {
  return `${publicUrl}/credentials/${encodeURIComponent(connection)}`;
}

/** Where a provider sends the member back to. */
export function callbackUrl(publicUrl: string): string {
  return `${publicUrl}/connect/callback`;
}
