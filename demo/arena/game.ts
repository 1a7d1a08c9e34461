/**
 * The arena: gather the most gems in two minutes, and stun the others to make them drop theirs.
 * The room and the page both run this file.
 */
import { definition } from './definition.js';
import { driveBots, fillSeats, think } from './rules/bots.js';
import { BOOST_SPOTS, VAULTS } from './rules/layout.js';
import { endRound, growGem, openVault, startRound } from './rules/rounds.js';
import { collect, enter, run, shoot, touching } from './rules/runners.js';
import * as tuning from './rules/tuning.js';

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
