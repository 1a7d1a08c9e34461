/** One cell's server. It has a process of its own, so that its CPU and its SCTP stack are its own. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { sharedNow } from './clock.js';
import { End } from './end.js';
import { SERVERS, urlOf } from './servers.js';

const { contender, host, origin, snapshots } = JSON.parse(process.argv[2]);
// `exit` would wait for node-datachannel's threads.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));

const download = createServer((_, response) => {
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(4096)) });
  endless.pipe(response.setHeader('access-control-allow-origin', '*'));
});
const end = new End(sharedNow);
const send = await new Promise((onReady) => {
  const urls = [
    SERVERS[contender]({ host, origin, receive: end.receive, onReady }),
    urlOf(download, host),
  ];
  Promise.all(urls).then(([url, downloadUrl]) => process.send({ url, downloadUrl }));
});

process.send('connected');
const [span] = await once(process, 'message');
const before = process.cpuUsage();
await end.stream(send, snapshots, span);
const { user, system } = process.cpuUsage(before);
process.send({ ...end.log, cpuShare: (user + system) / 1000 / (span.untilMs - span.fromMs) });
