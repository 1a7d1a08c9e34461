import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';
import { expect, test } from 'vitest';
import { SEEDS } from '../field-game.js';

const GRAVITY = 20;
const JUMP_SPEED = 8;
const TOP = 1;

/** A platform's place is a function of the tick, so both sides know it for any tick. */
const platformX = ({ swing }, tick) => swing * Math.sin(tick / 60);

const platformer = defineGame({
  input: { walk: t.stick(), jump: t.press() },
  entities: {
    hero: entity({
      position: t.vec3(),
      rising: t.float().ownerOnly(),
      heading: t.quat(),
      riding: t.ref('platform'),
      stance: t.enum(['standing', 'airborne']),
    }),
    platform: entity({ swing: t.float().initialOnly(), halfWidth: t.float().initialOnly() }),
  },
  avatar: 'hero',
}).rules({
  onCreate: (room) => room.spawn('platform', { swing: 3.333, halfWidth: 4 }),
  onJoin: (room, player) =>
    room.spawn('hero', { position: { x: 0, y: 3, z: 0 } }, { owner: player }),
  move(me, { walk, jump }, { dt, tick, world }) {
    const { position } = me;
    if (me.riding) position.x += platformX(me.riding, tick) - platformX(me.riding, tick - 1);
    position.x += 4 * walk.x * dt;
    position.z += 4 * walk.y * dt;
    const half = Math.atan2(walk.x, walk.y) / 2;
    me.heading = { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) };

    me.rising = jump && me.stance === 'standing' ? JUMP_SPEED : me.rising - GRAVITY * dt;
    const below = world
      .all('platform')
      .find((it) => position.y >= TOP && Math.abs(position.x - platformX(it, tick)) < it.halfWidth);
    const floor = below ? TOP : 0;
    position.y = Math.max(floor, position.y + me.rising * dt);
    me.stance = position.y === floor ? 'standing' : 'airborne';
    me.riding = (me.stance === 'standing' && below) || null;
    if (me.stance === 'standing') me.rising = 0;
  },
});

test('a hero who spawns in the air lands on the platform, and is carried by it', () => {
  const sim = simulate(platformer, { network: { rttMs: 100 } });
  const ann = sim.join();
  sim.run(2000);
  const offset = () => {
    const { me, tick, all } = ann.draw();
    return me.position.x - platformX(all('platform')[0], tick);
  };
  const first = offset();
  for (let frame = 0; frame < 500; frame++) {
    sim.run(7);
    expect(offset()).toBeCloseTo(first, 3);
  }
  expect(ann.me).toMatchObject({
    stance: 'standing',
    riding: { swing: 3.33 },
    position: { y: TOP },
  });
  expect(ann.corrections).toEqual([]);
});

test('running and jumping on and off it, under loss and a stall, causes no correction', () => {
  for (const seed of SEEDS) {
    const sim = simulate(platformer, { seed, network: { rttMs: 100, jitterMs: 20, loss: 0.2 } });
    const ann = sim.join();
    sim.run(2000);
    const floors = new Set();
    let highest = 0;
    for (let turn = 0; turn < 60; turn++) {
      const side = ann.me.position.x > 0 ? -1 : 1;
      ann.hold({ walk: { x: turn % 12 < 6 ? 1 : side, y: Math.sin(turn * seed) / 4 } });
      if (turn % 3 === 0) ann.press('jump');
      if (turn === 20) ann.link.stall(800);
      for (let frame = 0; frame < 10; frame++) {
        sim.run(50);
        const { stance, position } = ann.me;
        if (stance === 'standing') floors.add(position.y);
        highest = Math.max(highest, position.y);
      }
    }
    expect(floors).toEqual(new Set([0, TOP]));
    // v² / 2g above the platform.
    expect(highest).toBeCloseTo(TOP + JUMP_SPEED ** 2 / (2 * GRAVITY), 0.5);
    expect(ann.corrections).toEqual([]);
  }
});
