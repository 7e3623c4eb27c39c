import TurndownService from 'turndown';

const UNREAD = new Set(['SCRIPT', 'STYLE', 'NOSCRIPT', 'TEMPLATE', 'IFRAME', 'SVG']);

/** What a reader sees of a page: no scripts, styles or inline image data. */
export function toMarkdown(html: string): string {
  const service = new TurndownService({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' });
  service.addRule('unread', { filter: (node) => UNREAD.has(node.nodeName.toUpperCase()), replacement: () => '' });
  service.addRule('inlineImage', {
    filter: (node) => node.nodeName === 'IMG' && /^\s*data:/i.test(node.getAttribute('src') ?? ''),
    replacement: (_, node) => node.getAttribute('alt') ?? '',
  });
  service.addRule('cell', {
    filter: ['th', 'td'],
    replacement: (content) => ` ${content.trim().replaceAll('|', '\\|').replace(/\n+/g, ' ')} |`,
  });
  service.addRule('row', {
    filter: 'tr',
    replacement(content, node) {
      const isFirst = !node.previousElementSibling && !node.parentElement?.previousElementSibling?.querySelector('tr');
      return `\n|${content}\n${isFirst ? `|${' --- |'.repeat(node.children.length)}\n` : ''}`;
    },
  });
  service.addRule('rows', { filter: ['thead', 'tbody', 'tfoot'], replacement: (content) => content });
  return service.turndown(html);
}
