/** Many processes that share one directory of rooms. */

import { Drain } from './drain.js';
import { Adoption } from './failover/adoption.js';
import { RunnerCheck } from './failover/runner-check.js';
import { TakeOver } from './failover/take-over.js';
import { Member, type MemberParts } from './member.js';
import { Moves } from './moves.js';
import type { ClusterSettings } from './options.js';
import { Outage } from './outage.js';
import { Peers } from './peers.js';
import type { Probe } from './probe.js';
import { Router } from './router.js';

export type ClusterParts = ClusterSettings & MemberParts & { readonly probe: Probe };

export class Cluster {
  readonly member: Member;
  readonly router: Router;
  readonly drain: Drain;

  constructor(private readonly parts: ClusterParts) {
    const member = new Member(parts);
    const [moves, peers, outage] = [new Moves(parts.log), new Peers(member), new Outage(member)];
    const runners = new RunnerCheck(member, parts.probe);
    const adoption = new Adoption(member, moves, runners);
    this.member = member;
    this.router = new Router(member, moves, peers, new TakeOver(member, peers, adoption, runners));
    this.drain = new Drain({ ...parts, member, moves, peers, adoption });
    member.afterBeat = (beat) => {
      outage.update(parts.clock());
      peers.announce();
      if (beat && !member.isDraining) adoption.takeIn(beat);
    };
  }

  start(port: number): Promise<void> {
    return this.member.start(this.parts.publicUrl.replaceAll('{port}', String(port)));
  }
}
