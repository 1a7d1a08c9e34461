/**
 * Players who steer real avatars, from whole clients. Timed: the server's share, which here includes
 * reading inputs and reports, `move`, and judging each prediction.
 */
import assert from 'node:assert/strict';
import { defineGame, entity, t } from 'tautline';
import { Connection } from 'tautline/transport';
import { GameClient } from '../../../dist/netcode/client/game-client.js';
import { Random } from '../../../dist/transport/random.js';
import { asCell } from '../cells.js';
import { fail, openRoom } from './room.js';
import { measureTicks, TICK_RATE, WORLD_METRES } from './workload.js';

const PLAYERS = 64;
const LOSS = 0.05;
const ONE_WAY_MS = 40;
const SPEED = 5; // metres a second

const game = defineGame({
  tickRate: TICK_RATE,
  maxPlayers: PLAYERS,
  input: { move: t.stick() },
  entities: {
    player: entity({
      position: t.vec2({ precision: 0.01, min: 0, max: WORLD_METRES }).clamped(),
      angle: t.angle({ precision: 0.025 }),
    }),
  },
  avatar: 'player',
}).rules({
  onJoin(room, player) {
    const position = { x: WORLD_METRES / 2, y: WORLD_METRES / 2 };
    room.spawn('player', { position }, { owner: player });
  },
  move(me, { move }, { dt }) {
    me.position.x += move.x * SPEED * dt;
    me.position.y += move.y * SPEED * dt;
    if (move.x !== 0 || move.y !== 0) me.angle = Math.atan2(move.y, move.x);
  },
});

/** One end of a link, which holds what it is sent until that is due. */
class End {
  kind = 'datachannel';
  #arriving = [];

  constructor(random) {
    this.random = random;
  }

  send(packet) {
    if (!this.random.chance(LOSS)) this.peer.#arriving.push([this.clock() + ONE_WAY_MS, packet]);
  }

  deliver(now) {
    while (this.#arriving[0]?.[0] <= now) this.onPacket(this.#arriving.shift()[1], now);
  }

  close() {}
}

await asCell(({ ticks }) => {
  const random = new Random(1);
  const ends = Array.from({ length: PLAYERS }, () => new End(random));
  const { room, seats, clock, tick, bytesSent } = openRoom(game, ends);
  let isSteering = true;

  const clients = seats.map(({ end, reply }) => {
    const near = Object.assign(new End(random), { peer: end, clock });
    const connection = new Connection(0, { onError: fail });
    connection.attach(near, 0);
    const client = new GameClient({ game, connection, reply, clock, onError: fail });
    function answer(now) {
      const angle = 2 * Math.PI * random.next();
      const move = { x: Math.cos(angle), y: Math.sin(angle) };
      if (isSteering && random.chance(1 / 60)) client.hold({ move });
      near.deliver(now);
      client.update();
      connection.update(now);
    }
    Object.assign(end, { peer: near, clock, answer });
    return client;
  });

  const figures = measureTicks({ ticks, clients: PLAYERS, tick, bytesSent });
  isSteering = false;
  for (const client of clients) client.hold({ move: { x: 0, y: 0 } });
  for (let i = 0; i < 60; i++) tick();
  for (const [index, { id, position }] of room.all('player').entries()) {
    assert.deepEqual(clients[index].me.position, { ...position });
    assert(clients[index].stats.judgedTick > room.tick - 30, `player ${id} is not judged`);
    assert(
      Math.abs(clients[0].get('player', id).position.x - position.x) < 0.00501,
      `place of ${id}`,
    );
  }
  return { ...figures, visible: clients[0].all('player').length };
});
