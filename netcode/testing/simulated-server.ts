/** The machine that runs a simulation's room: its worker, its load and its checkpoints. */

import { DEFAULT_GRACE_MS, UPDATE_INTERVAL_MS } from '../../transport/timing.js';
import { JobWorker } from '../jobs/job-worker.js';
import { timeoutAlarm } from '../jobs/start-worker.js';
import { type MigratableOptions, MigratableRoom } from '../migration/migratable-room.js';
import type { ProblemListener } from '../room/problems.js';
import type { UnfinishedRule } from '../room/rules/async-rules.js';
import { Accounts } from '../room/seats/accounts.js';
import type { Game } from '../schema/define-game.js';

export interface RoomLoad {
  /** The room's process runs only this often, and packets wait for it. */
  readonly wakeEveryMs?: number;
  /** How long each tick takes. */
  readonly tickCostMs?: number;
}

export type Opening = Pick<MigratableOptions, 'from' | 'epoch' | 'seed'> &
  Partial<MigratableOptions>;

export class SimulatedServer {
  readonly worker: JobWorker;
  load: Required<RoomLoad> = { wakeEveryMs: 0, tickCostMs: 0 };
  /** With one that is still closing while the next is open. */
  private readonly rooms = new Set<MigratableRoom>();
  private readonly accounts = new Accounts();
  private tokens = 0;
  private busyUntilMs = 0;
  private asleepUntilMs = 0;
  private upkeepAtMs = 0;

  constructor(
    private readonly game: Game,
    private readonly virtualNow: () => number,
    private readonly problems: ProblemListener & { onError(error: unknown): void },
  ) {
    this.worker = new JobWorker({ clock: () => this.nowMs, onError: problems.onError });
  }

  /** Its own clock, which runs ahead while a slow tick is in progress. */
  get nowMs(): number {
    return Math.max(this.virtualNow(), this.busyUntilMs);
  }

  get nextEventMs(): number {
    const { freeAtMs } = this;
    return freeAtMs > this.virtualNow()
      ? freeAtMs
      : Math.min(this.worker.nextRunMs, this.upkeepAtMs);
  }

  get unfinished(): UnfinishedRule[] {
    for (const room of this.rooms) if (room.authority.hasEnded) this.rooms.delete(room);
    return [...this.rooms].flatMap(({ authority }) => [...authority.asyncRules.unfinished]);
  }

  /** Call its `start` next. */
  open(opening: Opening, game = this.game): MigratableRoom {
    const room: MigratableRoom = new MigratableRoom(game, {
      ...this.problems,
      code: 'SIMULATED',
      worker: this.worker,
      accounts: this.accounts,
      graceMs: DEFAULT_GRACE_MS,
      // A checkpoint's seats have lower ids, so their tokens are never made again.
      newToken: () => `${room.authority.nextPlayerId}.${this.tokens++}`,
      ...opening,
      afterTick: (startedMs) => {
        this.busyUntilMs = this.nowMs + this.load.tickCostMs;
        opening.afterTick?.(startedMs);
      },
    });
    this.rooms.add(room);
    return room;
  }

  /** Network input first, then jobs, as on a server. */
  run(readNetwork: (isUpkeepDue: boolean) => void): void {
    const nowMs = this.virtualNow();
    if (nowMs < this.freeAtMs) return;
    const isUpkeepDue = nowMs >= this.upkeepAtMs;
    if (isUpkeepDue) this.upkeepAtMs = nowMs + UPDATE_INTERVAL_MS;
    readNetwork(isUpkeepDue);
    this.worker.run();
    if (this.worker.nextRunMs > this.nowMs) this.asleepUntilMs = nowMs + this.load.wakeEveryMs;
  }

  /** What a rule waits for takes real time, so that is what its limit is counted in here. */
  async settle(): Promise<void> {
    const alarm = timeoutAlarm();
    this.worker.finish();
    for (let rules = this.unfinished; rules.length > 0; rules = this.unfinished) {
      await new Promise<unknown>((resolve) => {
        alarm.set(this.game.schema.settings.ruleTimeoutMs, () => resolve(undefined));
        Promise.all(rules.map(({ settled }) => settled)).then(resolve);
      });
      alarm.stop();
      for (const rule of rules) rule.expire();
      this.worker.finish();
    }
  }

  private get freeAtMs(): number {
    return Math.max(this.busyUntilMs, this.asleepUntilMs);
  }
}
