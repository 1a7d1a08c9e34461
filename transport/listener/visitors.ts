/** Who is behind a request, and how much their address has open. */
import type { IncomingMessage } from 'node:http';
import { isIPv6 } from 'node:net';
import proxyAddress from 'proxy-addr';

/** Some proxies, such as Azure's, write `192.0.2.1:5678` or `[2001:db8::1]:5678`. */
const WITH_PORT = /^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/;

/** `proxies` is how many stand in front. Only the entries that they added to the header are believed. */
export function addressOf(request: IncomingMessage, proxies: number): string {
  const entry: string | undefined = proxyAddress(request, (_, hop) => hop < proxies);
  return plainAddress(entry?.replace(WITH_PORT, '$1$2'));
}

export function plainAddress(address = ''): string {
  return address.replace(/^::ffff:|%.*/g, '');
}

export function isLoopback(address: string): boolean {
  return address === '::1' || address.startsWith('127.');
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
