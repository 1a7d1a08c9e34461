/** Which pages may connect, and may read the answer to their probe. */
import express from 'express';
import { serve } from 'tautline/server';
import { expect, test } from 'vitest';
import { closing, opening, party, raw } from './party.js';

const PAGES = [
  'null',
  'file://',
  'app://game',
  'app://.',
  'other://game',
  'https://game.example',
  'https://other.example',
];

test.each([
  [[], []],
  [['null'], ['null']],
  [['file://'], ['file://']],
  [['app://Game/index.html'], ['app://game']],
  [['app://'], ['app://game', 'app://.']],
  [['https://GAME.example:443/play'], ['https://game.example']],
])('origins of %j admit just %j', async (origins, expected) => {
  const { url } = await closing(serve(party, { port: 0, origins }));
  const admitted = [];
  for (const origin of PAGES) {
    const { type } = await (await raw(url, opening('hello'), { origin })).next();
    if (type === 'welcome') admitted.push(origin);
  }
  expect(admitted).toEqual(expected);
});

test.each(['https://', 'wss://game.example', 'game.example:8080', 'app://*', '*', ''])(
  '%j in origins stops the start',
  (origin) => expect(serve(party, { port: 0, origins: [origin] })).rejects.toThrow('exact origin'),
);

test("on the application's server, only an allowed page's HEAD of our path is made readable", async () => {
  const server = await closing(express().listen(0, '127.0.0.1'));
  const origins = ['https://game.example'];
  const mounted = await serve(party, { server, path: '/play', origins });
  const readers = async (path, method, origin) => {
    const { headers } = await fetch(new URL(path, mounted.url), { method, headers: { origin } });
    return headers.get('access-control-allow-origin');
  };
  expect([
    await readers('/play', 'HEAD', 'https://game.example'),
    await readers('/play', 'HEAD', 'https://other.example'),
    await readers('/play', 'GET', 'https://game.example'),
    await readers('/account', 'HEAD', 'https://game.example'),
  ]).toEqual(['*', null, null, null]);
  await mounted.close();
  expect(await readers('/play', 'HEAD', 'https://game.example')).toBe(null);
});
