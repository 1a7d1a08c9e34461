/** A second network namespace, a delayed link away, with loss applied by nftables at the IP level. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

export const NEAR_ADDRESS = '10.77.0.1';
const DELAY_LINE = fileURLToPath(new URL('delay-line.py', import.meta.url));

/** Each helper ends when its standard input does, so none can outlive the test. */
export async function startHelper(command, args) {
  const helper = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  helper.exited = once(helper, 'exit');
  await once(helper.stdout, 'data', { signal: AbortSignal.timeout(10_000) });
  return helper;
}

export async function startFarHost({ rttMs }) {
  const holder = await startHelper('unshare', ['--net', 'sh', '-c', 'echo ready; exec cat']);
  const line = await startHelper('python3', [DELAY_LINE, 'near', 'far', String(rttMs / 2)]);
  const enter = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  const near = (script) => execFileSync('sh', ['-ec', script]).toString();
  const far = (script) => execFileSync(enter[0], [enter[1], 'sh', '-ec', script]).toString();

  near(`ip link set far netns ${holder.pid}
    ip address add ${NEAR_ADDRESS}/24 dev near
    ip link set near up`);
  far(`ip link set lo up
    ip address add 10.77.0.2/24 dev far
    ip link set far up
    ip route add default dev far`);

  /** Dropped on arrival: a drop on the way out would tell the sender at once. */
  function drop(match) {
    const rules = (device) => `nft -f - <<'END'
      flush ruleset
      table inet faults {
        chain arriving {
          type filter hook input priority 0
          ${match === undefined ? '' : `iifname ${device} ${match} counter drop`}
        }
      }\nEND`;
    near(rules('near'));
    far(rules('far'));
  }

  return {
    enter,
    lose: (percent) => drop(`numgen random mod 100 < ${percent}`),
    blockUdp: () => drop('meta l4proto udp'),
    blackOut: () => drop(''),
    heal: () => drop(undefined),
    /** Packets dropped on their way up since the last change. */
    droppedUp: () => Number(/packets (\d+)/.exec(near('nft list ruleset'))[1]),
    /** Gives this side one more address, whose path can have conditions of its own. */
    addAddress(index) {
      const address = `10.77.0.${10 + index}`;
      near(`ip address replace ${address}/24 dev near`);
      return address;
    },
    /** Sets those paths' conditions, by address. Resolves to what they carried since the last call. */
    async shape(conditions) {
      line.stdin.write(`${JSON.stringify(conditions)}\n`);
      const [answer] = await once(line.stdout, 'data', { signal: AbortSignal.timeout(10_000) });
      return JSON.parse(answer);
    },
    /** The host moves to another address, as a phone does when it leaves Wi-Fi. */
    renumber: (last) =>
      far(`ip address flush dev far
        ip address add 10.77.0.${last}/24 dev far
        ip route replace default dev far`),
    async stop() {
      near('nft flush ruleset');
      for (const helper of [line, holder]) {
        helper.stdin.end();
        await helper.exited;
      }
    },
  };
}
