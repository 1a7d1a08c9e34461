/** What flashes up and fades: beams, sparks and scores. The player's own show before the room answers. */
import type { Vec2 } from 'tautline';
import type { Client } from 'tautline/client';
import type { Arena } from '../definition.js';
import { along } from '../rules/geometry.js';
import { trace } from '../rules/runners.js';
import { BEAM_MS, WORTH } from '../rules/tuning.js';
import { COLOURS, colourOf } from './colours.js';
import { label, line, TURN } from './shapes.js';

interface Cue {
  readonly startMs: number;
  readonly durationMs: number;
  /** `progress` runs from 0 to 1. */
  paint(context: CanvasRenderingContext2D, progress: number): void;
}

const SPARKS = 10;
/** If the room has not removed a touched pick-up by then, it shows again. */
const HIDDEN_MS = 1500;

export class Cues {
  /** Pick-ups that the player has touched, and that are still in the frames being drawn. */
  readonly taken = new Set<number>();
  private cues: Cue[] = [];

  constructor(client: Client<Arena>) {
    client.onAction('shoot', () => {
      const { me } = client;
      this.beam(me.position, trace(me, me.aim, client.draw()).end, colourOf(me.row));
    });
    client.onAdd('beam', (beam) => {
      const isOwn = client.hasAvatar && beam.seat === client.me.row?.seat;
      if (!isOwn) this.beam(beam.position, beam.end, colourOf(beam));
      if (beam.hit) this.sparks(beam.end, COLOURS.white, 2);
    });
    client.onAction('collect', ({ id }) => {
      const pickup = client.get('pickup', id);
      if (!pickup || this.taken.has(id)) return;
      const { kind, position } = pickup;
      this.taken.add(id);
      setTimeout(() => this.taken.delete(id), HIDDEN_MS);
      this.sparks(position, COLOURS[kind], 1);
      this.rising(position, kind === 'boost' ? 'Boost!' : `+${WORTH[kind]}`, COLOURS[kind]);
    });

    let gems = 0;
    client.onChange('row', (row) => {
      if (!client.owns(row) || !client.hasAvatar) return;
      const { stunned } = client.me;
      if (row.gems < gems && (stunned.pending || stunned.active))
        this.rising(client.me.position, `−${gems - row.gems}`, COLOURS.danger);
      gems = row.gems;
    });
  }

  paint(context: CanvasRenderingContext2D, timeMs: number): void {
    for (const cue of this.cues) {
      const progress = Math.max(0, (timeMs - cue.startMs) / cue.durationMs);
      context.globalAlpha = Math.max(0, 1 - progress ** 2);
      if (progress < 1) cue.paint(context, progress);
    }
    context.globalAlpha = 1;
  }

  private add(durationMs: number, paint: Cue['paint']): void {
    const startMs = performance.now();
    this.cues = this.cues.filter((cue) => startMs < cue.startMs + cue.durationMs);
    this.cues.push({ startMs, durationMs, paint });
  }

  private beam(from: Vec2, to: Vec2, colour: string): void {
    this.add(BEAM_MS, (context, progress) => {
      line(context, from, to, 0.4 * (1 - progress), colour);
      line(context, from, to, 0.12 * (1 - progress), COLOURS.white);
    });
  }

  private sparks(at: Vec2, colour: string, radius: number): void {
    this.add(350, (context, progress) => {
      for (let i = 0; i < SPARKS; i++) {
        const out = (share: number): Vec2 => along(at, (TURN * i) / SPARKS, radius * share);
        line(context, out(0.2 + 0.8 * progress), out(0.5 + 0.5 * progress), 0.07, colour);
      }
    });
  }

  private rising({ x, y }: Vec2, text: string, colour: string): void {
    this.add(800, (context, progress) =>
      label(context, { x, y: y - 1.4 - 1.2 * progress }, text, 0.75, colour),
    );
  }
}
