/**
 * @colyseus/schema, with the smallest types that hold the workload, as Colyseus's serializer calls
 * it. Timed: the game's assignments, changes to views, and encoding. It is charged nothing for the
 * search for who sees what, for headers, for acks or for loss.
 */
import { Decoder, Encoder, StateView, schema, t } from '@colyseus/schema';
import { asCell } from '../cells.js';
import {
  checkDecoded,
  DECODING_CLIENTS,
  measureTicks,
  script,
  tickCountFor,
  VIEW,
  WORKLOADS,
  WORLD_METRES,
} from './workload.js';

/** As often as Tautline refreshes a view. */
const REFRESH_TICKS = 8;

/** For each tick, the calls that keep the views current: a rest, the play, and a rest. */
function planViews(workload, playedTicks) {
  const { truth, step } = script(workload, (thing) => thing);
  const inView = Array.from({ length: workload.clients }, () => new Uint8Array(truth.length));
  return Array.from({ length: playedTicks + 2 * REFRESH_TICKS }, (_, tick) => {
    if (tick >= REFRESH_TICKS && tick < REFRESH_TICKS + playedTicks) step(truth);
    const changes = [];
    for (let client = tick % REFRESH_TICKS; client < workload.clients; client += REFRESH_TICKS) {
      const { x, y } = truth[client];
      for (let i = 0; i < truth.length; i++) {
        const reach = VIEW.radius + inView[client][i] * VIEW.hysteresis;
        const isNear = (truth[i].x - x) ** 2 + (truth[i].y - y) ** 2 <= reach ** 2;
        if (Number(isNear) === inView[client][i]) continue;
        inView[client][i] = Number(isNear);
        changes.push([client, i, isNear ? 'add' : 'remove']);
      }
    }
    return changes;
  });
}

await asCell(({ workload: name, ticks }) => {
  const workload = WORKLOADS[name];
  const { clients, ownerOnly, byDistance } = workload;
  const { truth, step } = script(workload, (thing) => thing);
  Encoder.BUFFER_SIZE = 8 * 1024 * 1024;

  // Steps of 1.5 cm, which is coarser than ours; the next size up would cost it twice the bytes.
  const metres = () => t.quantized({ min: 0, max: WORLD_METRES, bits: 16 });
  const Thing = schema(
    {
      x: metres(),
      y: metres(),
      angle: t.angle({ bits: 8 }),
      health: t.uint8(),
      flag: t.boolean(),
      ...(ownerOnly && { ammo: t.uint8().view() }),
    },
    'Thing',
  );
  const State = schema({ things: byDistance ? t.map(Thing).view() : t.map(Thing) }, 'State');
  const state = new State();
  const encoder = new Encoder(state);
  const things = truth.map((values) => Object.assign(new Thing(), values));
  for (const [i, thing] of things.entries()) state.things.set(String(i), thing);

  const views =
    ownerOnly || byDistance ? Array.from({ length: clients }, () => new StateView()) : [];
  if (ownerOnly) for (const [i, view] of views.entries()) view.add(things[i]);
  const viewChanges = byDistance ? planViews(workload, tickCountFor(ticks)) : [];

  const decoders = Array.from({ length: DECODING_CLIENTS }, () => new Decoder(new State()));
  const start = { offset: 0 };
  const whole = encoder.encodeAll(start);
  const wholeOffset = start.offset;
  for (const [i, decoder] of decoders.entries()) {
    decoder.decode(views[i] ? encoder.encodeAllView(views[i], wholeOffset, { ...start }) : whole);
  }
  encoder.discardChanges();

  let tickCount = 0;
  let bytes = 0;
  const kept = [];
  function tick(timed, isPlaying = true) {
    const changes = viewChanges[tickCount++] ?? [];
    const patches = [];
    timed(() => {
      if (isPlaying) step(things);
      for (const [client, i, method] of changes) views[client][method](things[i]);
      const at = { offset: 0 };
      const shared = encoder.encode(at);
      const sharedOffset = at.offset;
      for (let i = 0; i < clients; i++) {
        patches.push(views[i] ? encoder.encodeView(views[i], sharedOffset, at) : shared);
      }
      encoder.discardChanges();
    });
    for (const patch of patches) bytes += patch.length;
    kept.push(patches.slice(0, DECODING_CLIENTS).map((patch) => new Uint8Array(patch)));
  }

  const rest = () => Array.from({ length: REFRESH_TICKS }, () => tick((work) => work(), false));
  rest();
  const figures = measureTicks({ ticks, clients, tick, bytesSent: () => bytes });
  rest();
  for (const patches of kept)
    for (const [i, decoder] of decoders.entries()) decoder.decode(patches[i]);
  const visible = decoders.map(({ state }, index) =>
    checkDecoded(workload, truth, index, (i) => state.things.get(String(i)), 0.00764),
  );
  return { ...figures, visible: Math.max(...visible) };
});
