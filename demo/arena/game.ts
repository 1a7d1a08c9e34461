/**
 * The arena: gather the most gems in two minutes, and stun the others to make them drop theirs.
 * The room and the page both run this file.
 */
import { defineGame, entity, type ShapeOf, t } from 'tautline';
import { driveBots, fillSeats, think } from './rules/bots.js';
import { BOOST_SPOTS, STARTS, VAULTS, WIDTH } from './rules/layout.js';
import { endRound, growGem, openVault, startRound } from './rules/rounds.js';
import { collect, enter, run, shoot, touching } from './rules/runners.js';
import * as tuning from './rules/tuning.js';

const place = t.vec2({ min: 0, max: WIDTH });
const seat = t.int(0, STARTS.length - 1);
const name = t.text(tuning.NAME_LENGTH);
const line = t.text(tuning.CHAT_LENGTH);
const count = t.int(0, 1_000_000);
const nearby = { relevancy: { radius: tuning.VIEW_RADIUS } };

const definition = defineGame({
  maxPlayers: STARTS.length,
  messageRate: 3,
  join: { name },
  input: { walk: t.stick(), aim: t.angle({ precision: 0.01 }), fire: t.press() },
  avatar: 'runner',
  entities: {
    /** A player or a bot. */
    runner: entity(
      {
        row: t.ref('row'),
        position: place,
        aim: t.angle({ precision: 0.02 }),
        ammo: t.int(0, tuning.MAX_AMMO).ownerOnly(),
        boosted: t.effect(),
        stunned: t.effect(),
        shielded: t.effect(),
      },
      nearby,
    ),
    /** A runner's line on the scoreboard, which everyone sees however far away the runner is. */
    row: entity({
      seat: seat.initialOnly(),
      name: name.initialOnly(),
      isBot: t.bool().initialOnly(),
      gems: count,
      stuns: count,
      wins: count,
    }),
    /** What a bot has in mind. Nobody owns it, so nobody is told. */
    mind: entity(
      { runner: t.ref('runner'), goal: place, holdingFire: t.effect() },
      { relevancy: 'owner' },
    ),
    pickup: entity({ kind: t.enum(['gem', 'jewel', 'boost']), position: place }, nearby),
    beam: entity({ seat, position: place, end: place, hit: t.bool() }, nearby),
    vault: entity({ site: t.int(0, VAULTS.length - 1).initialOnly(), open: t.effect() }),
    round: entity({
      isOver: t.bool(),
      clock: t.effect(),
      winners: t.list(t.ref('row'), STARTS.length),
    }),
  },
  actions: { shoot: {}, collect: { id: t.id() } },
  jobs: {
    startRound: { round: t.ref('round') },
    endRound: { round: t.ref('round') },
    openVault: { vault: t.ref('vault') },
    growGem: {},
    placeBoost: { position: place },
    fadeBeam: { beam: t.ref('beam') },
    fillSeats: {},
    think: { mind: t.ref('mind') },
  },
  messages: { toRoom: { say: { text: line } }, toClient: { said: { seat, name, text: line } } },
});

export type Arena = ShapeOf<typeof definition>;

export default definition.rules({
  onCreate(room) {
    startRound(room, room.spawn('round'));
    room.schedule('growGem', {}, { everyMs: tuning.GEM_EVERY_MS });
    for (const position of BOOST_SPOTS) room.schedule('placeBoost', { position });
    for (const site of VAULTS.keys()) {
      // They take turns.
      const inMs = tuning.FIRST_VAULT_MS + site * tuning.VAULT_OPEN_MS;
      const everyMs = VAULTS.length * tuning.VAULT_OPEN_MS;
      room.schedule('openVault', { vault: room.spawn('vault', { site }) }, { inMs, everyMs });
    }
  },

  onJoin(room, player, { name }) {
    enter(room, name.trim() || `Guest ${player.id}`, player);
    fillSeats(room);
  },

  onLeave: (room) => room.schedule('fillSeats', {}),

  move(me, { walk, aim, fire }, { dt, tick, world, act }) {
    run(me, walk, world, dt);
    if (tick % tuning.RELOAD_TICKS === 0 && me.ammo < tuning.MAX_AMMO) me.ammo += 1;
    if (me.stunned.active) return;

    me.aim = aim;
    if (fire && me.ammo > 0) {
      me.ammo -= 1;
      act('shoot', {});
    }
    // Two runners may reach one pick-up together, so the room says whose it is.
    for (const { id } of touching(me, world)) act('collect', { id });
  },

  onTick: (room, { dt }) => driveBots(room, dt),

  actions: {
    // `seen` is what was on the shooter's screen, so a shot that looked like a hit is one.
    shoot: (room, shooter, _args, { seen }) => shoot(room, shooter, seen),
    collect: (room, runner, { id }) => collect(room, runner, id),
  },

  jobs: {
    startRound: (room, { round }) => startRound(room, round),
    endRound: (room, { round }) => endRound(room, round),
    openVault: (room, { vault }) => openVault(room, vault),
    growGem,
    placeBoost: (room, { position }) => room.spawn('pickup', { kind: 'boost', position }),
    fadeBeam: (room, { beam }) => room.despawn(beam),
    fillSeats,
    think: (room, { mind }) => think(room, mind),
  },

  messages: {
    say(room, player, { text }) {
      const row = player.avatar?.row;
      if (row && text.trim()) room.broadcast('said', { seat: row.seat, name: row.name, text });
    },
  },
});
