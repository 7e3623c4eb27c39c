import { getDocumentProxy } from 'unpdf';
import { ReacherError } from '../../../core/errors.js';

const MAX_PAGES = 2_000;

/** The text of each page under a heading. It is empty for a scan, which holds only pictures of text. */
export async function pdfToMarkdown(bytes: Buffer): Promise<string> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
  try {
    if (pdf.numPages > MAX_PAGES) throw new ReacherError('too_large', `The PDF has more than ${MAX_PAGES} pages`);
    const pages: string[] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
      if (text.trim()) pages.push(`## Page ${number}\n\n${text.trim()}`);
      page.cleanup();
    }
    return pages.join('\n\n');
  } finally {
    await pdf.loadingTask.destroy();
  }
}
