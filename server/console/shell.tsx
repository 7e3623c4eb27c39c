import type { Child, FC } from 'hono/jsx';
import { useRequestContext } from 'hono/jsx-renderer';
import type { MemberEnv } from './context.js';
import { Sentence, When } from './display.js';
import { Document, Logo } from './document.js';
import { Action, Form, WithProblems } from './forms/form.js';
import { takeNotice } from './notice.js';

const WORK = {
  '/': 'Home',
  '/approvals': 'Approvals',
  '/jobs': 'Jobs',
  '/notes': 'Notes',
  '/files': 'Files',
  '/audit': 'Audit log',
};
const ACCESS = { '/access': 'What you can reach', '/credentials': 'Credentials', '/clients': 'Clients and tokens' };
const TEAM = { '/members': 'Members', '/connections': 'Connections', '/hosts': 'Hosts', '/rules': 'Rules' };

const Links: FC<{ title: string; links: Record<string, string>; path: string }> = ({ title, links, path }) => (
  <div class="links">
    <span>{title}</span>
    {Object.entries(links).map(([href, label]) => (
      <a href={href} aria-current={`${path}/`.startsWith(`${href}/`) || path === href ? 'page' : undefined}>
        {label}
      </a>
    ))}
  </div>
);

const Navigation: FC = () => {
  const {
    req,
    var: { member },
  } = useRequestContext<MemberEnv>();
  return (
    <nav aria-label="Console">
      <Links title="Work" links={WORK} path={req.path} />
      <Links title="Your access" links={ACCESS} path={req.path} />
      {member.role === 'admin' && <Links title="Team" links={TEAM} path={req.path} />}
      <div class="links who">
        <span>{member.email}</span>
        <a href="/account" aria-current={req.path.startsWith('/account') ? 'page' : undefined}>
          Account
        </a>
        <Form action="/signout">
          <button type="submit">Sign out</button>
        </Form>
      </div>
    </nav>
  );
};

const PauseBanner: FC = () => {
  const { pause, member } = useRequestContext<MemberEnv>().var;
  return pause.paused ? (
    <div class="notice bad row" role="status">
      <p>
        <strong>Reacher is paused.</strong> Every call is refused. Paused by {pause.by} at <When at={pause.at} />.
      </p>
      {member.role === 'admin' && <Action to="/resume">Resume</Action>}
    </div>
  ) : null;
};

interface PageProps {
  title: string;
  /** One sentence under the title. */
  lead?: Child;
  /** Shortcuts, by label, to the forms that a long list pushes down the page. */
  links?: Record<string, string>;
  children: Child;
}

/** A page of the console, with its navigation. */
export const Page: FC<PageProps> = ({ title, lead, links, children }) => {
  const c = useRequestContext();
  const [notice, warning] = [takeNotice(c, 'notice'), takeNotice(c, 'warning')];
  return (
    <Document title={title}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <div class="shell">
        <header>
          <Logo />
          <div class="wide">
            <Navigation />
          </div>
          <details class="narrow">
            <summary>Menu</summary>
            <Navigation />
          </details>
        </header>
        <main id="main">
          <PauseBanner />
          <div class="heading">
            <h1>{title}</h1>
            {lead && <p class="muted">{lead}</p>}
          </div>
          {links && (
            <div class="row">
              {Object.entries(links).map(([label, href]) => (
                <a class="button quiet" href={href}>
                  {label}
                </a>
              ))}
            </div>
          )}
          {notice && (
            <p class="notice good" role="status">
              <Sentence text={notice} />
            </p>
          )}
          {warning && (
            <p class="notice" role="alert">
              <Sentence text={warning} />
            </p>
          )}
          <WithProblems>{children}</WithProblems>
        </main>
      </div>
    </Document>
  );
};

export const Card: FC<{ title?: string; help?: Child; id?: string; children?: Child }> = ({
  title,
  help,
  id,
  children,
}) => (
  <section class="card" id={id}>
    {title && (
      <div class="heading">
        <h2>{title}</h2>
        {help && <p class="muted">{help}</p>}
      </div>
    )}
    {children}
  </section>
);
