/** One runner's lap through `simulate()`, and the record of it that the lab draws. */
import type { Settings } from 'tautline';
import { type Conditions, simulate } from 'tautline/testing';
import type { Cue, Stage } from './cues.js';
import { Dialogue } from './dialogue.js';
import { type RunnerOptions, runnerGame } from './runner.js';
import { UnnumberedClient } from './unnumbered-client.js';
import { Wire } from './wire.js';

/** Fixed, so that a lap is the same at any playback speed. */
export const STEP_MS = 5;
/** The runner first stands for this long, while the client's clock settles. */
export const WARM_UP_MS = 1500;
/** Running covers under half of this in a step. */
const JUMP_M = 0.15;

export interface RunSetup extends RunnerOptions {
  readonly network: Pick<Conditions, 'rttMs'> & Partial<Conditions>;
  readonly settings: Partial<Settings>;
  readonly cues: readonly Cue[];
  readonly keepsDialogue?: boolean;
}

export interface Sample {
  readonly atMs: number;
  /** Where the player sees the runner. */
  readonly clientM: number;
  readonly serverM: number;
  /** As the client measures it. */
  readonly rttMs: number;
}

export interface PullBack {
  readonly atMs: number;
  readonly fromM: number;
  readonly toM: number;
  /** The library's word for it. A model has none. */
  readonly cause?: string;
}

export class Run {
  readonly samples: Sample[] = [];
  readonly corrections: PullBack[] = [];
  /** How often the runner has jumped on the player's screen. */
  jumps = 0;
  /** How often the server runs, from the time between its last two wake-ups with a tick. */
  serverHz = 0;
  readonly stage: Stage;
  readonly wire: Wire;
  readonly dialogue: Dialogue | undefined;
  private readonly unnumbered: UnnumberedClient | undefined;
  private predicted = { tick: 0, x: 0, strideM: 0 };
  private served = { tick: 0, atMs: 0 };

  constructor(readonly setup: RunSetup) {
    const { network, settings, track, naive = {}, toleranceM = 0.01 } = setup;
    const game = runnerGame(setup, () => this.stage.sim.now).with(settings);
    const sim = simulate(game, { network });
    const client = sim.join();
    const [door] = sim.room.all('door');
    if (!door) throw new Error('The room has no door.');
    this.stage = { sim, client, door, runner: sim.avatarOf(client) };
    this.wire = new Wire(network, naive.ordered ?? false);
    client.link.onSend = (flight) => {
      this.wire.carry(flight);
      this.dialogue?.carry(flight);
    };
    while (this.nowMs < 0) this.simulateStep();

    if (setup.keepsDialogue) this.dialogue = new Dialogue(sim, client);
    if (naive.unnumbered) {
      this.unnumbered = new UnnumberedClient(client, {
        track,
        toleranceM,
        smoothingMs: Number(settings.smoothingMs) || 0,
        onCorrection: (fromM, toM) => this.corrections.push({ atMs: this.nowMs, fromM, toM }),
      });
    } else {
      client.on('correction', ({ cause }) => this.noteCorrection(cause));
    }
    client.hold({ run: true });
    this.sample();
  }

  /** Since the runner set off. */
  get nowMs(): number {
    return this.stage.sim.now - WARM_UP_MS;
  }

  get latest(): Sample {
    return this.samples.at(-1) as Sample;
  }

  get longestPullBackM(): number {
    return Math.max(0, ...this.corrections.map(({ fromM, toM }) => fromM - toM));
  }

  step(): void {
    this.simulateStep();
    this.unnumbered?.advance(STEP_MS);
    this.dialogue?.listen();
    const before = this.latest;
    this.sample();
    if (Math.abs(this.latest.clientM - before.clientM) > JUMP_M) this.jumps++;
  }

  private simulateStep(): void {
    const { stage, nowMs } = this;
    const isDue = (atMs: number): boolean => atMs <= nowMs && nowMs < atMs + STEP_MS;
    for (const cue of this.setup.cues) {
      if (isDue(cue.atMs)) cue.start(stage);
      if (isDue(cue.atMs + (cue.forMs ?? 0))) cue.end?.(stage);
    }
    stage.sim.run(STEP_MS);
    if (stage.sim.room.tick === this.served.tick) return;
    this.serverHz = 1000 / (nowMs - this.served.atMs);
    this.served = { tick: stage.sim.room.tick, atMs: nowMs };
  }

  private sample(): void {
    const { client, runner } = this.stage;
    const clientM = this.unnumbered?.drawnM ?? client.draw().me?.x ?? 0;
    const { tick, rttMs } = client.stats;
    this.samples.push({ atMs: this.nowMs, clientM, serverM: runner.x, rttMs });

    const { x } = client.me;
    const last = this.predicted;
    const isPlainTick = tick === last.tick + 1 && !this.wasJustCorrected;
    this.predicted = { tick, x, strideM: isPlainTick ? x - last.x : last.strideM };
  }

  private get wasJustCorrected(): boolean {
    return (this.corrections.at(-1)?.atMs ?? Number.NEGATIVE_INFINITY) >= this.nowMs - STEP_MS;
  }

  /** From where the runner would have been by now, to where the correction has put it. */
  private noteCorrection(cause: string): void {
    const { client } = this.stage;
    const { tick, x, strideM } = this.predicted;
    this.predicted = { tick: client.stats.tick, x: client.me.x, strideM };
    const fromM = Math.min(this.setup.track.lengthM, x + strideM * (this.predicted.tick - tick));
    this.corrections.push({ atMs: this.nowMs, fromM, toM: this.predicted.x, cause });
  }
}
