/** Whether the process that last ran a room can still be running it, now that its lease has ended. */
import type { Member } from '../member.js';
import type { Probe, ProbeResult } from '../probe.js';
import type { Found } from '../store/store.js';
import { OUTAGE_MARGIN } from '../timing.js';

/** All of a process's rooms ask at once. */
const ANSWER_KEPT_MS = 1000;

/** One that is `alive` answers this process, but not the store. */
export type RunnerState = 'stopped' | 'alive' | 'unknown';

export class RunnerCheck {
  private readonly asked = new Map<string, Promise<RunnerState>>();

  constructor(
    private readonly member: Member,
    private readonly probe: Probe,
  ) {}

  async stateOf({ room, unwrittenMs }: Found): Promise<RunnerState> {
    const { member, asked } = this;
    const { runner, runnerUrl, voters, maxOutageMs } = room;
    const isPastOutage = unwrittenMs >= OUTAGE_MARGIN * maxOutageMs;
    if (runner === '' || runner === member.id || voters === '' || isPastOutage) return 'stopped';
    // Two cannot listen at one address.
    if (runnerUrl === member.url) return 'stopped';
    const known = asked.get(runner);
    if (known) return known;
    const asking = this.ask(runner, runnerUrl);
    asked.set(runner, asking);
    asking.then(() => member.parts.jobs.doTimer(ANSWER_KEPT_MS, () => asked.delete(runner)));
    return asking;
  }

  /** A router may refuse whatever comes from inside, so a refusal counts only where this process can reach itself. */
  private async ask(runner: string, url: string): Promise<RunnerState> {
    const { member } = this;
    const [there, here] = await Promise.all([this.reach(url), this.reach(member.url)]);
    if (there.id !== undefined) return there.id === runner ? 'alive' : 'stopped';
    return there.isRefused && here.id === member.id ? 'stopped' : 'unknown';
  }

  private reach(url: string): Promise<ProbeResult> {
    return url === '' || url.includes('{host}') ? Promise.resolve({}) : this.probe(url);
  }
}
