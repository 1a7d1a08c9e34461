/**
 * A game written to the public API, in a real room behind real connections. Timed: the game's
 * assignments, relevancy, history, snapshots, packet headers, and reading every client's acks.
 */
import { defineGame, entity, t } from 'tautline';
import { JobWorker } from 'tautline/jobs';
import { Connection } from 'tautline/transport';
import { GameClient } from '../../../dist/netcode/client/game-client.js';
import { admit } from '../../../dist/netcode/room/admission.js';
import { Authority } from '../../../dist/netcode/room/authority.js';
import { newTerms } from '../../../dist/netcode/room/room-terms.js';
// `simulate` joins these same two, but would give every client a whole world to decode.
import { Accounts } from '../../../dist/netcode/room/seats/accounts.js';
import { asCell } from '../cells.js';
import { FarEnd } from './far-end.js';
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

/** As often as `listen` updates its connections. */
const UPKEEP_MS = 20;

function fail(error) {
  throw error;
}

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

  let now = 0;
  const clock = () => now;
  const worker = new JobWorker({ clock, onError: fail });
  const authority = new Authority(game, {
    code: 'BENCH',
    seed: 1,
    worker,
    terms: newTerms(game.schema),
    accounts: new Accounts(),
    newToken: () => '',
    onError: fail,
    onOverload: fail,
  });
  authority.start();

  const seats = Array.from({ length: workload.clients }, (_, index) => {
    const end = new FarEnd(index, index < DECODING_CLIENTS);
    const roomSide = new Connection(0, { gateMarginMs: 100, onError: fail });
    roomSide.attach(end, 0);
    const { reply } = admit(authority, roomSide, { request: {}, identity: {} });
    return { end, roomSide, reply };
  });

  let tickCount = 0;
  let upkeepAtMs = 0;
  function serve() {
    for (const { end } of seats) end.deliver(now);
    worker.run();
    for (; upkeepAtMs <= now; upkeepAtMs += UPKEEP_MS) {
      for (const { roomSide } of seats) roomSide.update(now);
    }
  }
  function tick(timed = (work) => work()) {
    now = (++tickCount * 1000) / TICK_RATE + 0.001;
    timed(serve);
    for (const { end } of seats) end.answer(now);
  }

  const bytesSent = () => seats.reduce((sum, { roomSide }) => sum + roomSide.stats.bytesSent, 0);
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
