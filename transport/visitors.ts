/** Who is behind a request, whether their page may connect, and how many sockets they have. */
import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import proxyAddress from 'proxy-addr';

const LOCAL_HOSTNAMES = ['localhost', '127.0.0.1', '[::1]'];

/** `proxies` is how many stand in front. Only the entries that they added to the header are believed. */
export function addressOf(request: IncomingMessage, proxies: number): string {
  return plainAddress(proxyAddress(request, (_, hop) => hop < proxies));
}

export function plainAddress(address = ''): string {
  return address.replace(/^::ffff:|%.*/g, '');
}

/** What limits are counted by. Whoever has one IPv6 address has its whole /64. */
export function networkOf(address: string): string {
  if (!isIPv6(address)) return address;
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array(Math.max(0, 8 - head.length - tail.length)).fill('0'), ...tail];
  return groups
    .slice(0, 4)
    .map((group) => Number.parseInt(group, 16))
    .join(':');
}

export function originOf(page: string): string {
  if (/^https?:\/\/[^*]+$/.test(page) && URL.canParse(page)) return new URL(page).origin;
  throw new TypeError(
    `"${page}" in origins is not one exact origin, such as "https://example.com".`,
  );
}

/** Browsers always name the page; other programs name none and are not a cross-site risk. */
export function isAllowedPage(
  { headers }: IncomingMessage,
  origins: readonly string[],
  siblingPorts: readonly number[],
): boolean {
  if (headers.origin === undefined) return true;
  if (!URL.canParse(headers.origin)) return false;
  const page = new URL(headers.origin);
  const port = Number(page.port || (page.protocol === 'https:' ? 443 : 80));
  const hostname = headers.host?.replace(/:\d+$/, '');
  return (
    page.host === headers.host ||
    (page.hostname === hostname && siblingPorts.includes(port)) ||
    LOCAL_HOSTNAMES.includes(page.hostname) ||
    origins.includes(page.origin)
  );
}

/** Counts what each network has open. */
export class Tally {
  private readonly counts = new Map<string, number>();

  constructor(private readonly limit: number) {}

  /** Returns the way to give it back, which counts once, or undefined at the limit. */
  take(network: string): (() => void) | undefined {
    const count = this.counts.get(network) ?? 0;
    if (count >= this.limit) return undefined;
    this.counts.set(network, count + 1);
    let isHeld = true;
    return () => {
      if (!isHeld) return;
      isHeld = false;
      const left = (this.counts.get(network) ?? 1) - 1;
      if (left > 0) this.counts.set(network, left);
      else this.counts.delete(network);
    };
  }
}
