import { Dialog } from './document.js';

/** A whole page that says what went wrong. */
export async function problemPage(title: string, message: string, hint?: string): Promise<string> {
  const page = await (
    <Dialog title={title}>
      <p>{message.replace(/\.?$/, '.')}</p>
      {hint && <p class="muted">{hint}</p>}
      <p>
        <a href="/">Go to the console</a>
      </p>
    </Dialog>
  );
  return page.toString();
}
