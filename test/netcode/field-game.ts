import { defineGame, entity, t } from 'tautline';
import { simulate } from 'tautline/testing';

export const SPEED = 5;
export const SEEDS = Array.from({ length: 12 }, (_, i) => i + 1);

/** An open field with a buff, a stun, doors and posts across it, and a gun. */
export const definition = defineGame({
  input: { move: t.stick(), aim: t.angle(), fire: t.press(), crouch: t.button() },
  entities: {
    walker: entity({
      position: t.vec2(),
      facing: t.angle(),
      health: t.int(0, 100),
      ammo: t.int(0, 255).ownerOnly(),
      speed: t.float(),
      haste: t.effect(),
      stun: t.effect(),
    }),
    door: entity({ x: t.float().initialOnly(), closed: t.effect() }),
    post: entity({ x: t.float() }),
    drone: entity({ position: t.vec2(), facing: t.angle() }),
  },
  avatar: 'walker',
  actions: { shoot: { aim: t.angle() } },
  messages: {
    toRoom: { say: { text: t.text(200_000) } },
    toClient: { said: { by: t.int(0, 9999), text: t.text(200_000) } },
  },
});

export const rules = {
  onJoin: (room, player) =>
    room.spawn('walker', { health: 100, ammo: 200, speed: SPEED }, { owner: player }),

  move(me, input, { dt, world, act }) {
    if (me.stun.active) return;
    me.facing = input.aim;
    if (input.fire && me.ammo > 0) {
      me.ammo -= 1;
      act('shoot', { aim: input.aim });
    }
    const step = me.speed * (me.haste.active ? 1.3 : 1) * dt;
    const toX = me.position.x + input.move.x * step;
    const crosses = ({ x }) => me.position.x < x !== toX < x;
    const doors = world.all('door').filter((door) => door.closed.active);
    if (![...doors, ...world.all('post')].some(crosses)) me.position.x = toX;
    me.position.y += input.move.y * step;
  },

  messages: { say: (room, player, { text }) => room.broadcast('said', { by: player.id, text }) },
};

export const field = definition.rules(rules);

/** Ann, settled in at a 100 ms round trip unless told otherwise. */
export function start({ game = field, seed = 1, join = {}, onError, ...network } = {}) {
  const sim = simulate(game, { seed, network: { rttMs: 100, ...network }, onError });
  const ann = sim.join(join);
  sim.run(3000 + ((seed * 7.3) % 100));
  let state = seed;
  const random = () => {
    state = (state * 48271 + 11) % 2147483647;
    return (state % 10007) / 10007;
  };
  let turnAt = 0;

  /** Runs frame by frame. Ann turns about twice a second; `eastward` keeps her heading +x. */
  function play(ms, { onFrame = () => {}, eastward = false, frameMs = 1000 / 60 } = {}) {
    for (const end = sim.now + ms; sim.now < end - 1e-6; ) {
      if (sim.now >= turnAt) {
        turnAt = sim.now + 300 + 400 * random();
        const aim = (random() - 0.5) * (eastward ? 1 : 2 * Math.PI);
        ann.hold({ move: { x: Math.cos(aim), y: Math.sin(aim) }, aim });
      }
      sim.run(Math.min(frameMs, end - sim.now));
      onFrame();
    }
  }

  function rest(ms = 1500) {
    ann.hold({ move: { x: 0, y: 0 } });
    turnAt = 0;
    sim.run(ms);
  }

  /** Ends her idleness, in which inputs come in batches, without moving her. */
  function wake() {
    ann.hold({ aim: random() });
    sim.run(200);
  }
  return { sim, ann, onServer: sim.avatarOf(ann), player: sim.playerOf(ann), play, rest, wake };
}

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
export const causes = (client) => client.corrections.map(({ cause }) => cause);

/** Collects positions frame by frame. */
export function trail(position) {
  const points = [];
  return {
    points,
    onFrame: () => points.push({ ...position() }),
    steps: () => points.slice(1).map((point, i) => distance(point, points[i])),
  };
}
