/** Which pages may connect. */
import type { IncomingMessage } from 'node:http';

const LOCAL_HOSTNAMES = ['localhost', '127.0.0.1', '[::1]'];
/** What a browser calls a page that has no origin of its own: a file, or a sandboxed frame. */
const OPAQUE = 'null';
/** These name no application, so they are never listed alone. */
const NETWORK_SCHEME = /^(http|ws)s?:/i;

export class AllowedPages {
  private readonly listed: readonly string[];

  /** Throws if one of `origins` can match no page. */
  constructor(
    origins: readonly string[],
    private readonly siblingPorts: readonly number[],
  ) {
    this.listed = origins.map(listedOrigin);
  }

  /** Browsers always name the page; other programs name none and are not a cross-site risk. */
  allows({ headers: { origin, host } }: IncomingMessage): boolean {
    if (origin === undefined) return true;
    if (!URL.canParse(origin)) return origin === OPAQUE && this.listed.includes(OPAQUE);
    const page = new URL(origin);
    const port = Number(page.port || (page.protocol === 'https:' ? 443 : 80));
    return (
      page.host === host ||
      (page.hostname === host?.replace(/:\d+$/, '') && this.siblingPorts.includes(port)) ||
      LOCAL_HOSTNAMES.includes(page.hostname) ||
      this.listed.includes(originOf(page)) ||
      this.listed.includes(`${page.protocol}//`)
    );
  }
}

/** `URL.origin` is "null" for a scheme that is not the web's. */
function originOf({ protocol, host }: URL): string {
  return `${protocol}//${host.toLowerCase()}`;
}

function listedOrigin(given: string): string {
  if (given === OPAQUE) return given;
  const pattern = NETWORK_SCHEME.test(given) ? /^https?:\/\/[^*]+$/ : /^[^:]+:\/\/[^*]*$/;
  if (pattern.test(given) && URL.canParse(given)) return originOf(new URL(given));
  throw new TypeError(
    `"${given}" in origins is not one exact origin, such as "https://example.com", "app://game" or "null".`,
  );
}
