/** Answers one client's offers of a DataChannel, one at a time. */

import type { Channel, UdpAddress } from '../links/link.js';
import { RateLimit } from '../rate-limit.js';
import { CHANNEL_ANSWER_MS } from '../timing.js';
import { candidateLines, MAX_CANDIDATES, rebuildDescription } from './sdp.js';
import type { Candidate, Description } from './signals.js';

/** Each offer costs a peer connection. An honest client makes one every few seconds at most. */
const OFFERS_PER_SECOND = 1;
const OFFER_BURST = 5;

/** How the client behind one socket can get a channel. */
export interface Entrance {
  answerChannel(): Channel;
  /** A server's addresses. With them, the client's own are ignored; without, peers trade theirs. */
  candidatesOf?(channel: Channel): readonly UdpAddress[];
}

export class ChannelAnswerer {
  private opening: { channel: Channel; attempt: number; sinceMs: number } | undefined;
  /** Of the newest attempt that has had any. They may come before its offer. */
  private candidates = { attempt: -1, lines: [] as string[] };
  private readonly offerRate = new RateLimit(OFFERS_PER_SECOND, OFFER_BURST);

  constructor(
    private readonly signal: (signal: Description | Candidate) => void,
    private readonly onOpen: (channel: Channel, nowMs: number) => void,
  ) {}

  get dueMs(): number {
    return (this.opening?.sinceMs ?? Number.POSITIVE_INFINITY) + CHANNEL_ANSWER_MS;
  }

  acceptOffer({ attempt, sdp, relayed }: Description, entrance: Entrance, nowMs: number): void {
    const offer = this.offerRate.allows(nowMs) && rebuildDescription(sdp);
    if (!offer) return;
    this.close();
    let channel: Channel;
    try {
      channel = entrance.answerChannel();
    } catch {
      // Out of descriptors, say. The client plays on over its socket, and offers again.
      return;
    }
    this.opening = { channel, attempt, sinceMs: nowMs };
    channel.onDescription = (own) => {
      const answer = rebuildDescription(own)?.concat(
        candidateLines(entrance.candidatesOf?.(channel) ?? []),
      );
      if (answer) this.signal({ type: 'answer', attempt, sdp: answer, relayed });
    };
    channel.onOpen = (atMs) => {
      this.opening = undefined;
      this.onOpen(channel, atMs);
    };
    if (!entrance.candidatesOf) {
      channel.onCandidate = (candidate) => this.signal({ type: 'candidate', attempt, candidate });
    }
    channel.acceptDescription(offer);
    if (this.candidates.attempt === attempt)
      for (const line of this.candidates.lines) channel.acceptCandidate(line);
  }

  acceptCandidate({ attempt, candidate }: Candidate, entrance: Entrance): void {
    if (entrance.candidatesOf) return;
    if (attempt !== this.candidates.attempt) this.candidates = { attempt, lines: [] };
    if (this.candidates.lines.length >= MAX_CANDIDATES) return;
    this.candidates.lines.push(candidate);
    if (this.opening?.attempt === attempt) this.opening.channel.acceptCandidate(candidate);
  }

  update(nowMs: number): void {
    if (nowMs > this.dueMs) this.close();
  }

  /** Gives up a channel that has not opened yet. */
  close(): void {
    this.opening?.channel.close();
    this.opening = undefined;
  }
}
