/** What a runner can do. Players and bots go through the same functions. */
import type { Entity, MovingAvatar, Player, Room, Seen, Vec2, WorldState } from 'tautline';
import type { Arena } from '../definition.js';
import { along, type Box, bearing, clearance, distance, keepClear } from './geometry.js';
import { STARTS, siteOf, WALLS } from './layout.js';
import * as tuning from './tuning.js';

type Runner = Entity<Arena, 'runner'>;

/** A bot has no `owner`. */
export function enter(room: Room<Arena>, name: string, owner?: Player<Arena>): Runner {
  const taken = room.all('row').map(({ seat }) => seat);
  const seat = STARTS.findIndex((_, index) => !taken.includes(index));
  const row = room.spawn('row', { seat, name, isBot: !owner }, { owner });
  return room.spawn('runner', { row, position: STARTS[seat], ammo: tuning.MAX_AMMO }, { owner });
}

/** The walls, and the doors that are shut. */
export function obstacles(world: WorldState<Arena>): Box[] {
  const shut = world.all('vault').filter(({ open }) => !open.active);
  return WALLS.concat(...shut.map((vault) => siteOf(vault).doors));
}

export function run(
  runner: MovingAvatar<Arena>,
  walk: Vec2,
  world: WorldState<Arena>,
  dt: number,
): void {
  const { position, stunned, boosted } = runner;
  const speed = stunned.active ? 0 : boosted.active ? tuning.BOOSTED_SPEED : tuning.SPEED;
  const next = { x: position.x + walk.x * speed * dt, y: position.y + walk.y * speed * dt };
  runner.position = keepClear(next, tuning.RUNNER_RADIUS, obstacles(world));
}

export function touching(
  runner: { position: Vec2 },
  world: WorldState<Arena>,
): Seen<Arena, 'pickup'>[] {
  const { x, y } = runner.position;
  return world.all('pickup').filter(({ position }) => distance(position, { x, y }) < tuning.REACH);
}

export function collect(room: Room<Arena>, runner: Runner, pickupId: number): void {
  const pickup = room.get('pickup', pickupId);
  // A runner who has just been hit must not sweep up what they dropped.
  if (!pickup || !runner.row || runner.stunned.active) return;
  runner.row.gems += tuning.WORTH[pickup.kind];
  if (pickup.kind === 'boost') {
    runner.boosted.start(tuning.BOOST_MS);
    room.schedule('placeBoost', { position: pickup.position }, { inMs: tuning.BOOST_RETURNS_MS });
  }
  room.despawn(pickup);
}

/** Where a shot ends, and whom it meets there. The page draws its own shots with this too. */
export function trace(
  shooter: { readonly id: number; readonly position: Vec2 },
  aim: number,
  world: WorldState<Arena>,
): { end: Vec2; targetId: number | undefined } {
  const from = shooter.position;
  let length = clearance(from, aim, tuning.SHOT_RANGE, obstacles(world));
  let targetId: number | undefined;
  for (const { id, position } of world.all('runner')) {
    const offAim = bearing(from, position) - aim;
    const ahead = distance(from, position) * Math.cos(offAim);
    const aside = distance(from, position) * Math.abs(Math.sin(offAim));
    if (id === shooter.id || ahead < 0 || ahead > length || aside > tuning.HIT_RADIUS) continue;
    length = ahead;
    targetId = id;
  }
  // Just short, so that rounding cannot put it outside the arena.
  return { end: along(from, aim, Math.max(0, length - 0.01)), targetId };
}

export function shoot(room: Room<Arena>, shooter: Runner, seen: WorldState<Arena>): void {
  const { end, targetId } = trace(shooter, shooter.aim, seen);
  const target = targetId === undefined ? undefined : room.get('runner', targetId);
  const hit = target !== undefined && !target.shielded.active;
  const { position, row } = shooter;
  const beam = room.spawn('beam', { seat: row?.seat ?? 0, position, end, hit });
  room.schedule('fadeBeam', { beam }, { inMs: tuning.BEAM_MS });
  if (!hit) return;

  target.stunned.start(tuning.STUN_MS);
  target.shielded.start(tuning.SHIELD_MS);
  if (!isPlaying(room)) return;
  if (row) row.stuns += 1;
  spill(room, target);
}

export const isPlaying = (world: WorldState<Arena>): boolean => !world.all('round')[0]?.isOver;

function spill(room: Room<Arena>, { row, position: from }: Runner): void {
  if (!row) return;
  const dropped = Math.min(Math.ceil(row.gems * tuning.DROPPED_SHARE), tuning.MAX_DROPPED);
  row.gems -= dropped;
  for (let i = 0; i < dropped; i++) {
    const angle = (2 * Math.PI * (i + room.random())) / dropped;
    const length = clearance(from, angle, 3 + 1.5 * room.random(), obstacles(room));
    room.spawn('pickup', { kind: 'gem', position: along(from, angle, length - 0.5) });
  }
}
