/** A router forgets its mappings, with as many players behind it as one address may have. */
import { execFileSync } from 'node:child_process';
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import { relay, serve } from 'tautline/server';
import { expect, onTestFinished, test } from 'vitest';
import { describeWith } from '../harness/needs.js';
import { closing, codeOf, opening, party, raw } from '../live/party.js';

const PUPILS = 3;
/** The other address of the namespace that tests run in. */
const ELSEWHERE = '10.99.0.1';

/** The TCP connections that this port has on loopback hear nothing more, either way. New ones work. */
function forgetConnectionsTo(port) {
  const listed = execFileSync('ss', ['-Htn', 'state', 'established', `dst 127.0.0.1:${port}`]);
  const ports = Array.from(String(listed).matchAll(/:(\d+) +\S+:\d+/g), ([, own]) => own);
  const table = `inet forgotten${port}`;
  const input = `table ${table} { chain arriving { type filter hook input priority 0
    tcp sport { ${ports} } drop; tcp dport { ${ports} } drop; }; }`;
  execFileSync('nft', ['-f', '-'], { input });
  onTestFinished(() => execFileSync('nft', [`delete table ${table}`]));
}

async function seated(count, options) {
  const clients = [];
  while (clients.length < count)
    clients.push(await closing(join(party, { ...options, dataChannel: false })));
  return clients;
}
const patiently = (read) => expect.poll(read, { timeout: 25_000 });

describeWith(['namespaces'], 'an address at its limit', () => {
  test('gets all of its players back after a reset', async () => {
    const server = await closing(serve(party, { port: 0, maxPerAddress: PUPILS }));
    const pupils = await seated(PUPILS, { url: server.url });
    forgetConnectionsTo(server.port);
    for (const pupil of pupils) pupil.hold({ run: 1 });
    const [room] = server.rooms;
    await patiently(() => room.all('guest').filter(({ x }) => x > 0).length).toBe(PUPILS);
  });

  test("gets a hosted room's guests back too", async () => {
    const { url, port } = await closing(relay({ port: 0, host: '0.0.0.0', maxPerAddress: PUPILS }));
    const hal = await closing(host(party, { url: `http://${ELSEWHERE}:${port}` }));
    const pupils = await seated(PUPILS, { url, room: hal.room });
    forgetConnectionsTo(port);
    for (const pupil of pupils) pupil.hold({ run: 1 });
    await patiently(() => hal.all('guest').filter(({ x }) => x > 0).length).toBe(PUPILS);
  });

  test('keeps a quiet socket that still answers, however often others are refused', async () => {
    const { url } = await closing(relay({ port: 0, maxPerAddress: 1 }));
    const { socket } = await raw(url, opening('host', { isPublic: false, maxPlayers: 2 }));
    let pings = 0;
    socket.on('ping', () => pings++);
    const codes = new Set();
    // A second round of pings starts only when the first has been judged.
    await patiently(async () => codes.add(await codeOf(join(party, { url }))) && pings).toBe(2);
    expect([socket.readyState, ...codes]).toEqual([socket.OPEN, 'server-full']);
  });
});
