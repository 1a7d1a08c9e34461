/** The rooms that are on their way in or out. A room makes one move at a time. */
import type { Log } from '../relay/log.js';

export class Moves {
  /** None of these rejects. */
  private readonly byCode = new Map<string, Promise<void>>();

  constructor(private readonly log: Log) {}

  /** If the room is moving already, that move is waited for instead. */
  run(code: string, steps: () => Promise<void>): Promise<void> {
    const moving =
      this.byCode.get(code) ??
      steps()
        .catch((err: unknown) => this.log.error({ room: code, err }, 'A room did not move.'))
        .finally(() => this.byCode.delete(code));
    this.byCode.set(code, moving);
    return moving;
  }

  async finished(code?: string): Promise<void> {
    if (code !== undefined) await this.byCode.get(code);
    else while (this.byCode.size > 0) await Promise.all(this.byCode.values());
  }
}
