/** A client on virtual time, with a link and a page that a test can disturb. */

import { UPDATE_INTERVAL_MS } from '../../transport/connect.js';
import { Connection, GATE_MARGIN_MS } from '../../transport/connection.js';
import { ConnectionError } from '../../transport/errors.js';
import { expired } from '../../transport/handshake/acceptor.js';
import { checkDuration, type SimulatedLink } from '../../transport/links/simulated.js';
import type { Mail } from '../../transport/mail.js';
import { GameClient } from '../client/game-client.js';
import type { Game } from '../game/define-game.js';
import type { Admission, Authority } from '../room/authority.js';
import type { Session } from '../room/session.js';
import { PausableLink } from './pausable-link.js';

const HANDSHAKE_ROUND_TRIPS = 3;

export interface SeatSetup {
  readonly game: Game;
  readonly authority: Authority;
  readonly admission: Admission;
  readonly link: SimulatedLink;
  readonly clockRate: number;
  readonly now: () => number;
  /** The room's own clock, which runs ahead while a slow tick is in progress. */
  readonly roomNow: () => number;
  readonly onError: (error: unknown) => void;
}

export class SimulatedSeat {
  readonly client: GameClient;
  session: Session;
  readonly connection: Connection;
  readonly link: SimulatedLink;
  private clientEnd: PausableLink;
  private roomEnd: PausableLink;
  /** While the room has moved, and the client has yet to find it. */
  private reunion: { readonly atMs: number; readonly mail: Mail } | undefined;
  private readonly localNow: () => number;
  private frozenUntilMs = 0;
  private wakeAtMs = 0;
  /** On the client's clock. */
  private wantedAtMs = 0;

  constructor(private readonly setup: SeatSetup) {
    const { game, authority, link, clockRate, now, roomNow, onError } = setup;
    const joinedAtMs = now();
    // No two machines count from the same moment.
    const clock = (): number => 1e6 + (now() - joinedAtMs) * clockRate;
    this.localNow = clock;
    this.link = link;
    this.clientEnd = new PausableLink(link.client);
    this.roomEnd = new PausableLink(link.server);

    const roomSide = new Connection(roomNow(), { gateMarginMs: GATE_MARGIN_MS.server });
    roomSide.attach(this.roomEnd, roomNow());
    this.session = authority.admit(roomSide, setup.admission);
    const connection = new Connection(clock());
    connection.attach(this.clientEnd, clock());
    connection.onWakeWanted = (atMs) => {
      this.wantedAtMs = atMs;
    };
    this.connection = connection;
    this.client = new GameClient({ game, connection, room: authority.room.code, clock, onError });

    connection.whenClosed((reason) => tell(this.session.connection, reason));
    roomSide.whenClosed((reason) => tell(connection, reason));
  }

  /** The room has stopped, and says no more. */
  cutOff(): void {
    this.session.connection.isSuspended = true;
    this.reunion = undefined;
  }

  /** The client dials again, which takes as long as a real handshake. */
  follow(session: Session): void {
    const { connection, setup } = this;
    this.session = session;
    const atMs = setup.now() + HANDSHAKE_ROUND_TRIPS * connection.stats.rttMs;
    this.reunion = { atMs, mail: session.connection.mail };
    session.connection.whenClosed((reason) => tell(connection, reason));
    connection.whenClosed((reason) => tell(session.connection, reason));
  }

  /** The room has gone back to before this player joined. */
  lose(): void {
    for (const end of [this.connection, this.session.connection]) end.abort(expired());
  }

  get isOver(): boolean {
    return this.connection.state === 'closed' && this.session.connection.state === 'closed';
  }

  get nextClientEventMs(): number {
    return Math.min(this.link.nextArrivalMs, Math.max(this.wakeAtMs, this.frozenUntilMs));
  }

  freeze(durationMs: number): void {
    checkDuration(durationMs);
    this.frozenUntilMs = Math.max(this.frozenUntilMs, this.setup.now() + durationMs);
  }

  runClient(): void {
    const nowMs = this.setup.now();
    this.link.deliver();
    if (nowMs < this.frozenUntilMs || (nowMs < this.wakeAtMs && !this.clientEnd.hasMail)) return;
    const localMs = this.localNow();
    if (this.reunion && nowMs >= this.reunion.atMs) this.reunite(this.reunion.mail, localMs);
    this.clientEnd.flush(localMs);
    const tickInMs = this.client.update() - localMs;
    const wantedInMs = this.wantedAtMs > localMs ? this.wantedAtMs - localMs : UPDATE_INTERVAL_MS;
    const waitMs = Math.min(UPDATE_INTERVAL_MS, tickInMs, wantedInMs);
    this.connection.update(localMs);
    // Like a real timer, it never fires within the same instant.
    this.wakeAtMs = nowMs + Math.max(0.01, waitMs / this.setup.clockRate + 1e-6);
  }

  runRoomSide(isUpkeepDue: boolean): void {
    const nowMs = this.setup.roomNow();
    this.roomEnd.flush(nowMs);
    if (isUpkeepDue) this.session.connection.update(nowMs);
  }

  private reunite(mail: Mail, localMs: number): void {
    const { connection, link } = this;
    this.reunion = undefined;
    if (connection.state === 'closed') return;
    connection.restart(mail, localMs);
    link.reopen();
    this.clientEnd = new PausableLink(link.client);
    this.roomEnd = new PausableLink(link.server);
    this.session.connection.attach(this.roomEnd, this.setup.roomNow());
    connection.attach(this.clientEnd, localMs);
  }
}

/** A real goodbye is a signal on the WebSocket. An end that has heard nothing cannot send one. */
function tell(other: Connection, reason: ConnectionError): void {
  if (reason.code !== 'timed-out') other.abort(new ConnectionError(reason.code, reason.message));
}
