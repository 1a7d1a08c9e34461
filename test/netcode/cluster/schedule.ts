/** Seeded schedules of stops, kills, pauses, splits and store outages. */
import { World } from './world.js';

const pick = ({ network }, items) => items[Math.floor(network.random.next() * items.length)];
const upTo = ({ network }, most) => network.random.next() * most;
const hasRooms = ({ core }) => core.rooms.all.size > 0;

/** More often than not, one that runs a room. */
function anyMachine(world) {
  const busy = upTo(world, 1) < 0.6 ? world.living.filter(hasRooms) : [];
  return pick(world, busy) ?? pick(world, world.living) ?? {};
}

/** Sets properties for a while. */
function during(world, target, changes, longestMs) {
  Object.assign(target, changes);
  target.struckAtMs = [...(target.struckAtMs ?? []), world.now];
  world.network.later(upTo(world, longestMs), undefined, () => {
    for (const name of Object.keys(changes)) target[name] = undefined;
  });
}

function kill(world, machine) {
  machine.struckAtMs = [...(machine.struckAtMs ?? []), world.now];
  world.kill(machine);
}

export const PLAY = [
  (world) => world.living.length > 0 && world.join(anyMachine(world), {}),
  (world) => pick(world, world.players).leave(),
];
export const STOPS = [
  (world) => world.living.length > 0 && world.stop(anyMachine(world)),
  (world) => {
    for (const machine of world.living)
      world.network.later(upTo(world, 500), undefined, () => world.stop(machine));
  },
  (world) => world.start(),
  (world) => {
    const { port, url } = pick(world, world.machines);
    if (world.network.machines.get(url).hasEnded) world.start({ port });
  },
];
export const CRASHES = [
  (world) => {
    const machine = anyMachine(world);
    pick(world, world.players).leave();
    world.network.later(upTo(world, 1500), undefined, () => kill(world, machine));
  },
  (world) => kill(world, anyMachine(world)),
  (world) => during(world, anyMachine(world), { isPaused: true }, 12_000),
];
export const STALLS = [
  (world) => during(world, pick(world, world.players), { isOffline: true }, 6000),
  (world) => {
    const cutFrom = anyMachine(world);
    for (const player of world.players)
      if (upTo(world, 1) < 0.5) during(world, player, { cutFrom }, 14_000);
  },
];
export const SPLITS = [
  (world) => during(world, anyMachine(world), { hasLostStore: true }, 25_000),
  (world) => during(world, anyMachine(world), { hasLostStore: true, isIsolated: true }, 25_000),
  (world) => {
    const machine = anyMachine(world);
    during(world, machine, { hasLostStore: true, isIsolated: true }, 25_000);
    for (const player of world.players)
      if (upTo(world, 1) < 0.6) during(world, player, { cutFrom: machine }, 20_000);
  },
  (world) => {
    const machine = Object.assign(anyMachine(world), { isIsolated: true, isUnplugged: true });
    kill(world, machine);
  },
  (world) => {
    for (const machine of world.living) during(world, machine, { hasLostStore: true }, 8000);
  },
];

/** The room's process hears nobody but its players, who come and go. */
export const FLAPS = [
  (world) => {
    const machine = world.living.find(hasRooms) ?? {};
    if (world.living.length < 2) world.start();
    if (!machine.hasLostStore)
      during(world, machine, { hasLostStore: true, isIsolated: true }, 60_000);
    for (const player of world.players)
      if (upTo(world, 1) < 0.7) during(world, player, { cutFrom: machine }, 12_000);
  },
];

/** Plays a schedule, then mends all that is broken, and runs until no room is left. */
export async function play(seed, events, options = {}) {
  const world = new World(seed, options);
  for (let count = 1 + upTo(world, 3); count >= 1; count--) world.start();
  await world.run(700);
  for (let count = 2 + upTo(world, 4); count >= 1; count--) world.join(anyMachine(world), {});
  await world.run(1500);
  for (let count = 2 + upTo(world, 6); count >= 1; count--) {
    for (const player of world.players) player.earn();
    pick(world, events)(world);
    await world.run(upTo(world, 1) < 0.5 ? upTo(world, 400) : upTo(world, 5000));
  }
  const isFree = world.network.machines.get(world.machines[0].url).hasEnded;
  const last = world.start({ version: options.lastVersion, port: isFree ? 0 : undefined });
  await world.run(upTo(world, 3000));
  const isOver = () => {
    for (const player of world.players) if (!player.isLeaving) player.leave();
    const isEmpty = !world.living.some(hasRooms) && !world.store.hasDedicatedRooms;
    return isEmpty && world.players.every(({ end }) => end);
  };
  await world.run(120_000, isOver);
  if (!isOver() || last.hasEnded) world.ledger.faults.push('a room or a player is left');
  return world;
}
