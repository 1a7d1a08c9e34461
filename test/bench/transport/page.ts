/** The clients of all the cells that run side by side. */
import { CLIENTS } from './clients.js';
import { INPUTS } from './conditions.js';
import { End } from './end.js';

let offsetMs = 0;
let clients;
const clock = () => performance.now() + offsetMs;

async function download(url, chunks) {
  const reader = (await fetch(url)).body.getReader();
  for (;;) {
    const { value } = await reader.read();
    chunks.push([clock(), value.length]);
  }
}

Object.assign(window, {
  async connectAll(cells) {
    const connect = async (cell) => {
      const end = new End(clock);
      return { ...cell, end, send: await CLIENTS[cell.contender](cell.url, end.receive) };
    };
    clients = await Promise.all(cells.map(connect));
  },

  runAll(span, clockOffsetMs) {
    offsetMs = clockOffsetMs;
    const run = async ({ end, send, downloadUrl }) => {
      const chunks = [];
      if (downloadUrl) download(downloadUrl, chunks);
      await end.stream(send, INPUTS, span);
      return { ...end.log, chunks };
    };
    return Promise.all(clients.map(run)).then(JSON.stringify);
  },
});
