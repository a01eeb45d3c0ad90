// The report as a page, in a real browser.
import { afterAll, expect, test } from '@jest/globals';
import { tetheredFolder } from '@stowage/testing';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import which from 'which';
import { asHtml } from '../src/report/formats/html/page.ts';
import { entry, filled, home, reportOf, shop, volume } from './reports.ts';

const executablePath = await which(process.env['STOWAGE_CHROMIUM'] ?? 'chromium');
const [browser, folder] = await Promise.all([chromium.launch({ executablePath }), tetheredFolder()]);
afterAll(async () => {
  await browser.close();
  await folder.remove();
});

/** Opens the page as a file, as its reader would. `trouble` gets all that it loads or logs. */
async function open(html: string) {
  const path = join(folder.path, 'report.html');
  await writeFile(path, html);
  const [page, url, trouble] = [await browser.newPage(), pathToFileURL(path).href, [] as string[]];
  page.on('request', (request) => request.url() !== url && trouble.push(request.url()));
  page.on('console', (message) => trouble.push(message.text()));
  page.on('pageerror', (error) => trouble.push(error.message));
  await page.goto(url);
  const column = async (section: string, n: number) =>
    (await page.locator(`#${section} tbody tr:visible td:nth-child(${n})`).allTextContents()).map((text) =>
      text.trim(),
    );
  return { page, trouble, column };
}

test('its table sorts by number and by text, and filters', async () => {
  const { page, trouble, column } = await open(asHtml(shop));
  const after = async (title: string) => {
    await page
      .locator('#claims')
      .getByRole('button', { name: new RegExp(`^${title}\\W*$`) })
      .click();
    return (await column('claims', 2)).join(' ');
  };
  expect([await after('SIZE'), await after('SIZE'), await after('USAGE'), await after('NAME')]).toEqual([
    'exports orders trial cache',
    'cache trial orders exports',
    'orders exports cache trial',
    'cache exports orders trial',
  ]);
  await page.locator('#claims').getByLabel('Filter').fill('InUse team=D');
  expect([await column('claims', 2), await page.locator('#claims output').textContent()]).toEqual([
    ['orders'],
    '1 of 4',
  ]);
  expect([await page.locator('#findings code').textContent(), trouble]).toEqual([
    'kubectl stowage grow orders -n shop --size 15Gi',
    [],
  ]);
});

test('its bars are as long as the totals', async () => {
  const { page } = await open(asHtml(shop, 'label=team'));
  const widths = await page
    .locator('[id="by-label=team"] rect.requested')
    .evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width));
  expect(widths.map((width) => Math.round((100 * width) / widths[0]!))).toEqual([100, 10, 5, 2, 1]);
});

test("users' text stays text, wherever it stands", async () => {
  const text = `"'></td></title></script><img src=x onerror=console.log(1)><script>console.log(2)</script>&amp;`;
  const html = asHtml(
    reportOf({
      namespace: text,
      claims: [entry(text, 10, filled(10, 95), text, text), entry(text, 1, filled(1, 5), 3)],
      volumes: [{ ...volume(text, home(text)), storageClass: text, helmRelease: text, freeable: true }],
      notes: [text],
    }),
    'label=team',
  );
  const { page, trouble, column } = await open(html);
  expect([await page.title(), await column('claims', 1)]).toEqual([
    `Storage of namespace ${text}`,
    [text, text],
  ]);
  expect([await page.locator('img').count(), await page.locator('script').count(), trouble]).toEqual([
    0,
    1,
    [],
  ]);
});
