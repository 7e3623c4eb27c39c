import type { JSX } from 'hono/jsx/jsx-runtime';
import { useRequestContext } from 'hono/jsx-renderer';
import { Table, type TableProps } from './display.js';
import { Hidden } from './forms/form.js';

const PAGE_ROWS = 50;
const SEARCH_FROM = 12;
const MAX_WORDS = 10;

interface ListProps<Row> extends TableProps<Row> {
  /** What the rows are, in the plural. It tells apart the lists of one page, in the URL too. */
  noun: string;
  /** The path of its page. After a failed form, the request's path is the form's instead. */
  at: string;
  /** The most rows that the store gives, if it has such a limit. */
  most?: number;
  /** The text in which a row is searched. */
  words: (row: Row) => readonly (string | number | null | undefined)[];
}

const folded = (text: string): string => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
const counted = (count: number): string => count.toLocaleString('en');

/** A table that may grow long. It shows a page of the rows that hold every word of a search. */
export function List<Row>({ noun, at, most, words, rows, empty, ...table }: ListProps<Row>): JSX.Element {
  const { req } = useRequestContext();
  const id = noun.replaceAll(' ', '-');
  const [findKey, pageKey] = [`find-${id}`, `page-${id}`];
  const { [findKey]: typed = '', [pageKey]: askedPage, ...rest } = req.query();
  const others = Object.fromEntries(Object.entries(rest).filter(([name]) => /^(find|page)-/.test(name)));

  const wanted = folded(typed).split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
  const hasAll = (text: string): boolean => wanted.every((word) => text.includes(word));
  const found = wanted.length > 0 ? rows.filter((row) => hasAll(folded(words(row).join(' ')))) : rows;
  const pages = Math.ceil(found.length / PAGE_ROWS);
  const page = Math.max(1, Math.min(pages, Math.floor(Number(askedPage)) || 1));
  const [start, end] = [(page - 1) * PAGE_ROWS, Math.min(page * PAGE_ROWS, found.length)];
  const linkTo = (query: Record<string, string>): string =>
    `${at}?${new URLSearchParams({ ...others, ...query })}#${id}`;
  const turn = (to: number, label: string): JSX.Element => (
    <a class="button quiet" href={linkTo({ [findKey]: typed, [pageKey]: String(to) })}>
      {label}
    </a>
  );

  return (
    <div class="list" id={id}>
      {(rows.length >= SEARCH_FROM || wanted.length > 0) && (
        <form action={`${at}#${id}`} class="search field">
          <Hidden fields={others} />
          <input
            type="search"
            name={findKey}
            value={typed}
            aria-label={`Search the ${noun}`}
            placeholder={`Search the ${noun}`}
            autocapitalize="off"
          />
          <button type="submit" class="quiet">
            Search
          </button>
          <small>
            {wanted.length > 0 ? (
              <>
                {`${counted(found.length)} of ${counted(rows.length)} · `}
                <a href={linkTo({})}>Show all</a>
              </>
            ) : (
              `${counted(rows.length)} in all`
            )}
          </small>
        </form>
      )}
      <Table
        {...table}
        rows={found.slice(start, end)}
        empty={rows.length > 0 ? 'None has all of those words.' : empty}
      />
      {rows.length === most && (
        <p class="muted">
          Only {most} are listed: the open ones, then the newest. The <a href="/audit">audit log</a> has them all.
        </p>
      )}
      {pages > 1 && (
        <div class="row pages">
          <small>{`${counted(start + 1)} to ${counted(end)} of ${counted(found.length)}`}</small>
          {page > 1 && turn(page - 1, 'Previous')}
          {page < pages && turn(page + 1, 'Next')}
        </div>
      )}
    </div>
  );
}
