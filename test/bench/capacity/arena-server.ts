/** A dedicated server full of arena rooms. */
import { serve } from 'tautline/server';
import { asCell, percentile } from '../cells.js';
import { measure, startBots } from './crowd.js';
import arena from './game.js';

const TICK_MS = 1000 / arena.schema.settings.tickRate;

await asCell(async (settings) => {
  const offsets = new Map();
  const onTick = (room, { tick }) => offsets.get(room)?.push(performance.now() - tick * TICK_MS);
  const server = await serve(
    { ...arena, rules: { ...arena.rules, onTick } },
    { port: 0, maxBusyPercent: 100 },
  );
  const stopBots = await startBots('arena-bots.ts', { ...settings, url: server.url });

  for (const room of server.rooms) offsets.set(room, []);
  const stats = () => server.rooms.flatMap(({ players }) => players.map((it) => it.stats));
  const totals = () =>
    Object.fromEntries(
      ['packetsSent', 'packetsReceived', 'bytesSent', 'bytesReceived'].map((name) => [
        name,
        stats().reduce((sum, player) => sum + player[name], 0),
      ]),
    );
  const figures = await measure(settings, totals);
  const onChannel = stats().filter(({ link }) => link === 'datachannel').length;
  if (onChannel !== settings.players) throw new Error(`Only ${onChannel} bots kept their channel.`);
  stopBots();

  // No tick is early, so a room's earliest marks its schedule.
  const lateMs = [...offsets.values()].flatMap((all) => {
    const originMs = Math.min(...all);
    return all.map((offsetMs) => offsetMs - originMs);
  });
  await server.close();
  return { ...figures, lateP50Ms: percentile(lateMs, 0.5), lateP99Ms: percentile(lateMs, 0.99) };
});
