import { expect, onTestFinished } from 'vitest';

export const soon = (read) => expect.poll(read, { timeout: 12_000, interval: 25 });
export const chimesOf = (client) => client.all('clock')[0]?.chimes;
const upTo = (count) => Array.from({ length: count }, (_, n) => n);

/** Runs, and twenty times a second scores a point and sends a numbered message. */
export function bot(client) {
  const it = { client, id: client.me.id, sent: 0, echoes: [], moves: [], closed: undefined };
  client.onMessage('echo', ({ n }) => it.echoes.push(n));
  client.on('migrate', ({ wentBack }) => it.moves.push(wentBack ? 'went back' : 'moved'));
  client.on('close', ({ code }) => {
    it.closed = code;
  });
  client.hold({ run: 1 });
  const timer = setInterval(() => {
    client.send('call', { n: it.sent++ });
    client.press('point');
  }, 50);
  it.rest = () => clearInterval(timer);
  onTestFinished(() => {
    it.rest();
    client.leave();
  });

  it.expectNothingLost = async () => {
    it.rest();
    await soon(() => it.echoes).toEqual(upTo(it.sent));
    await soon(() => client.me.score).toBe(it.sent);
    expect([client.me.id, it.closed]).toEqual([it.id, undefined]);
  };
  it.expectPlaying = async () => {
    const [sent, chimes] = [it.sent, chimesOf(client)];
    await soon(() => it.echoes.at(-1)).toBeGreaterThan(sent);
    await soon(() => chimesOf(client)).toBeGreaterThan(chimes);
    expect([client.me.id, it.closed]).toEqual([it.id, undefined]);
  };
  return it;
}
