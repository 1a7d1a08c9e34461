/** State that takes many packets, and a message that must not overtake it, on real links. */
import { defineGame, entity, t } from 'tautline';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';
import { expect, test } from 'vitest';
import { closing, soon } from './party.js';

const cellsFrom = (first) => Array.from({ length: 10_000 }, (_, index) => first + index);

const game = defineGame({
  input: {},
  entities: { painter: entity({ cells: t.list(t.int(0, 65_535), 10_000) }) },
  avatar: 'painter',
  messages: { toRoom: { paint: {} }, toClient: { painted: { painter: t.id() } } },
}).rules({
  onJoin: (room, player) => room.spawn('painter', { cells: cellsFrom(0) }, { owner: player }),
  move() {},
  messages: {
    paint(room, { avatar }) {
      avatar.cells = cellsFrom(20_000);
      room.broadcast('painted', { painter: avatar.id });
    },
  },
});

test('an avatar of 20 KB is there on joining, and a message finds all of it changed', async () => {
  const { url } = await closing(serve(game, { port: 0 }));
  const ann = await join(game, { url });
  expect(ann.me.cells).toEqual(cellsFrom(0));
  const bob = await join(game, { url, room: ann.room, dataChannel: false });
  await soon(() => [ann.stats.link, bob.all('painter').length]).toEqual(['datachannel', 2]);

  const found = [ann, bob].map(
    (client) =>
      new Promise((resolve) =>
        client.onMessage('painted', ({ painter }) => resolve(client.get('painter', painter).cells)),
      ),
  );
  ann.send('paint', {});
  expect(await Promise.all(found)).toEqual([cellsFrom(20_000), cellsFrom(20_000)]);
});
