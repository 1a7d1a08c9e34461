/** The client's side of signaling: the handshake, then a new socket whenever one is needed. */
import { Connection, type ConnectionOptions } from '../connection.js';
import { ConnectionError, hostLeft, messageOf } from '../errors.js';
import type { IceServer, Platform, Socket } from '../links/link.js';
import { Doors, IN_CIRCLES } from './address-list.js';
import { ChannelDialer, type Target } from './channel-dialer.js';
import {
  type Bye,
  checkSignal,
  decodeSignal,
  type Hello,
  type JoinRequest,
  PROTOCOL_VERSION,
  type Signal,
  sendSignal,
  type Welcome,
} from './signals.js';

export const HANDSHAKE_MS = 5000;
export const REDIAL_INTERVAL_MS = 1000;
/** After a change of network the old links fail in silence, so a new socket is tried beside them. */
const REDIAL_AFTER_SILENCE_MS = 2500;
/** Once the relay has lost a host, a silence this long means that it has gone. */
const ORPHAN_SILENCE_MS = 2000;
/** A host is only another player. An honest one never sends nonsense at all. */
const MAX_MALFORMED_FROM_HOST = 8;

export interface DialOptions
  extends Pick<ConnectionOptions, 'onError'>,
    Pick<JoinRequest, 'create' | 'options'> {
  /** The server's address, such as `http://localhost:4000`. */
  readonly url: string;
  /** Names what the bytes mean. The server refuses any but its own. */
  readonly definition: string;
  /** Null is the same as none, as `URLSearchParams.get` gives it. */
  readonly room?: string | null;
  /** Handed to the server's `authenticate`, and to nobody else. */
  readonly credentials?: string;
  /** `false` keeps the connection on the WebSocket. Default `true`. */
  readonly dataChannel?: boolean;
  /** @internal A relay asks this guest to host. The next socket that is opened should lead there. */
  readonly onTakeOver?: (invitation: Invitation) => void;
}

export interface Invitation {
  readonly url: string;
  readonly room: string;
  readonly hostToken: string;
  /** This guest's own. */
  readonly seatToken: string;
}

export interface DialListener {
  /** Runs before the first packet is read. */
  onConnect(connection: Connection, welcome: Pick<Welcome, 'room' | 'hosted'>, nowMs: number): void;
  onFail(error: ConnectionError): void;
}

export function unreachable(url: string, reason: string): ConnectionError {
  const advice = 'Check the address, and that the server is running and allows this page.';
  return new ConnectionError('unreachable', `Cannot reach ${url}: ${reason}. ${advice}`);
}

export function errorOf(signal: Signal | undefined, url: string): ConnectionError {
  if (signal?.type === 'bye') return new ConnectionError(signal.code, signal.message);
  return new ConnectionError(
    'bad-peer',
    `${url} does not speak Tautline's protocol. Check the address.`,
  );
}

/** Whether a refusal is only for now, so that whoever was admitted before should dial again. */
export function mayPass({ code }: Bye): boolean {
  return code === 'server-full' || code === 'unreachable';
}

export class Dialer {
  private hello: Hello;
  private readonly doors: Doors;
  private connection: Connection | undefined;
  private direct: ChannelDialer | undefined;
  private relayed: ChannelDialer | undefined;
  private iceServers: readonly IceServer[] = [];
  private socket: Socket | undefined;
  /** A socket that has not been welcomed yet. */
  private dialing: Socket | undefined;
  private dialedAtMs = Number.NEGATIVE_INFINITY;
  private failed = false;
  /** Why the relay can do no more for us. A direct channel to a host plays on without it. */
  private orphaned: ConnectionError | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly options: DialOptions,
    private readonly listener: DialListener,
  ) {
    const { definition, credentials, create } = options;
    const request = { room: options.room ?? undefined, create, options: options.options };
    const canHost = options.onTakeOver && options.dataChannel !== false;
    const opening = { version: PROTOCOL_VERSION, definition, credentials };
    this.hello = { type: 'hello', ...opening, ...request, canHost };
    this.doors = new Doors(options.url);
    checkSignal(this.hello);
  }

  /** The first call dials. */
  update(nowMs: number): void {
    const { connection } = this;
    connection?.update(nowMs);
    if (this.failed || connection?.state === 'closed') return;

    const sinceDialMs = nowMs - this.dialedAtMs;
    const silentMs = connection?.silentForMs(nowMs) ?? 0;
    if (this.orphaned) {
      const isGone = this.orphaned.code === 'host-left' && silentMs > ORPHAN_SILENCE_MS;
      if (connection?.link !== 'datachannel') this.end(this.orphaned);
      else if (isGone || !this.direct?.isAttached) this.end(hostLeft());
    } else if (this.dialing) {
      if (sinceDialMs > HANDSHAKE_MS) this.abandonDial(`no answer in ${HANDSHAKE_MS / 1000} s`);
    } else if (!this.socket || silentMs > REDIAL_AFTER_SILENCE_MS) {
      if (sinceDialMs >= REDIAL_INTERVAL_MS) this.dial(nowMs);
    }
    const canSignal = this.socket !== undefined && !this.dialing;
    this.relayed?.update(nowMs, canSignal);
    this.direct?.update(nowMs, canSignal);
    if (connection && this.direct) connection.fallback = this.direct.fallback;
  }

  private dial(nowMs: number): void {
    this.dialedAtMs = nowMs;
    try {
      const socket = this.platform.openSocket(this.doors.next());
      this.dialing = socket;
      socket.onOpen = (atMs) => {
        const silentMs =
          this.connection && Math.max(0, Math.round(this.connection.silentForMs(atMs)));
        sendSignal(socket, { ...this.hello, silentMs });
      };
      socket.onText = (text, atMs) => this.handle(decodeSignal(text), socket, atMs);
      socket.onClose = (reason) => {
        this.dialedAtMs -= this.doors.skippedShare * REDIAL_INTERVAL_MS;
        this.abandonDial(reason);
      };
    } catch (error) {
      this.abandonDial(messageOf(error));
    }
  }

  private abandonDial(reason: string): void {
    this.dialing?.close();
    this.dialing = undefined;
    if (!this.connection) this.end(unreachable(this.doors.current, reason));
  }

  private handle(signal: Signal | undefined, socket: Socket, nowMs: number): void {
    // A socket that is being replaced has no say in where to go, or it would undo the dial.
    if (this.dialing && socket !== this.dialing && signal?.type === 'redirect' && !signal.url)
      return;
    if (signal?.type === 'welcome' && socket === this.dialing) this.adopt(socket, signal, nowMs);
    else if (signal?.type === 'answer')
      (signal.relayed ? this.relayed : this.direct)?.acceptAnswer(signal);
    else if (signal?.type === 'candidate') this.direct?.acceptCandidate(signal);
    else if (signal?.type === 'bye' && this.connection) this.onBye(signal, socket);
    else if (signal?.type === 'redirect') this.follow(signal.url, nowMs);
    else if (signal?.type === 'take-over') this.takeOver(signal.token, nowMs);
    else this.end(errorOf(signal, this.doors.current));
  }

  private takeOver(hostToken: string, nowMs: number): void {
    const { room = '', token: seatToken = '' } = this.hello;
    this.options.onTakeOver?.({ url: this.doors.current, room, hostToken, seatToken });
    this.follow(undefined, nowMs);
  }

  private follow(url: string | undefined, nowMs: number): void {
    this.hello = { ...this.hello, isRedirected: true };
    if (this.connection) this.connection.isLocal = false;
    this.dialing?.close();
    if (this.doors.redirect(url)) this.dial(nowMs);
    else this.abandonDial(IN_CIRCLES);
  }

  private onBye(bye: Bye, socket: Socket): void {
    const error = errorOf(bye, this.doors.current);
    if (mayPass(bye) && socket === this.dialing) this.abandonDial(bye.message);
    else if (bye.fromRelay && this.relayed) this.orphaned ??= error;
    else this.end(error);
  }

  private adopt(socket: Socket, welcome: Welcome, nowMs: number): void {
    const { epoch = 0, mail } = welcome;
    const { epoch: lastEpoch = epoch } = this.hello;
    if (epoch < lastEpoch) {
      this.abandonDial('it has an outdated copy of the room');
      return;
    }
    const isFirst = !this.connection;
    const isLocal = socket.kind !== 'websocket';
    const connection = this.connection ?? this.open(welcome, isLocal, nowMs);
    const isMoved = epoch > lastEpoch && mail !== undefined;
    connection.isLocal = isLocal;
    if (isMoved) connection.restart(mail, nowMs);
    if (isFirst || isMoved) this.dialChannels(connection, welcome);
    this.hello = { ...this.hello, epoch };
    this.doors.onAdmitted(welcome.doors);
    this.iceServers = welcome.iceServers ?? [];
    this.dialing = undefined;
    this.socket = socket;
    connection.attach(socket, nowMs, () => {
      this.socket = undefined;
    });
    this.direct?.startOver();
    this.relayed?.startOver();
    if (isFirst) this.listener.onConnect(connection, welcome, nowMs);
    this.update(nowMs);
  }

  private open(
    { token, graceMs, room, hosted }: Welcome,
    isLocal: boolean,
    nowMs: number,
  ): Connection {
    const { definition, onError } = this.options;
    const maxMalformed = hosted || isLocal ? MAX_MALFORMED_FROM_HOST : undefined;
    const connection = new Connection(nowMs, { graceMs, onError, maxMalformed });
    this.connection = connection;
    const { canHost } = this.hello;
    this.hello = { type: 'hello', version: PROTOCOL_VERSION, definition, room, token, canHost };
    connection.whenClosed(() => {
      this.dialing?.close();
      sendSignal(this.socket, { type: 'bye', code: 'closed', message: '' });
    });
    return connection;
  }

  private dialChannels(connection: Connection, { hosted }: Welcome): void {
    this.direct?.startOver();
    this.relayed?.startOver();
    this.direct = this.relayed = undefined;
    const signal = (sent: Signal): void => sendSignal(this.socket, sent);
    const dialerTo = (target: Target): ChannelDialer => {
      const kind = target === 'relay' ? 'relayed' : 'datachannel';
      const offer = () =>
        this.platform.openChannel({ role: 'offer', kind, iceServers: this.iceServers });
      return new ChannelDialer(connection, target, offer, signal);
    };
    if (connection.isLocal) return;
    if (this.options.dataChannel === false) {
      connection.fallback = { code: 'disabled', message: 'The dataChannel option is false.' };
    } else {
      this.direct = dialerTo(hosted ? 'peer' : 'server');
      this.relayed = hosted ? dialerTo('relay') : undefined;
    }
  }

  private end(error: ConnectionError): void {
    if (this.connection) {
      this.connection.abort(error);
      return;
    }
    this.failed = true;
    this.dialing?.close();
    this.listener.onFail(error);
  }
}
