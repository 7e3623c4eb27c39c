import { Copy } from './display.js';
import { Dialog } from './document.js';

/** A whole page that says what went wrong. `unsaved` is a long text that the person would otherwise have to write again. */
export async function problemPage(title: string, message: string, unsaved?: string): Promise<string> {
  const page = await (
    <Dialog title={title}>
      <p>{message.replace(/\.?$/, '.')}</p>
      {unsaved && (
        <div class="stack">
          <h2>Your text was not saved. Copy it first</h2>
          <Copy text={unsaved} />
        </div>
      )}
      <p>
        <a href="/">Go to the console</a>
      </p>
    </Dialog>
  );
  return page.toString();
}
