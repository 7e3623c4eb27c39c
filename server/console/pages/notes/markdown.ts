import type MarkdownIt from 'markdown-it';

/** Rendering holds the main thread, so a longer note is shown as text. */
export const MAX_RENDERED_CHARS = 100_000;

let renderer: Promise<InstanceType<typeof MarkdownIt>> | undefined;

/** HTML in a note stays text, no image is loaded, and a link leads only to the web or to an email address. */
export async function renderMarkdown(text: string): Promise<string> {
  renderer ??= import('markdown-it').then(({ default: Markdown }) => {
    const markdown = new Markdown({ html: false }).disable('image');
    markdown.validateLink = (url) => /^(?:https?:\/\/|mailto:)/i.test(url);
    return markdown;
  });
  return (await renderer).render(text);
}
