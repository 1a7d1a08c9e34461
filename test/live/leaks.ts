/** Joins and leaves ten thousand times, and prints what is still held afterwards. */
import { setTimeout as sleep } from 'node:timers/promises';
import { defineGame, entity, t } from 'tautline';
import { join } from 'tautline/client';
import { serve } from 'tautline/server';

const LANES = 100;
const refs = { players: [], rooms: [], avatars: [], clients: [] };

const game = defineGame({
  maxPlayers: 8,
  input: { fire: t.press() },
  entities: { pawn: entity({ x: t.float() }, { relevancy: { radius: 9 } }) },
  avatar: 'pawn',
  actions: { shoot: {} },
  jobs: { later: { pawn: t.ref('pawn') }, remind: {} },
}).rules({
  onCreate: (room) => refs.rooms.push(new WeakRef(room)),
  onJoin(room, player) {
    const pawn = room.spawn('pawn', {}, { owner: player });
    room.schedule('later', { pawn }, { inMs: 3_600_000 });
    room.schedule('remind', {}, { everyMs: 100, owner: player });
    // A room keeps a session's player for as long as anything holds the session.
    refs.players.push(new WeakRef(player));
    refs.avatars.push(new WeakRef(pawn));
  },
  move(me, { fire }, { act, world }) {
    me.x += world.all('pawn').length / 100;
    if (fire) act('shoot', {});
  },
});

const server = await serve(game, { port: 0, maxRoomsPerAddress: 10_000, maxBusyPercent: 100 });
const resident = await join(game, { url: server.url });

async function visit(dataChannel) {
  const client = await join(game, { url: server.url, dataChannel });
  refs.clients.push(new WeakRef(client));
  client.press('fire');
  await sleep(20);
  await client.leave();
}

await Promise.all(
  Array.from({ length: LANES }, async (_, lane) => {
    for (let round = 0; round < 10_000 / LANES; round++) await visit(lane === 0);
  }),
);
// Long enough for the last avatars to leave the history, which keeps them for late inputs.
await sleep(7000);
globalThis.gc();
await sleep(0);
globalThis.gc();

const held = Object.entries(refs).map(([name, list]) => [
  name,
  list.filter((ref) => ref.deref()).length,
]);
console.log(
  JSON.stringify({
    joins: refs.players.length,
    manyRooms: refs.rooms.length > 10,
    ...Object.fromEntries(held),
  }),
);
await resident.leave();
await server.close();
