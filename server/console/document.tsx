import { raw } from 'hono/html';
import type { Child, FC } from 'hono/jsx';
import { WithProblems } from './forms/form.js';

export const Logo: FC = () => (
  <span class="logo">
    <img src="/icon.svg" alt="" width="26" height="26" />
    Reacher
  </span>
);

export const Document: FC<{ title: string; children: Child }> = ({ title, children }) => (
  <>
    {raw('<!doctype html>')}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${title} · Reacher`}</title>
        <link rel="icon" href="/icon.svg" />
        <link rel="stylesheet" href="/style.css" />
      </head>
      <body>{children}</body>
    </html>
  </>
);

/** One card in the middle of the window, for the pages outside the console's navigation. */
export const Dialog: FC<{ title: string; children: Child }> = ({ title, children }) => (
  <Document title={title}>
    <main class="dialog">
      <Logo />
      <div class="card">
        <h1>{title}</h1>
        <WithProblems>{children}</WithProblems>
      </div>
    </main>
  </Document>
);
