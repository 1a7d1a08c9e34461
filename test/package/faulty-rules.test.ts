/** What the command logs of a game's faults, and that it outlives them. */
import { join } from 'tautline/client';
import { expect, test } from 'vitest';
import corridor from '../examples/corridor.js';
import { projectWith, started } from '../harness/command.js';
import { describeWith } from '../harness/needs.js';
import { closing, soon } from '../live/party.js';

const gameWith = (rules) =>
  projectWith({
    'game.ts': `import game from './corridor.js';
      export default game.withRules({ ${rules} });`,
  });
const occurrencesIn = (lines) => lines.reduce((sum, { repeats = 1 }) => sum + repeats, 0);

describeWith(['package'], 'a faulty game', () => {
  test("hides no room's errors behind another's, and has each counted", async () => {
    const cwd = gameWith(`
      onTick(room) {
        globalThis.noisy ??= room.code;
        if (room.code !== globalThis.noisy || globalThis.thrown === 60) return;
        globalThis.thrown = (globalThis.thrown ?? 0) + 1;
        throw new Error('noise ' + globalThis.thrown);
      },
      async onLeave() { throw new Error('Cannot save.'); }`);
    const { url, metricsPort, logs } = await started(cwd, 'serve game.ts --metrics-port 0');
    const metrics = async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
    const linesOf = (rule) => logs.filter((line) => line.rule === rule);
    const enter = () => join(corridor, { url, create: {}, dataChannel: false });
    const noisy = await enter();
    const others = await Promise.all(Array.from({ length: 25 }, enter));
    await Promise.all(others.map((client) => client.leave()));

    await soon(() =>
      linesOf('onLeave')
        .map(({ room }) => room)
        .sort(),
    ).toEqual(others.map(({ room }) => room).sort());
    await soon(metrics).toContain('tautline_rule_errors_total{rule="onTick"} 60\n');
    expect(await metrics()).toContain('tautline_rule_errors_total{rule="onLeave"} 25\n');
    await noisy.leave();
    await soon(() => occurrencesIn(linesOf('onTick'))).toBe(60);
    expect(linesOf('onTick').length).toBeLessThan(25);
    expect(linesOf('onTick').at(-1)).toMatchObject({
      room: noisy.room,
      err: { message: 'noise 60' },
    });
  });

  test.for([1, 2])(
    'plays on past rejections that nothing awaits, with --workers %i',
    async (workers) => {
      const cwd = gameWith(`
      onCreate() {
        for (let i = 0; i < 30; i++) (async () => { throw new Error('db refused'); })();
        Promise.reject();
      }`);
      const server = await started(cwd, `serve game.ts --workers ${workers} --drain-ms 0`);
      const rejections = () => server.logs.filter(({ msg }) => msg.includes('nothing awaited'));
      const ann = await closing(join(corridor, { url: server.url }));
      const bob = await closing(join(corridor, { url: server.url, room: ann.room }));
      await soon(() => ann.all('runner')).toHaveLength(2);
      await Promise.all([ann.leave(), bob.leave()]);

      server.child.kill();
      expect(await server.closed).toBe(0);
      expect(rejections()[0].err.stack).toMatch(/db refused[\s\S]*game\.ts:4:/);
      expect(occurrencesIn(rejections())).toBe(31);
      expect(rejections().length).toBeLessThan(15);
      expect(server.logs.filter(({ url }) => url)).toHaveLength(workers);
    },
  );
});
