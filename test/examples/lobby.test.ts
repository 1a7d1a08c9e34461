import { join, listRooms } from 'tautline/client';
import { serve } from 'tautline/server';
import { expect, onTestFinished, test } from 'vitest';
import lobby, { saved } from './lobby.js';

test('players are matched by mode, kept out of a match that has begun, and saved as they go', async () => {
  const server = await serve(lobby, { port: 0, authenticate: ({ credentials }) => credentials });
  onTestFinished(() => server.close());
  const { url } = server;
  const enter = (credentials: string, mode: 'duel' | 'teams') =>
    join(lobby, { url, credentials, match: { mode }, dataChannel: false });

  const [ann, bob, cat] = [
    await enter('ann', 'duel'),
    await enter('bob', 'teams'),
    await enter('cat', 'duel'),
  ];
  expect([ann.me.gold, bob.me.gold]).toEqual([10, 20]);
  expect([bob.room === ann.room, cat.room === ann.room]).toEqual([false, true]);
  await expect(enter('banned', 'duel')).rejects.toMatchObject({
    code: 'refused',
    message: 'You are banned.',
  });

  ann.send('begin', {});
  const listed = async () =>
    (await listRooms(lobby, { url, credentials: 'dan' })).map(({ options }) => options.mode);
  await expect.poll(listed).toEqual(['teams']);
  expect((await enter('dan', 'duel')).room).not.toBe(ann.room);

  await cat.leave();
  ann.send('end', {});
  await expect
    .poll(() => Object.fromEntries(saved))
    .toEqual({ cat: { gold: 10, reason: 'left' }, ann: { gold: 10, reason: 'room-closed' } });
});
