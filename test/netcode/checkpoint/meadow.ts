/** A game that leans on everything a checkpoint must hold. */
import { defineGame, entity, t } from 'tautline';

export const meadow = defineGame({
  input: { walk: t.stick(), plant: t.press() },
  entities: {
    farmer: entity({
      position: t.vec2(),
      seeds: t.int(0, 1000).ownerOnly(),
      picked: t.int(0, 1_000_000),
      tired: t.effect(),
    }),
    flower: entity({
      x: t.float(),
      name: t.text(12).initialOnly(),
      petals: t.list(t.float(), 4),
      wilting: t.int(0, 2 ** 30),
    }),
    bee: entity({ x: t.float(), heading: t.angle(), target: t.ref('flower'), resting: t.effect() }),
  },
  avatar: 'farmer',
  actions: { plant: { x: t.float() } },
  messages: {
    toRoom: { call: { n: t.int(0, 1e6), pad: t.text(3000) } },
    toClient: { echo: { n: t.int(0, 1e6), pad: t.text(3000) } },
  },
  jobs: {
    sprout: {},
    wilt: { flower: t.ref('flower') },
    think: { bee: t.ref('bee') },
    gift: { to: t.ref('farmer') },
  },
}).rules({
  onCreate(room) {
    room.schedule('sprout', {}, { everyMs: 130 });
    for (let i = 0; i < 3; i++) room.schedule('think', { bee: room.spawn('bee') }, { inMs: 100 });
  },
  onJoin(room, player) {
    const farmer = room.spawn('farmer', { seeds: 20 }, { owner: player });
    room.schedule('gift', { to: farmer }, { everyMs: 333, owner: player });
  },
  move(me, { walk, plant }, { dt, act }) {
    const speed = me.tired.active ? 1 : 5;
    me.position = {
      x: me.position.x + speed * walk.x * dt,
      y: me.position.y + speed * walk.y * dt,
    };
    if (plant) {
      me.tired.start(200);
      act('plant', { x: me.position.x });
    }
  },
  actions: {
    plant(room, farmer, { x }) {
      farmer.seeds -= 1;
      grow(room, x, room.ownerOf(farmer));
    },
  },
  jobs: {
    sprout: (room) => grow(room, 10 * room.random()),
    wilt: (room, { flower }) => room.despawn(flower),
    gift(_, { to }) {
      to.picked += 1;
    },
    think(room, { bee }) {
      const flowers = room.all('flower');
      bee.target = flowers[Math.floor(room.random() * flowers.length)] ?? null;
      bee.heading = 7 * room.random();
      if (room.random() < 0.3) bee.resting.start(150, { inMs: 400 });
      if (bee.target && room.random() < 0.2) room.cancel(bee.target.wilting);
      if (room.random() < 0.1) room.teleport(bee, { x: 0 });
      room.schedule('think', { bee }, { inMs: 50 * Math.ceil(4 * room.random()) });
    },
  },
  onTick(room, { dt }) {
    for (const bee of room.all('bee')) {
      if (bee.target && !bee.resting.active) bee.x += (bee.target.x - bee.x) * dt;
    }
  },
  messages: { call: (_, player, message) => player.send('echo', message) },
});

function grow(room, x, owner) {
  const petals = Array.from({ length: Math.floor(5 * room.random()) }, () => room.random());
  const flower = room.spawn('flower', { x, petals, name: `é${room.tick}` }, { owner });
  flower.wilting = room.schedule('wilt', { flower }, { inMs: 900 * room.random() });
}

/** All that the rules can see, as text. */
export function stateOf(room) {
  const plain = (entity, names) => [
    entity.id,
    room.ownerOf(entity)?.id,
    ...names.map((name) => entity[name]),
  ];
  const effect = ({ active, pending, remainingMs }) => [active, pending, remainingMs];
  return JSON.stringify([
    room
      .all('farmer')
      .map((it) => [
        plain(it, ['seeds', 'picked']),
        it.position.x,
        it.position.y,
        effect(it.tired),
      ]),
    room.all('flower').map((it) => [plain(it, ['x', 'name', 'wilting']), [...it.petals]]),
    room.all('bee').map((it) => [plain(it, ['x', 'heading']), it.target?.id, effect(it.resting)]),
    room.players.map(({ id, account }) => [id, account]),
  ]);
}

/** The game, with its state noted at the end of each tick. */
export function recorded(game = meadow) {
  const states = [];
  const onTick = (room, context) => {
    game.rules.onTick(room, context);
    states[context.tick] = stateOf(room);
  };
  return { states, game: { ...game, rules: { ...game.rules, onTick } } };
}

/** A crash skips ids, so these name flowers and their jobs by the order in which they came. */
export function renumbered(states) {
  const counting = (seen) => (id) => seen.get(id) ?? seen.set(id, seen.size).get(id);
  const [flowerOf, jobOf] = [counting(new Map()), counting(new Map())];
  return states.map((state) => {
    const [farmers, flowers, bees, players] = JSON.parse(state);
    for (const [flower] of flowers)
      [flower[0], flower[4]] = [flowerOf(flower[0]), jobOf(flower[4])];
    for (const bee of bees) bee[1] &&= flowerOf(bee[1]);
    return JSON.stringify([farmers, flowers, bees, players]);
  });
}
