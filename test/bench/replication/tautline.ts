/**
 * A game written to the public API, in a real room behind real connections. Timed: the game's
 * assignments, relevancy, history, snapshots, packet headers, and reading every client's acks.
 */
import { defineGame, entity, t } from 'tautline';
import { Connection } from 'tautline/transport';
import { GameClient } from '../../../dist/netcode/client/game-client.js';
import { asCell } from '../cells.js';
import { FarEnd } from './far-end.js';
import { fail, openRoom } from './room.js';
import {
  checkDecoded,
  DECODING_CLIENTS,
  measureTicks,
  script,
  TICK_RATE,
  VIEW,
  WORKLOADS,
  WORLD_METRES,
} from './workload.js';

await asCell(({ workload: name, ticks, replication }) => {
  const workload = WORKLOADS[name];
  const { truth, step } = script(workload, (thing) => thing.position);
  let things;
  let isPlaying = false;

  const game = defineGame({
    tickRate: TICK_RATE,
    maxPlayers: workload.clients,
    replication,
    input: {},
    entities: {
      thing: entity(
        {
          position: t.vec2({ precision: 0.01, min: 0, max: WORLD_METRES }),
          angle: t.angle({ precision: 0.025 }),
          health: t.int(0, 100),
          flag: t.bool(),
          ...(workload.ownerOnly && { ammo: t.int(0, 255).ownerOnly() }),
        },
        { relevancy: workload.byDistance ? VIEW : 'always' },
      ),
      unused: entity({}),
    },
    avatar: 'unused',
  }).rules({
    onCreate(room) {
      things = truth.map(({ x, y, ...rest }) =>
        room.spawn('thing', { position: { x, y }, ...rest }),
      );
    },
    onJoin(room, player) {
      room.setOwner(things[player.id - 1], player);
      if (workload.byDistance) player.lookFrom(things[player.id - 1]);
    },
    onTick: () => isPlaying && step(things),
    move() {},
  });

  const ends = Array.from(
    { length: workload.clients },
    (_, index) => new FarEnd(index, index < DECODING_CLIENTS),
  );
  const { seats, clock, tick, bytesSent } = openRoom(game, ends);

  function runUntilQuiet() {
    for (let before = Number.NEGATIVE_INFINITY; bytesSent() - before > 30 * 20 * seats.length; ) {
      before = bytesSent();
      for (let i = 0; i < 30; i++) tick();
    }
  }

  runUntilQuiet();
  isPlaying = true;
  const figures = measureTicks({ ticks, clients: workload.clients, tick, bytesSent });
  isPlaying = false;
  runUntilQuiet();
  const visible = seats.slice(0, DECODING_CLIENTS).map(({ end, reply }, index) => {
    const connection = new Connection(0);
    const client = new GameClient({ game, connection, reply, clock, onError: fail });
    for (const packet of end.kept) connection.onPayload(...packet);
    return checkDecoded(workload, truth, index, (i) => {
      const copy = client.get('thing', things[i].id);
      return copy && { ...copy, ...copy.position };
    });
  });
  return { ...figures, visible: Math.max(...visible) };
});
