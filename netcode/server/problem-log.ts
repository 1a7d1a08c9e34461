/** Reports what goes wrong in dedicated rooms: to the operator's callbacks, or else to the log. */
import { type Log, type SparingLog, sparing } from '../relay/log.js';
import type { Overload, ProblemListener, RuleError } from '../room/problems.js';
import type { RoomMetrics } from './room-metrics.js';

export class ProblemLog implements ProblemListener {
  private readonly log: SparingLog;

  constructor(
    log: Log,
    private readonly metrics: RoomMetrics,
    private readonly callbacks: Partial<ProblemListener>,
  ) {
    this.log = sparing(log);
  }

  readonly onError = (error: RuleError): void => {
    const { room, tick, rule, cause } = error;
    this.metrics.ruleErrors.inc({ rule });
    if (this.callbacks.onError) this.callbacks.onError(error);
    else this.log.error({ room, tick, rule, err: cause }, error.message);
  };

  readonly onOverload = (overload: Overload): void => {
    this.metrics.droppedSeconds.inc(overload.droppedMs / 1000);
    if (this.callbacks.onOverload) this.callbacks.onOverload(overload);
    else this.log.error(overload, 'A room cannot keep its tick rate, so its game time has slowed.');
  };

  /** The room has closed, or has moved to another process. */
  onRoomGone(room: string): void {
    this.log.flush(room);
  }
}
