/**
 * Hosts or joins as its address says, and tells the test how it fares. No automation touches the
 * page, since that would keep it from being hidden or throttled.
 */
import { join } from 'tautline/client';
import { host } from 'tautline/host';
import corridor from '../examples/corridor.js';

const { name, room, reportTo } = Object.fromEntries(new URLSearchParams(location.search));
const reports = new WebSocket(reportTo);
let timerBeats = 0;
setInterval(() => timerBeats++, 20);

async function enter() {
  const url = location.origin;
  const client = await (room ? join(corridor, { url, room }) : host(corridor, { url }));
  client.hold({ run: 1 });
  reports.onmessage = () =>
    reports.send(
      JSON.stringify({
        ...client.stats,
        at: performance.now(),
        room: client.room,
        hidden: document.hidden,
        timerBeats,
        id: client.me.id,
        places: client.all('runner').map(({ x }) => x),
      }),
    );
  if (reports.readyState !== WebSocket.OPEN)
    await new Promise((open) => reports.addEventListener('open', open));
  reports.send(name);
}

enter().catch((error) => reports.send(`${name} failed: ${error.message}`));
