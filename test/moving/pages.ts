/** Three Chromium pages in one hosted room. The second has a browser of its own, to be killed. */
import { launchChromium, openPage } from '../harness/browser.js';

export async function threePages(url, prefix) {
  const browsers = [await launchChromium(prefix), await launchChromium(prefix)];
  async function enter(browser, query) {
    const page = await openPage(browser, `${url}/${query}`);
    await page.waitForFunction("window.client?.stats.link === 'datachannel'");
    return page;
  }
  const first = await enter(browsers[0], '');
  const query = `?room=${await first.evaluate('client.room')}`;
  const second = await enter(browsers[1], query);
  const third = await enter(browsers[0], query);
  const session = await browsers[1].newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  return {
    pages: [first, second, third],
    killSecond() {
      for (const { id, type } of processInfo) {
        if (['browser', 'renderer', 'network.mojom.NetworkService'].includes(type))
          process.kill(id, 'SIGKILL');
      }
    },
    close: () => Promise.all(browsers.map((browser) => browser.close())),
  };
}
