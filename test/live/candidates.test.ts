import { once } from 'node:events';
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import { relay } from 'tautline/server';
import { onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { closing, party, soon } from './party.js';

const UNRESOLVABLE =
  'candidate:9 1 udp 2113937151 0f0f0f0f-0000-4000-8000-000000000000.local 9 typ host';

/** Passes everything on, but holds each description back until its candidates have gone ahead. */
async function meddler(url) {
  const server = new WebSocketServer({ port: 0, host: '127.0.0.1' });
  onTestFinished(() => server.close());
  const pipe = (from, to, ready) =>
    from
      .on('close', () => to.close())
      .on('message', async (data, binary) => {
        await ready;
        const { type, attempt } = binary ? {} : JSON.parse(data);
        if (type !== 'offer' && type !== 'answer') return to.send(data, { binary });
        for (const candidate of [UNRESOLVABLE, 'nonsense'])
          to.send(JSON.stringify({ type: 'candidate', attempt, candidate }));
        setTimeout(() => to.send(data, { binary }), 200);
      });
  server.on('connection', (inner) => {
    const outer = new WebSocket(url);
    const ready = once(outer, 'open');
    pipe(inner, outer, ready);
    pipe(outer, inner, ready);
  });
  await once(server, 'listening');
  return `ws://127.0.0.1:${server.address().port}`;
}

test('candidates that come before the description, or cannot be resolved, do not stop a direct channel', async () => {
  const { url } = await closing(relay({ port: 0 }));
  const { room } = await closing(host(party, { url }));
  const ann = await closing(join(party, { url: await meddler(url), room }));
  await soon(() => ann.stats.link).toBe('datachannel');
});
