/** The room's time for 100 players among 5,000 pellets, with no pick-up loop, one over `all`, and one with `near`. */
import { defineGame, entity, t } from 'tautline';
import { JobWorker } from 'tautline/jobs';
import { simulate } from 'tautline/testing';
import { asCell } from '../cells.js';

const [PLAYERS, PELLETS, SIZE, REACH] = [100, 5000, 4000, 20];
const inView = { relevancy: { radius: 500 } };

const PICK_UPS = {
  none: () => [],
  all: (world, me) =>
    world.all('pellet').filter(({ x, y }) => Math.hypot(x - me.x, y - me.y) <= REACH),
  near: (world, me) => world.near('pellet', me, REACH),
};

await asCell(({ search, seconds, replacedPerSecond = 0 }) => {
  const place = { x: t.float(), y: t.float() };
  const somewhere = (room) => ({ x: SIZE * room.random(), y: SIZE * room.random() });
  const pellets = [];
  let owed = 0;
  function replace(room, pellet) {
    room.despawn(pellet);
    eaten++;
    return room.spawn('pellet', somewhere(room));
  }
  const game = defineGame({
    maxPlayers: PLAYERS,
    input: { walk: t.stick() },
    entities: { player: entity(place, inView), pellet: entity(place, inView) },
    avatar: 'player',
    actions: { eat: { id: t.id() } },
  }).rules({
    onCreate(room) {
      for (let i = 0; i < PELLETS; i++) pellets.push(room.spawn('pellet', somewhere(room)));
    },
    onJoin: (room, owner) => room.spawn('player', somewhere(room), { owner }),
    onTick(room, { dt }) {
      for (owed += replacedPerSecond * dt; owed >= 1; owed--) {
        const index = Math.floor(room.random() * PELLETS);
        pellets[index] = replace(room, pellets[index]);
      }
    },
    move(me, { walk }, { dt, world, act }) {
      me.x += 200 * walk.x * dt;
      me.y += 200 * walk.y * dt;
      for (const { id } of PICK_UPS[search](world, me)) act('eat', { id });
    },
    actions: {
      eat(room, _, { id }) {
        const pellet = room.get('pellet', id);
        if (pellet) replace(room, pellet);
      },
    },
  });

  // The room's ticks are its worker's jobs, and the simulated clients' work is not.
  let [roomMs, eaten] = [0, 0];
  const { run } = JobWorker.prototype;
  JobWorker.prototype.run = function timed() {
    const startedMs = performance.now();
    run.call(this);
    roomMs += performance.now() - startedMs;
  };
  const sim = simulate(game, { network: { rttMs: 60 } });
  const clients = Array.from({ length: PLAYERS }, () => sim.join());
  const play = (durationS) => {
    for (let second = 0; second < durationS; second++) {
      for (const [index, client] of clients.entries()) {
        const angle = index + sim.now / 1000;
        client.hold({ walk: { x: Math.cos(angle), y: Math.sin(angle) } });
      }
      sim.run(1000);
    }
  };
  play(3);
  roomMs = eaten = 0;
  play(seconds);
  return { roomMsPerSecond: roomMs / seconds, eatenPerSecond: eaten / seconds };
});
