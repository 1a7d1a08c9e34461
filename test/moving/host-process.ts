/** A host in a process of its own, which a test can kill or pause. It answers each message with its state. */
import { host } from 'tautline/host';
import tally from './tally.js';

const client = await host(tally, { url: process.argv[2] });
const report = () =>
  process.send({
    room: client.room,
    isHost: client.isHost,
    id: client.me.id,
    chimes: client.all('clock')[0]?.chimes,
  });
process.on('message', report).on('disconnect', () => process.exit());
report();
