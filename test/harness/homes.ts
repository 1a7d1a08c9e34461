/** Machines behind NAT routers, each in a namespace of its own, on one shared "internet". */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { startHelper } from './far-host.js';

/** This namespace's own address on it. */
export const INTERNET_ADDRESS = '10.80.0.1';
export const INSIDE_ADDRESS = '192.168.7.2';

const here = (script) => execFileSync('sh', ['-ec', script]);

async function namespace() {
  const holder = await startHelper('unshare', ['--net', 'sh', '-c', 'echo ready; exec cat']);
  const enter = ['nsenter', `--net=/proc/${holder.pid}/ns/net`];
  const run = (script) => execFileSync(enter[0], [enter[1], 'sh', '-ec', script]);
  run('ip link set lo up');
  return { holder, enter, run };
}

export async function startHomes(count) {
  here(`ip link add internet type bridge
    ip address add ${INTERNET_ADDRESS}/24 dev internet
    ip link set internet up`);
  const holders = [];
  const homes = [];
  for (let i = 0; i < count; i++) {
    const [router, machine] = [await namespace(), await namespace()];
    const publicAddress = `10.80.0.${10 + i}`;
    holders.push(router.holder, machine.holder);
    here(`ip link add home${i} type veth peer name wan netns ${router.holder.pid}
      ip link set home${i} master internet up`);
    router.run(`ip link add lan type veth peer name eth netns ${machine.holder.pid}
      ip address add ${publicAddress}/24 dev wan
      ip address add 192.168.7.1/24 dev lan
      ip link set wan up
      ip link set lan up
      echo 1 > /proc/sys/net/ipv4/ip_forward`);
    machine.run(`ip address add ${INSIDE_ADDRESS}/24 dev eth
      ip link set eth up
      ip route add default via 192.168.7.1`);

    /** `outbound` and `mapped` are nftables rules. Nothing unasked gets in. */
    const configure = ({ outbound = '', mapped = '' } = {}) =>
      router.run(`nft -f - <<'END'
        flush ruleset
        table ip router {
          chain arriving { type nat hook prerouting priority -100; ${mapped}
          }
          chain leaving { type nat hook postrouting priority 100; oifname wan masquerade; }
          chain own { type filter hook input priority 0; iifname wan drop; }
          chain passing { type filter hook forward priority 0; ${outbound}
          }
        }\nEND`);
    configure();
    homes.push({ enter: machine.enter, publicAddress, configure });
  }
  async function stop() {
    here('ip link delete internet');
    for (const holder of holders) {
      holder.stdin.end();
      await once(holder, 'exit');
    }
  }
  return { homes, stop };
}
