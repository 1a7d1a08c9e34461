/** Looks at a page as a player would. */

/** How many pixels of its canvas are near that colour, and their centre. */
export async function findColour(page, rgb) {
  const png = await page.screenshot({ clip: await page.locator('canvas').first().boundingBox() });
  return page.evaluate(
    async ([base64, rgb]) => {
      const file = await fetch(`data:image/png;base64,${base64}`);
      const image = await createImageBitmap(await file.blob());
      const pen = new OffscreenCanvas(image.width, image.height).getContext('2d');
      pen.drawImage(image, 0, 0);
      const { data, width } = pen.getImageData(0, 0, image.width, image.height);
      let [count, x, y] = [0, 0, 0];
      for (let pixel = 0; pixel < data.length / 4; pixel++) {
        if (rgb.some((part, i) => Math.abs(data[4 * pixel + i] - part) > 8)) continue;
        count += 1;
        x += pixel % width;
        y += Math.floor(pixel / width);
      }
      return { count, x: x / count, y: y / count };
    },
    [png.toString('base64'), rgb],
  );
}
